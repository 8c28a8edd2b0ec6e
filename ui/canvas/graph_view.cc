#include "ui/canvas/graph_view.h"

#include <utility>

#include <QContextMenuEvent>
#include <QHelpEvent>
#include <QKeyEvent>
#include <QMouseEvent>
#include <QToolTip>

#include "ui/canvas/canvas.h"
#include "ui/text.h"

namespace hloscope {

GraphView::GraphView(QWidget* parent)
    : PannableView(parent), canvas_(std::make_unique<Canvas>(*this)) {
  setAccessibleName(tr("Graph"));
}

GraphView::~GraphView() = default;

void GraphView::Show(Subject subject) { canvas_->Show(std::move(subject)); }

void GraphView::SetHeld(bool held) { canvas_->SetHeld(held); }

const Subject& GraphView::subject() const { return canvas_->subject(); }
void GraphView::ToggleOpened(InstructionRef instruction) { canvas_->ToggleOpened(instruction); }
void GraphView::SetMarks(Marks marks) { canvas_->SetMarks(std::move(marks)); }
std::optional<InstructionRef> GraphView::selection() const { return canvas_->selection(); }
void GraphView::SetDiffStyle(DiffStyle style) { canvas_->SetDiffStyle(style); }
void GraphView::SetLegendVisible(bool visible) { canvas_->SetLegendVisible(visible); }
void GraphView::Reveal(InstructionRef instruction) { canvas_->Reveal(instruction); }
void GraphView::Fit() { canvas_->Fit(); }
void GraphView::ZoomIn() { canvas_->GlideToZoom(canvas_->destination_zoom() * kZoomStep); }
void GraphView::ZoomOut() { canvas_->GlideToZoom(canvas_->destination_zoom() / kZoomStep); }
void GraphView::ResetZoom() { canvas_->GlideToZoom(1); }
void GraphView::Pan(Point pixels) { canvas_->Pan(pixels); }
void GraphView::ZoomAt(Point position, double factor) { canvas_->ZoomAt(position, factor); }
GraphView::Camera GraphView::camera() const { return canvas_->camera(); }
void GraphView::RestoreCamera(const Camera& camera) { canvas_->RestoreCamera(camera); }
const absl::Status& GraphView::error() const { return canvas_->error(); }
bool GraphView::IsDrawn() const { return canvas_->IsDrawn(); }

void GraphView::SetSelection(std::optional<InstructionRef> instruction) {
  canvas_->SetSelection(instruction);
  const HloInstruction* found = instruction ? canvas_->Find(*instruction) : nullptr;
  setAccessibleDescription(found != nullptr ? Q(Tooltip(*found)) : QString());
}

std::optional<QPoint> GraphView::PositionOf(InstructionRef instruction) const {
  const std::optional<Point> position = canvas_->PositionOf(instruction);
  return position ? std::optional(ToQt(*position).toPoint()) : std::nullopt;
}

ExportRequest GraphView::ToExport(const QString& path) const {
  return canvas_->ToExport(ToFilePath(path));
}

bool GraphView::event(QEvent* event) {
  switch (event->type()) {
    case QEvent::ToolTip:
      ShowTooltip(*static_cast<QHelpEvent*>(event));
      return true;
    case QEvent::Leave:
      canvas_->SetHovered(kNoVertex);
      emit dimensionPointed(std::nullopt);
      break;
    case QEvent::PaletteChange:
      canvas_->Restyle();
      break;
    default:
      break;
  }
  return PannableView::event(event);
}

void GraphView::ShowTooltip(const QHelpEvent& event) {
  const std::optional<Canvas::Target> target = canvas_->TargetAt(FromQt(event.pos()));
  if (!target) return QToolTip::hideText();
  const HloInstruction& instruction = *canvas_->Find(target->instruction);
  QString text = Q(Tooltip(instruction));
  if (target->hit.dimension && subject().pinned.empty() && subject().diff == nullptr)
    text = tr("Click to change this size");
  if (target->hit.part == Hit::Part::kIcon) {
    text = CanOpenInPlace(instruction)
               ? tr("Open or close in place. Double-click the box to enter.")
               : tr("Enter");
  }
  QToolTip::showText(event.globalPos(), PlainTooltip(text), this);
}

void GraphView::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  canvas_->Paint(painter);
}

