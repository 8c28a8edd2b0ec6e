#include "ui/canvas/canvas.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/picture/scene.h"
#include "ui/canvas/overlays.h"

namespace hloscope {
namespace {

constexpr double kMaxZoom = 4;
constexpr double kReadableZoom = 0.9;
constexpr size_t kSmallGraph = 40;  // Boxes. It opens whole as long as all its words are drawn.
constexpr double kLookAhead = 2;    // Pane heights, above and below.
constexpr int kFrameMilliseconds = 12;
constexpr int kNoticeDelayMilliseconds = 200;

// A neighbourhood that only grows is still the same one.
bool IsNewFocus(const std::optional<Focus>& was, const std::optional<Focus>& is) {
  if (!is || is->anchors.empty()) return false;
  if (is->kind == Focus::Kind::kPlace) return was != is;
  return !was || was->kind != is->kind || was->anchors.empty() || was->anchors[0] != is->anchors[0];
}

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

Canvas::Canvas(GraphView& view)
    : view_(view),
      fonts_(PictureFonts()),
      measure_(MeasurerOf(fonts_)),
      typesetter_(fonts_),
      loader_(measure_) {
  notice_delay_.setSingleShot(true);
  notice_delay_.callOnTimeout([this] { view_.update(); });
  frame_timer_.setInterval(kFrameMilliseconds);
  frame_timer_.callOnTimeout([this] {
    viewport_.Advance();
    Settle();
  });
}

void Canvas::Show(Subject subject) {
  const bool same = subject.IsOfSameComputation(subject_);
  if (same && subject.opened.empty()) subject.opened = subject_.opened;
  subject.is_overlaid = subject.diff != nullptr && diff_style_ == GraphView::DiffStyle::kOverlaid;
  if (subject == subject_) return;
  if (same && !IsNewFocus(subject_.focus, subject.focus)) {
    // A graph that opened whole, and has been left so, is shown whole again.
    pending_opening_ |= ready() && opened_on_ && OpensWhole();
    if (ready() && !pending_opening_) pending_restore_ = camera();
  } else {
    pending_restore_.reset();
    pending_reveal_.reset();
    pending_fit_ = false;
    pending_opening_ = true;
  }
  subject_ = std::move(subject);
  loading_ = true;
  error_ = absl::OkStatus();
  loader_.Cancel();
  LoadSoon();
  notice_delay_.start(kNoticeDelayMilliseconds);
  Settle();
}

void Canvas::SetHeld(bool held) {
  if (std::exchange(is_held_, held) && !held && loading_) LoadSoon();
}

// By then the caller has said where to look. Unlike a timer, this comes before any painting.
void Canvas::LoadSoon() {
  if (std::exchange(load_is_queued_, true)) return;
  QMetaObject::invokeMethod(
      &view_,
      [this] {
        load_is_queued_ = false;
        if (!is_held_) Load();
      },
      Qt::QueuedConnection);
}

void Canvas::ToggleOpened(InstructionRef instruction) {
  if (!ready() || Find(instruction) == nullptr) return;
  const Graph& graph = stack_->picture().graph();
  const Vertex& vertex = graph[graph.Find(instruction)];
  GraphView::Camera kept = camera();
  if (const std::optional<Rect> rect = RectOf(instruction)) {
    kept.anchor = instruction;
    kept.offset = ToQt(viewport_.destination().middle - rect->corner());
  }
  if (subject_.opened.erase(vertex.Ref()) == 0) subject_.opened.insert(vertex.Ref());
  pending_restore_ = kept;
  loading_ = true;
  notice_delay_.start(kNoticeDelayMilliseconds);
  Load();
}

void Canvas::Load() {
  const std::optional<InstructionRef> first =
      pending_restore_ ? pending_restore_->anchor : pending_reveal_;
  loader_.Load(subject_, first, [this](absl::StatusOr<SectionStack> stack) {
    loading_ = false;
    hovered_ = kNoVertex;
    opened_on_.reset();
    error_ = stack.status();
    stack_ = stack.ok() ? std::optional(*std::move(stack)) : std::nullopt;
    minimap_.Invalidate();
    viewport_.JumpTo(viewport_.destination());
    Resized();
  });
}

bool Canvas::Retry() {
  if (error_.ok()) return false;
  error_ = absl::OkStatus();
  loading_ = !stack_;
  if (loading_) Load();
  Settle();
  return true;
}

const HloInstruction* Canvas::Find(InstructionRef instruction) const {
  if (!ready()) return nullptr;
  const Graph& graph = stack_->picture().graph();
  const int32_t vertex = graph.Find(instruction);
  return vertex == kNoVertex ? nullptr : graph[vertex].on(instruction.side);
}

ExportRequest Canvas::ToExport(std::filesystem::path path) const {
  return {std::move(path),
          subject_,
          marks_,
          &PicturePalette(),
          diff_style_ == GraphView::DiffStyle::kSideBySide,
          fonts_,
          measure_};
}

void Canvas::SetSelection(std::optional<InstructionRef> instruction) {
  selection_ = instruction;
  view_.update();
}

void Canvas::SetHovered(int32_t vertex) {
  if (std::exchange(hovered_, vertex) != vertex) view_.update();
}

void Canvas::SetMarks(Marks marks) {
  marks_ = std::move(marks);
  Restyle();
}

void Canvas::SetDiffStyle(GraphView::DiffStyle style) {
  if (std::exchange(diff_style_, style) == style) return;
  if (subject_.diff != nullptr) Show(subject_);
  Resized();
}

void Canvas::SetLegendVisible(bool visible) {
  legend_visible_ = visible;
  view_.update();
}

void Canvas::Restyle() {
  minimap_.Invalidate();
  view_.update();
}

std::optional<Rect> Canvas::RectOf(InstructionRef instruction) const {
  if (Find(instruction) == nullptr) return std::nullopt;
  return Locate(*stack_, DrawOptionsOf(PaneOf(instruction.side)),
                stack_->picture().graph().Find(instruction), instruction.side);
}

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

void Canvas::Divide() {
  panes_ = {.widget = {static_cast<double>(view_.width()), static_cast<double>(view_.height())}};
  if (stack_) {
    const bool is_diff = stack_->picture().is_diff();
    panes_.count = is_diff && diff_style_ == GraphView::DiffStyle::kSideBySide ? 2 : 1;
    panes_.has_headers = is_diff || stack_->section_count() > 1;
    panes_.rail_width = Minimap::WidthFor(stack_->picture(), panes_.widget.width / panes_.count);
  }
  viewport_.Resize(panes_.size());
  if (panes_.count == 1 || stack_->section_count() != 1) return;
  // The sides of a wide, low picture may be seen whole only one above the other.
  Panes stacked = panes_;
  stacked.is_stacked = true;
  Viewport other;
  other.Resize(stacked.size());
  const Rect& bounds = stack_->bounds();
  const double to_beat = std::max(kFullDetailZoom, 1.1 * viewport_.Fitting(bounds).zoom);
  if (viewport_.CanShowWhole(bounds) || other.Fitting(bounds).zoom < to_beat) return;
  panes_ = stacked;
  viewport_.Resize(panes_.size());
}

Point Canvas::InPicture(Point position) const {
  return viewport_.FromPane(position - panes_.Area(panes_.At(position).value_or(0)).corner());
}

void Canvas::Resized() {
  Divide();
  if (opened_on_ && ready()) pending_opening_ = true;
  Settle();
}

std::optional<Canvas::Target> Canvas::TargetAt(Point position) const {
  const std::optional<int> pane = panes_.At(position);
  if (!ready() || ShowsCards() || !pane) return std::nullopt;
  const DrawOptions options = DrawOptionsOf(*pane);
  const std::optional<Hit> hit = HitTest(*stack_, options, InPicture(position));
  if (!hit) return std::nullopt;
  return Target{stack_->picture().graph()[hit->vertex].Ref(options.sides), *hit};
}

std::optional<Point> Canvas::PositionOf(InstructionRef instruction) const {
  const std::optional<Rect> rect = RectOf(instruction);
  if (!rect) return std::nullopt;
  // On the line of a card's opcode, clear of its chips.
  const Point point = {rect->middle().x, rect->y + std::min(rect->height / 2, 14.0)};
  return viewport_.ToPane(point) + panes_.Area(PaneOf(instruction.side)).corner();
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

std::optional<int32_t> Canvas::MissingSection(double reach) const {
  const Viewport::Pose& pose = viewport_.destination();
  if (pose.zoom < kCardZoom && stack_->section_count() > 1) return std::nullopt;
  const Rect view = viewport_.Visible(pose);
  std::optional<int32_t> nearest;
  const auto distance = [&](int32_t section) {
    const Rect& frame = stack_->frame(section);
    return std::max({frame.y - pose.middle.y, pose.middle.y - frame.bottom(), 0.0});
  };
  const int32_t last = stack_->SectionAt(view.bottom() + reach * view.height);
  for (int32_t section = stack_->SectionAt(view.y - reach * view.height); section <= last;
       ++section) {
    if (stack_->layout(section) != nullptr) continue;
    if (!nearest || distance(section) < distance(*nearest)) nearest = section;
  }
  return nearest;
}

// The new size moves sections on the picture. The view moves with one that it already shows, or
// failing that stays as far through the new one as it was.
void Canvas::Accept(int32_t section, SectionLoader::Layout layout) {
  const Viewport::Pose pose = viewport_.destination();
  const Rect view = viewport_.Visible(pose);
  int32_t anchor = stack_->SectionAt(pose.middle.y);
  for (const double y : {view.y, view.bottom()}) {
    const int32_t other = stack_->SectionAt(y);
    if (stack_->layout(anchor) == nullptr && stack_->layout(other) != nullptr) anchor = other;
  }
  // A view of the whole picture stays one.
  pending_fit_ |= pose == viewport_.Fitting(stack_->bounds()) && !pending_opening_ && !opened_on_;
  const Rect before = stack_->frame(anchor);
  stack_->Put(section, std::move(layout));
  Divide();
  const Rect& after = stack_->frame(anchor);
  const double share = std::clamp((pose.middle.y - before.y) / before.height, 0.0, 1.0);
  viewport_.Shift({0, after.y - before.y + share * (after.height - before.height)});
}

void Canvas::Settle() {
  view_.update();
  std::optional<int32_t> needed;
  if (ready()) {
    needed = ApplyRestore();
    if (!needed) needed = ApplyOpening();
    if (!needed && std::exchange(pending_fit_, false)) {
      const Viewport::Pose whole = viewport_.Fitting(stack_->bounds());
      if (stack_->section_count() > 1) viewport_.JumpTo(whole);
      viewport_.GlideTo(whole);
      opened_on_.reset();
    }
    if (!needed) needed = ApplyReveal();
  }
  if (!viewport_.gliding()) {
    frame_timer_.stop();
  } else if (!frame_timer_.isActive()) {
    frame_timer_.start();
  }
  if (!ready() || !error_.ok() || loader_.busy()) return;
  if (!needed) needed = MissingSection(kLookAhead);
  if (!needed) return;
  loader_.LayOut(stack_->shared_picture(), *needed,
                 [this, section = *needed](absl::StatusOr<SectionLoader::Layout> layout) {
                   error_ = layout.status();
                   if (layout.ok()) Accept(section, *std::move(layout));
                   Settle();
                 });
}

bool Canvas::IsDrawn() const {
  if (loading_) return false;
  if (!ready() || !error_.ok()) return true;
  const bool pending = pending_restore_ || pending_opening_ || pending_fit_ || pending_reveal_;
  return !pending && !viewport_.gliding() && !MissingSection(0);
}

}  // namespace hloscope
