// The part of Canvas that decides where its panes look.

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/picture/scene.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/overlays.h"

namespace hloscope {
namespace {

constexpr double kMaxZoom = 4;
constexpr double kReadableZoom = 0.9;
constexpr size_t kSmallGraph = 40;  // Boxes. It opens whole as long as all its words are drawn.

// Grows `target` over the nearest changes of its section, for as long as all can be read at once.
// The nearest that the after side has comes first, even at a smaller zoom, or that side could open
// on nothing.
Rect WithNearbyChanges(Rect target, const SectionStack& stack, int32_t section,
                       const Viewport& viewport) {
  struct Changed {
    Rect rect;
    bool is_after;
  };
  std::vector<Changed> changes;
  for (const Box& box : stack.layout(section)->boxes) {
    const Vertex& vertex = stack.picture().graph()[box.vertex];
    if (vertex.state == DiffState::kUnchanged) continue;
    changes.push_back({box.rect.Moved(stack.frame(section).corner()),
                       (vertex.sides() & box.sides & kAfterSide) != kNoSide});
  }
  std::ranges::sort(changes, {}, [&](const Changed& change) {
    return (change.rect.middle() - target.middle()).length();
  });
  const auto take_in = [&](const Rect& rect, double least_zoom) {
    if (viewport.Fitting(target.United(rect)).zoom >= least_zoom) target = target.United(rect);
  };
  if (const auto after = std::ranges::find(changes, true, &Changed::is_after);
      after != changes.end())
    take_in(after->rect, kOpcodeZoom);
  for (const Changed& change : changes) take_in(change.rect, kFullDetailZoom);
  return target;
}

}  // namespace

// The selection if it is in view, or else the nearest box. One that both sides have is preferred,
// since it is still there when a preview is applied or discarded.
std::optional<InstructionRef> Canvas::AnchorNear(Point point) const {
  if (ShowsCards()) return std::nullopt;
  const std::optional<Rect> selected = selection_ ? RectOf(*selection_) : std::nullopt;
  if (selected && viewport_.Visible(viewport_.destination()).Intersects(*selected))
    return selection_;
  const int32_t section = stack_->SectionAt(point.y);
  if (stack_->layout(section) == nullptr) return std::nullopt;
  const Graph& graph = stack_->picture().graph();
  const auto remoteness = [&](const Box& box) {
    const Point way = box.rect.middle() + stack_->frame(section).corner() - point;
    return std::pair(graph[box.vertex].sides() != kBothSides, way.length());
  };
  const auto nearest = std::ranges::min_element(stack_->layout(section)->boxes, {}, remoteness);
  return graph[nearest->vertex].Ref();
}

GraphView::Camera Canvas::camera() const {
  if (pending_restore_) return *pending_restore_;
  if (!ready() || pending_opening_) return {.section = -1};
  const Viewport::Pose& pose = viewport_.destination();
  GraphView::Camera camera = {pose.zoom, AnchorNear(pose.middle), stack_->SectionAt(pose.middle.y)};
  const Rect origin = camera.anchor ? *RectOf(*camera.anchor) : stack_->frame(camera.section);
  camera.offset = ToQt(pose.middle - origin.corner());
  camera.shows_whole = viewport_.Visible(pose).Contains(stack_->bounds());
  return camera;
}

void Canvas::RestoreCamera(const GraphView::Camera& camera) {
  pending_restore_ = camera;
  pending_reveal_.reset();
  Settle();
}

void Canvas::Reveal(InstructionRef instruction) {
  pending_reveal_ = instruction;
  Settle();
}

void Canvas::Fit() {
  pending_fit_ = true;
  pending_reveal_.reset();
  Settle();
}

void Canvas::MoveTo(Viewport::Pose pose, bool glide) {
  const Rect& bounds = stack_->bounds();
  pose.middle = {std::clamp(pose.middle.x, bounds.x, bounds.right()),
                 std::clamp(pose.middle.y, bounds.y, bounds.bottom())};
  pending_restore_.reset();
  pending_reveal_.reset();
  pending_opening_ = false;
  opened_on_.reset();
  if (glide) {
    viewport_.GlideTo(pose);
  } else {
    viewport_.JumpTo(pose);
  }
  Settle();
}

void Canvas::Pan(Point pixels) {
  if (!ready()) return;
  if (ShowsCards()) pixels.x = 0;
  MoveTo({viewport_.pose().middle - pixels * (1 / viewport_.zoom()), viewport_.zoom()}, false);
}

Viewport::Pose Canvas::Zoomed(const Viewport::Pose& pose, Point fixed, double zoom) const {
  const double least = std::min(viewport_.Fitting(stack_->bounds()).zoom, kOpcodeZoom);
  zoom = std::clamp(zoom, std::min(least, pose.zoom), kMaxZoom);
  // Cards are as wide as the pane, so the pointer says nothing of where to go sideways.
  if (ShowsCards()) return {{0, fixed.y + (pose.middle.y - fixed.y) * pose.zoom / zoom}, zoom};
  return {fixed + (pose.middle - fixed) * (pose.zoom / zoom), zoom};
}

void Canvas::ZoomAt(Point position, double factor) {
  if (!ready()) return;
  MoveTo(Zoomed(viewport_.pose(), InPicture(position), viewport_.zoom() * factor), false);
}

void Canvas::GlideToZoom(double zoom) {
  if (!ready()) return;
  const Viewport::Pose pose = viewport_.destination();
  const std::optional<Rect> selected = selection_ ? RectOf(*selection_) : std::nullopt;
  const bool in_view = selected && viewport_.Visible(pose).Contains(selected->middle());
  MoveTo(Zoomed(pose, in_view ? selected->middle() : pose.middle, zoom), true);
}

bool Canvas::EnterCardAt(Point position) {
  if (!ready() || !ShowsCards()) return false;
  const Picture& picture = stack_->picture();
  const Section& section = picture.sections()[stack_->SectionAt(InPicture(position).y)];
  const auto changed = absl::c_find_if(section.vertices, [&](int32_t vertex) {
    return picture.graph()[vertex].state != DiffState::kUnchanged;
  });
  pending_opening_ = true;
  Reveal(picture.graph()[section.change_count > 0 ? *changed : section.vertices.front()].Ref());
  return true;
}

void Canvas::DragMinimap(Point position) {
  if (ready()) MoveTo({minimap_.PointFor(*stack_, position), viewport_.zoom()}, false);
}

bool Canvas::OpensWhole() const {
  const bool is_small = stack_->section_count() == 1 &&
                        stack_->picture().sections().front().vertices.size() <= kSmallGraph;
  return is_small ? viewport_.Fitting(stack_->bounds()).zoom >= kFullDetailZoom
                  : viewport_.CanShowWhole(stack_->bounds());
}

std::optional<int32_t> Canvas::ApplyRestore() {
  if (!pending_restore_) return std::nullopt;
  const GraphView::Camera camera = *pending_restore_;
  const int32_t section =
      camera.anchor ? stack_->picture().SectionOf(*camera.anchor) : camera.section;
  const bool exists = section >= 0 && section < stack_->section_count();
  if (exists && camera.anchor && stack_->layout(section) == nullptr) return section;
  pending_restore_.reset();
  pending_opening_ = !exists;
  if (!exists) return std::nullopt;
  const Rect origin =
      (camera.anchor ? RectOf(*camera.anchor) : std::nullopt).value_or(stack_->frame(section));
  viewport_.JumpTo({origin.corner() + FromQt(camera.offset), camera.zoom});
  opened_on_.reset();
  pending_opening_ =
      camera.shows_whole && OpensWhole() && !viewport_.visible().Contains(stack_->bounds());
  return std::nullopt;
}

std::optional<int32_t> Canvas::ApplyOpening() {
  if (!pending_opening_) return std::nullopt;
  const Picture& picture = stack_->picture();
  InstructionRef target = opened_on_.value_or(picture.graph()[picture.Opening()].Ref());
  if (pending_reveal_ && picture.SectionOf(*pending_reveal_) >= 0) target = *pending_reveal_;
  const int32_t section = picture.SectionOf(target);
  if (stack_->layout(section) == nullptr) return section;
  if (subject_.is_place() || OpensWhole()) {
    viewport_.JumpTo(viewport_.Fitting(stack_->bounds()));
    pending_reveal_.reset();
  } else {
    const Rect rect = WithNearbyChanges(*RectOf(target), *stack_, section, viewport_);
    viewport_.JumpTo(picture.is_diff() && !viewport_.CanShowWhole(rect)
                         ? viewport_.Fitting(rect)
                         : viewport_.Opening(rect, stack_->frame(section), stack_->bounds()));
  }
  pending_opening_ = false;
  opened_on_ = target;
  return std::nullopt;
}

std::optional<int32_t> Canvas::ApplyReveal() {
  if (!pending_reveal_) return std::nullopt;
  const InstructionRef target = *pending_reveal_;
  const int32_t section = stack_->picture().SectionOf(target);
  if (section >= 0 && stack_->layout(section) == nullptr) return section;
  if (section < 0 && Find(target) != nullptr && subject_.focus &&
      !absl::c_linear_search(subject_.focus->anchors, target)) {
    // The focus grows to take it in, and the request waits for that.
    Subject grown = subject_;
    grown.focus->anchors.push_back(target);
    Show(std::move(grown));
    return std::nullopt;
  }
  pending_reveal_.reset();
  if (section < 0 || !RectOf(target)) return std::nullopt;
  const Rect rect = *RectOf(target);
  const Viewport::Pose from = viewport_.destination();
  const Viewport::Pose to = from.zoom < kOpcodeZoom
                                ? viewport_.Centring(rect, stack_->bounds(), kReadableZoom)
                                : viewport_.Showing(rect, stack_->bounds(), from);
  if (to != from) opened_on_.reset();
  if (ShowsCards()) viewport_.JumpTo(to);
  viewport_.GlideTo(to);
  return std::nullopt;
}

}  // namespace hloscope