void GraphView::resizeEvent(QResizeEvent*) { canvas_->Resized(); }

void GraphView::mousePressEvent(QMouseEvent* event) {
  const Point position = FromQt(event->position());
  holds_minimap_ = event->button() == Qt::LeftButton && canvas_->GrabMinimap(position);
  holds_minimap_ ? canvas_->DragMinimap(position) : PannableView::mousePressEvent(event);
}

void GraphView::mouseMoveEvent(QMouseEvent* event) {
  holds_minimap_ &= event->buttons() != Qt::NoButton;
  holds_minimap_ ? canvas_->DragMinimap(FromQt(event->position()))
                 : PannableView::mouseMoveEvent(event);
}

void GraphView::Hover(QPointF position) {
  const std::optional<Canvas::Target> target = canvas_->TargetAt(FromQt(position));
  canvas_->SetHovered(target ? target->hit.vertex : kNoVertex);
  emit dimensionPointed(target ? target->hit.dimension : std::nullopt);
  const bool is_link = target && (target->hit.part != Hit::Part::kCard || target->hit.dimension);
  setCursor(is_link ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void GraphView::Click(QPointF position) {
  click_position_ = position;
  clicked_card_.reset();
  if (canvas_->Retry() || canvas_->EnterCardAt(FromQt(position))) return;
  const std::optional<Canvas::Target> target = canvas_->TargetAt(FromQt(position));
  if (!target) {
    SetSelection(std::nullopt);
    emit selected(std::nullopt);
    return;
  }
  const InstructionRef instruction = target->instruction;
  const Hit::Part part = target->hit.part;
  const bool opens = part == Hit::Part::kIcon && CanOpenInPlace(*canvas_->Find(instruction));
  if (part == Hit::Part::kCard) clicked_card_ = instruction;
  // First, so that a listener can note where the view was and come back to it.
  SetSelection(instruction);
  emit selected(instruction);
  if (target->hit.dimension) emit dimensionChosen(*target->hit.dimension);
  if (opens) {
    ToggleOpened(instruction);
  } else if (part == Hit::Part::kIcon) {
    Activate(instruction);
  } else if (part == Hit::Part::kStub) {
    Reveal(instruction);
  }
}

void GraphView::Activate(InstructionRef instruction) {
  const HloInstruction* found = canvas_->Find(instruction);
  if (found != nullptr && !found->callees().empty()) emit activated(instruction);
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  // The first click may have moved the view, so what counts is what that one met.
  const std::optional<QPointF> first = std::exchange(click_position_, std::nullopt);
  if (first && IsNear(*first, event->position())) {
    if (clicked_card_) Activate(*clicked_card_);
    return;
  }
  const std::optional<Canvas::Target> target = canvas_->TargetAt(FromQt(event->position()));
  if (target && target->hit.part == Hit::Part::kCard) Activate(target->instruction);
}

void GraphView::keyPressEvent(QKeyEvent* event) {
  const bool is_enter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
  const bool plain = !(event->modifiers() & ~Qt::KeypadModifier);
  if (!is_enter || !plain || !selection()) return QWidget::keyPressEvent(event);
  Activate(*selection());
}

void GraphView::contextMenuEvent(QContextMenuEvent* event) {
  std::optional<InstructionRef> instruction = selection();
  QPoint position = event->pos();
  if (event->reason() == QContextMenuEvent::Mouse) {
    const std::optional<Canvas::Target> target = canvas_->TargetAt(FromQt(position));
    instruction = target ? std::optional(target->instruction) : std::nullopt;
  } else if (const std::optional<QPoint> node =
                 instruction ? PositionOf(*instruction) : std::nullopt;
             node && rect().contains(*node)) {
    position = *node;
  }
  emit contextMenuRequested(instruction, mapToGlobal(position));
}

}  // namespace hloscope
