#include "ui/canvas/viewport.h"

#include <algorithm>
#include <cmath>

namespace hloscope {
namespace {

constexpr double kMargin = 20;
constexpr double kRevealMargin = 72;
constexpr double kGlideMilliseconds = 180;
// A graph opens whole if it can be read so; if not, a part of it opens at least this large.
constexpr double kLeastWholeZoom = 0.62;
constexpr double kLeastPartZoom = 0.8;

// Moves `middle` as little as it takes to have [low, high] within `reach` of it.
double Cover(double middle, double reach, double low, double high) {
  if (high - low >= 2 * reach) return (low + high) / 2;
  return std::clamp(middle, high - reach, low + reach);
}

// Moves `middle` as little as it takes to have nothing beyond [low, high] within `reach` of it.
double StayWithin(double middle, double reach, double low, double high) {
  if (high - low <= 2 * reach) return (low + high) / 2;
  return std::clamp(middle, low + reach, high - reach);
}

}  // namespace

Rect Viewport::Visible(const Pose& pose) const {
  const Size size = {size_.width / pose.zoom, size_.height / pose.zoom};
  return Rect::At(pose.middle - Point{size.width / 2, size.height / 2}, size);
}

Viewport::Pose Viewport::Fitting(const Rect& bounds) const {
  const auto fit = [](double room, double length) {
    return std::max(room - 2 * kMargin, room / 2) / std::max(length, 1.0);
  };
  return {bounds.middle(),
          std::min({1.0, fit(size_.width, bounds.width), fit(size_.height, bounds.height)})};
}

bool Viewport::CanShowWhole(const Rect& bounds) const {
  return Fitting(bounds).zoom >= kLeastWholeZoom;
}

Viewport::Pose Viewport::Centring(const Rect& target, const Rect& bounds, double zoom) const {
  const Rect limits = bounds.Grown(kRevealMargin / zoom);
  const double y =
      StayWithin(target.middle().y, size_.height / zoom / 2, limits.y, limits.bottom());
  return {{target.middle().x, y}, zoom};
}

Viewport::Pose Viewport::Showing(const Rect& target, const Rect& bounds, Pose from) const {
  const Rect view = Visible(from);
  if (view.Contains(target)) return from;
  // What comes from nowhere near is put in the middle, where the eye will look for it.
  if (!view.Grown(view.height / 2).Intersects(target)) return Centring(target, bounds, from.zoom);
  const Rect wanted = target.Grown(kRevealMargin / from.zoom);
  return {{Cover(from.middle.x, view.width / 2, wanted.x, wanted.right()),
           Cover(from.middle.y, view.height / 2, wanted.y, wanted.bottom())},
          from.zoom};
}

Viewport::Pose Viewport::Opening(const Rect& target, const Rect& section,
                                 const Rect& bounds) const {
  if (CanShowWhole(bounds)) return Fitting(bounds);
  const double wanted = std::max(kLeastPartZoom, Fitting({.width = section.width}).zoom);
  const double zoom = std::clamp(Fitting(target).zoom, kLeastWholeZoom, wanted);
  const Rect view = Visible({{}, zoom});
  const double margin = kMargin / zoom;
  const double slack = section.width + 2 * margin > view.width ? view.width / 4 : margin;
  const double x =
      StayWithin(target.middle().x, view.width / 2, section.x - slack, section.right() + slack);
  // From the very top if the target can be seen from there.
  const bool near_top = target.bottom() + 2 * margin <= bounds.y + view.height;
  const double lift = std::clamp((view.height - target.height) / 2 - margin, 0.0, view.height / 8);
  const double y = near_top ? bounds.y : target.middle().y + lift;
  return {{x, StayWithin(y, view.height / 2, bounds.y - margin, bounds.bottom() + margin)}, zoom};
}

void Viewport::Resize(Size size) {
  size_ = {std::max(size.width, 1.0), std::max(size.height, 1.0)};
}

void Viewport::JumpTo(const Pose& pose) {
  pose_ = pose;
  glide_.reset();
}

void Viewport::GlideTo(const Pose& pose) {
  if (pose == destination()) return;
  const Point way = pose.middle - pose_.middle;
  const double screens = way.length() * std::min(pose.zoom, pose_.zoom) / size_.height;
  if (screens > 2) pose_.middle = pose.middle - way * (0.5 / screens);
  glide_ = {pose_, pose};
  glide_->clock.start();
}

void Viewport::Advance() {
  if (!glide_) return;
  const double time = static_cast<double>(glide_->clock.elapsed()) / kGlideMilliseconds;
  const Glide glide = *glide_;
  if (time >= 1) return JumpTo(glide.to);
  // The height of the view changes in step with its middle, so that one point stays still.
  const double share = 1 - std::pow(1 - time, 3);
  pose_ = {glide.from.middle + (glide.to.middle - glide.from.middle) * share,
           1 / std::lerp(1 / glide.from.zoom, 1 / glide.to.zoom, share)};
}

void Viewport::Shift(Point by) {
  pose_.middle = pose_.middle + by;
  if (!glide_) return;
  glide_->from.middle = glide_->from.middle + by;
  glide_->to.middle = glide_->to.middle + by;
}

}  // namespace hloscope
