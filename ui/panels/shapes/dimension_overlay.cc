#include "ui/panels/shapes/dimension_overlay.h"

#include <utility>

#include <QAbstractProxyModel>
#include <QMouseEvent>
#include <QPainter>
#include <QTextBlock>
#include <QToolTip>

#include "core/picture/dimension_spans.h"
#include "ui/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/controls.h"

namespace hloscope {
namespace {

constexpr double kRingMargin = 1.5;
constexpr int kCharactersThatTellAShape = 100;

void AddSlotSpots(const HloInstruction& loop, const LoopSlot& slot, const QString& text,
                  const QRect& rect, DimensionOverlay::Spots& spots) {
  const QFontMetricsF metrics(CodeFont());
  // A text that does not fit gives up its end to an ellipsis.
  const double room = metrics.elidedText(text, Qt::ElideRight, rect.width()).size();
  for (const auto& [id, begin, end] : DimensionSpans(text.toStdString(), loop, slot.index)) {
    if (end >= room) break;
    const double left = metrics.horizontalAdvance(text.left(begin));
    spots.push_back({id,
                     {rect.left() + left, QRectF(rect).center().y() - metrics.height() / 2,
                      metrics.horizontalAdvance(text.left(end)) - left, metrics.height()}});
  }
}

}  // namespace

DimensionOverlay::DimensionOverlay(Workspace& workspace, QAbstractScrollArea* area,
                                   std::function<Spots()> find_spots)
    : QWidget(area),
      choice_(workspace.dimensions),
      viewport_(area->viewport()),
      find_spots_(std::move(find_spots)) {
  setObjectName(area->objectName() + Q("-dimensions"));
  setAttribute(Qt::WA_TransparentForMouseEvents);
  viewport_->setMouseTracking(true);
  viewport_->installEventFilter(this);
  workspace.notifier.Listen(this, Change::kDimension, [this] { update(); });
}

DimensionOverlay::Spots DimensionOverlay::spots() const {
  return choice_.CanChoose() ? find_spots_() : Spots();
}

std::optional<DimensionId> DimensionOverlay::DimensionAt(QPointF position) const {
  for (const auto& [id, rect] : spots()) {
    if (rect.adjusted(-kRingMargin, 0, kRingMargin, 0).contains(position)) return id;
  }
  return std::nullopt;
}

bool DimensionOverlay::eventFilter(QObject*, QEvent* event) {
  const QEvent::Type type = event->type();
  if (type == QEvent::Resize || type == QEvent::Move) setGeometry(viewport_->geometry());
  if (type == QEvent::Leave) choice_.Point(std::nullopt);
  if (type == QEvent::ToolTip && choice_.pointed()) {
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(),
                       tr("Click to change this size"), viewport_);
    return true;
  }
  if (type != QEvent::MouseMove && type != QEvent::MouseButtonRelease) return false;
  const auto* mouse = static_cast<QMouseEvent*>(event);
  const std::optional<DimensionId> dimension = DimensionAt(mouse->position());
  if (dimension) {
    viewport_->setCursor(Qt::PointingHandCursor);
  } else if (choice_.pointed()) {
    viewport_->unsetCursor();
  }
  choice_.Point(dimension);
  if (dimension && mouse->button() == Qt::LeftButton) choice_.Choose(dimension);
  return false;
}

void DimensionOverlay::paintEvent(QPaintEvent*) {
  const Spots all = choice_.lit().empty() ? Spots() : spots();
  if (all.empty()) return;
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen(InkOf(Tone::kWarning), 1.3));
  for (const TiedDimension& lit : choice_.lit()) {
    if (lit.id.instruction != all.front().id.instruction) continue;
    for (const auto& [id, rect] : all) {
      if (id == lit.id)
        painter.drawRoundedRect(rect.adjusted(-kRingMargin, 0, kRingMargin, 0), 3, 3);
    }
  }
}

void PointAtSlotShapes(Workspace& workspace, QAbstractItemView* view, int column,
                       std::function<QRect(const QModelIndex&)> text_rect) {
  new DimensionOverlay(workspace, view, [=, &workspace] {
    const LoopChoice& loops = workspace.loops;
    DimensionOverlay::Spots spots;
    if (loops.loop() == nullptr || loops.stage() != workspace.document.view().stage) return spots;
    const auto* proxy = qobject_cast<const QAbstractProxyModel*>(view->model());
    for (int row = 0; row < view->model()->rowCount(); ++row) {
      const QModelIndex index = view->model()->index(row, column);
      const size_t slot = proxy != nullptr ? proxy->mapToSource(index).row() : row;
      if (slot < loops.loop_slots().size() &&
          view->visualRect(index).intersects(view->viewport()->rect())) {
        AddSlotSpots(*loops.loop(), loops.loop_slots()[slot], index.data().toString(),
                     text_rect(index), spots);
      }
    }
    return spots;
  });
}

void PointAtSelectedShape(Workspace& workspace, QTextEdit* page) {
  new DimensionOverlay(workspace, page, [page, &workspace] {
    DimensionOverlay::Spots spots;
    const Op op = workspace.navigator.selection();
    if (op == nullptr) return spots;
    const QString start = Q(op->shape().ToString()).left(kCharactersThatTellAShape);
    QTextBlock block = page->document()->begin();
    while (block.isValid() && !block.text().startsWith(start)) block = block.next();
    const auto place_of = [&](size_t column) {
      QTextCursor cursor(block);
      cursor.setPosition(block.position() + static_cast<int>(column));
      return QRectF(page->cursorRect(cursor));
    };
    for (const auto& [id, begin, end] : DimensionSpans(block.text().toStdString(), *op)) {
      const QRectF first = place_of(begin);
      const QRectF last = place_of(end);
      if (first.top() == last.top()) spots.push_back({id, {first.topLeft(), last.bottomLeft()}});
    }
    return spots;
  });
}

}  // namespace hloscope
