#include "ui/canvas/minimap.h"

#include <algorithm>
#include <cmath>

namespace hloscope {
namespace {

constexpr size_t kLeastBoxes = 40;
constexpr size_t kTickCount = 300;
constexpr double kNotableHeat = 0.7;
constexpr double kStripWidth = 10;
constexpr double kInset = 6;
constexpr double kThumbnailWidth = 52;
constexpr double kMaxThumbnailHeight = 260;
constexpr double kLeastPaneForThumbnail = 360;

// From 0 to 1 along the strip.
double ShareAt(const SectionStack& stack, double y) {
  const int32_t section = stack.SectionAt(y);
  const Rect& frame = stack.frame(section);
  return (section + std::clamp((y - frame.y) / frame.height, 0.0, 1.0)) / stack.section_count();
}

std::optional<double> ShareOf(const Picture& picture, int32_t vertex) {
  if (vertex == kNoVertex) return std::nullopt;
  const Location& location = picture.location(vertex, picture.graph()[vertex].Ref().side);
  if (location.section < 0) return std::nullopt;
  return (location.section + double{location.depth}) /
         static_cast<double>(picture.sections().size());
}

// The colour of what is marked on a vertex, if anything is.
Color MarkColor(const Vertex& vertex, const DrawOptions& options) {
  const Palette& palette = options.palette;
  if (IsMarked(options.marks.hits, vertex)) return Mix(palette.hit, palette.amber.ink, 0.25);
  if (IsMarked(options.marks.problems, vertex)) return palette.red.ink;
  if (const StepMark* step = StepOf(options.marks, vertex))
    return palette.Of(RoleOf(step->state)).ink;
  if (IsMarked(options.marks.lit, vertex)) return palette.accent.ink;
  if (vertex.state != DiffState::kUnchanged) return palette.Of(RoleOf(vertex.state)).ink;
  return HeatOf(options.marks, vertex) > kNotableHeat ? palette.heat : Color::kNone;
}

}  // namespace

double Minimap::WidthFor(const Picture& picture, double pane_width) {
  const std::vector<Section>& sections = picture.sections();
  const bool has_thumbnail = !sections.empty() && sections.front().vertices.size() > kLeastBoxes &&
                             pane_width >= kLeastPaneForThumbnail && !picture.subject().is_place();
  const double parts = (has_thumbnail ? kThumbnailWidth + kInset : 0) +
                       (sections.size() > 1 ? kStripWidth + kInset : 0);
  return parts > 0 ? kInset + parts : 0;
}

void Minimap::Draw(const SectionStack& stack, const DrawOptions& options, const Viewport& viewport,
                   const Rect& rail, Surface& surface) {
  strip_.reset();
  thumbnail_.reset();
  const Rect room = rail.Grown(-kInset);
  if (stack.section_count() > 1) {
    strip_ = {room.right() - kStripWidth, room.y, kStripWidth, room.height};
    DrawStrip(stack, options, viewport, surface);
  }
  if (room.width < kThumbnailWidth) return;
  thumbnail_section_ = stack.SectionAt(viewport.pose().middle.y);
  const SectionLayout* layout = stack.layout(thumbnail_section_);
  if (layout == nullptr) return;
  // Boxes are wide and low, so it is easier to read at twice its height.
  const double height = 2 * kThumbnailWidth * layout->size.height / layout->size.width;
  thumbnail_ = {
      room.x, room.y, kThumbnailWidth,
      std::round(std::min({std::max(height, kThumbnailWidth), kMaxThumbnailHeight, room.height}))};
  DrawThumbnail(stack, options, viewport, surface);
}

void Minimap::FindTicks(const Picture& picture, const DrawOptions& options) {
  ticks_.assign(kTickCount, Color::kNone);
  std::vector<bool> is_hit(kTickCount);  // What was searched for is never hidden by other marks.
  for (int32_t vertex = 0; vertex < picture.graph().size(); ++vertex) {
    const Color color = MarkColor(picture.graph()[vertex], options);
    const std::optional<double> share =
        color != Color::kNone ? ShareOf(picture, vertex) : std::nullopt;
    if (!share) continue;
    const size_t tick = std::min(static_cast<size_t>(*share * kTickCount), kTickCount - 1);
    if (is_hit[tick]) continue;
    ticks_[tick] = color;
    is_hit[tick] = IsMarked(options.marks.hits, picture.graph()[vertex]);
  }
}

void Minimap::DrawStrip(const SectionStack& stack, const DrawOptions& options,
                        const Viewport& viewport, Surface& surface) {
  const Rect& strip = *strip_;
  const Palette& palette = options.palette;
  const auto y_at = [&](double share) { return strip.y + share * strip.height; };
  surface.DrawRect(strip, 3, palette.stub.fill, {});
  if (strip.height / stack.section_count() >= 8) {
    for (int32_t section = 1; section < stack.section_count(); ++section) {
      const double y = y_at(static_cast<double>(section) / stack.section_count());
      surface.DrawRect({strip.x, y, strip.width, 1}, 0, palette.border, {});
    }
  }
  if (ticks_.empty()) FindTicks(stack.picture(), options);
  for (size_t i = 0; i < kTickCount; ++i) {
    if (ticks_[i] == Color::kNone) continue;
    const double y = y_at(static_cast<double>(i) / kTickCount);
    surface.DrawRect({strip.x + 2, y, strip.width - 4, std::max(2.0, strip.height / kTickCount)}, 0,
                     ticks_[i], {});
  }
  if (const std::optional<double> share = ShareOf(stack.picture(), options.selected)) {
    surface.DrawRect(Rect::Around({strip.middle().x, y_at(*share)}, 3), 3, palette.accent.ink, {});
  }
  const double top = y_at(ShareAt(stack, viewport.visible().y));
  const double bottom = y_at(ShareAt(stack, viewport.visible().bottom()));
  surface.DrawRect(Rect{strip.x, top, strip.width, bottom - top}.Grown(2), 3, Color::kNone,
                   {palette.accent.ink, 1.5});
}

void Minimap::DrawThumbnail(const SectionStack& stack, const DrawOptions& options,
                            const Viewport& viewport, Surface& surface) {
  const Rect& area = *thumbnail_;
  const Rect& frame = stack.frame(thumbnail_section_);
  const Palette& palette = options.palette;
  const auto shrunk = [&](const Rect& rect) {
    const double x_scale = area.width / frame.width;
    const double y_scale = area.height / frame.height;
    return Rect{area.x + rect.x * x_scale, area.y + rect.y * y_scale,
                std::max(rect.width * x_scale, 1.0), std::max(rect.height * y_scale, 1.0)};
  };
  for (const Box& box : stack.layout(thumbnail_section_)->boxes) {
    const Vertex& vertex = stack.picture().graph()[box.vertex];
    if (!vertex.contents.empty() || !(box.sides & options.sides)) continue;
    const Color mark =
        box.vertex == options.selected ? palette.accent.ink : MarkColor(vertex, options);
    surface.DrawRect(shrunk(box.rect), 0, mark != Color::kNone ? mark : palette.border, {});
  }
  const Rect view = shrunk(viewport.visible().Moved(frame.corner() * -1));
  const Rect limit = area.Grown(2);
  if (!view.Intersects(limit)) return;
  const Point low = {std::max(view.x, limit.x), std::max(view.y, limit.y)};
  surface.DrawRect(Rect::At(low, {std::min(view.right(), limit.right()) - low.x,
                                  std::min(view.bottom(), limit.bottom()) - low.y}),
                   2, Color::kNone, {palette.accent.ink, 1.5});
}

bool Minimap::Grab(Point position) {
  holds_strip_ = strip_ && strip_->Grown(kInset).Contains(position);
  return holds_strip_ || (thumbnail_ && thumbnail_->Grown(kInset).Contains(position));
}

Point Minimap::PointFor(const SectionStack& stack, Point position) const {
  const auto share = [](double offset, double length) {
    return std::clamp(offset / length, 0.0, 0.9999);
  };
  if (holds_strip_ && strip_) {
    const double place = share(position.y - strip_->y, strip_->height) * stack.section_count();
    const Rect& frame = stack.frame(static_cast<int32_t>(place));
    return {0, frame.y + (place - std::floor(place)) * frame.height};
  }
  const Rect& frame = stack.frame(std::min(thumbnail_section_, stack.section_count() - 1));
  if (!thumbnail_) return frame.middle();
  return frame.corner() +
         Point{share(position.x - thumbnail_->x, thumbnail_->width) * frame.width,
               share(position.y - thumbnail_->y, thumbnail_->height) * frame.height};
}

}  // namespace hloscope
