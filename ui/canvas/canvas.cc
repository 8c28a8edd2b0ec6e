#include "ui/canvas/canvas.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/picture/scene.h"
#include "ui/canvas/overlays.h"

namespace hloscope {
namespace {

constexpr double kLookAhead = 2;  // Pane heights, above and below.
constexpr int kFrameMilliseconds = 12;
constexpr int kNoticeDelayMilliseconds = 200;

// A neighbourhood that only grows is still the same one.
bool IsNewFocus(const std::optional<Focus>& was, const std::optional<Focus>& is) {
  if (!is || is->anchors.empty()) return false;
  if (is->kind == Focus::Kind::kPlace) return was != is;
  return !was || was->kind != is->kind || was->anchors.empty() || was->anchors[0] != is->anchors[0];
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
