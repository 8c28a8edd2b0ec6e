#include "ui/widgets/row_list.h"

#include <algorithm>
#include <utility>

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int kRowHeight = 26;
constexpr int kIndent = 10;
constexpr int kMaxIndent = 8;
constexpr int kGap = 8;
constexpr QMargins kRowMargins(18, 0, 16, 0);

// Draws `text` at the left of `space`, cut to fit, and takes its width off `space`.
void DrawLeft(QPainter& painter, QRect& space, const QString& text, const QFont& font, Tone tone,
              Qt::TextElideMode mode = Qt::ElideRight) {
  const QFontMetrics metrics(font);
  const QString shown = metrics.elidedText(text.left(600), mode, space.width());
  painter.setFont(font);
  painter.setPen(InkOf(tone));
  painter.drawText(space, Qt::AlignVCenter | Qt::TextSingleLine, shown);
  space.setLeft(space.left() + metrics.horizontalAdvance(shown) + kGap);
}

void DrawTrailing(QPainter& painter, QRect& space, const Row& row, bool selected) {
  painter.setFont(UiFont(row.trailing_is_badge ? 11 : 12,
                         row.trailing_is_badge ? QFont::Medium : QFont::Normal));
  const QString shown =
      painter.fontMetrics().elidedText(row.trailing, Qt::ElideRight, space.width() / 2);
  const int width =
      painter.fontMetrics().horizontalAdvance(shown) + (row.trailing_is_badge ? 15 : 0);
  const QRect box(space.right() - width + 1, space.center().y() - 7, width, 17);
  QColor ink = InkOf(Tone::kMuted);
  if (row.trailing_is_badge) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(selected ? CurrentTheme().accent : FillOf(Tone::kNormal));
    painter.drawRoundedRect(box, 8.5, 8.5);
    ink = selected ? CurrentTheme().on_accent : InkOf(Tone::kNormal);
  }
  painter.setPen(ink);
  painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip, shown);
  space.setRight(box.left() - kGap);
}

void DrawNode(QPainter& painter, QRect& space, const Row& row, bool joins_above, bool joins_below) {
  const QPointF centre(space.left() + 5, QRectF(space).center().y());
  painter.setPen(QPen(CurrentTheme().border, 1.5));
  painter.drawLine(QPointF(centre.x(), joins_above ? space.top() : centre.y()),
                   QPointF(centre.x(), joins_below ? space.bottom() + 1 : centre.y()));
  painter.setPen(QPen(InkOf(row.mark_tone), 1.8));
  painter.setBrush(row.node == Row::Node::kHollow ? CurrentTheme().surface : InkOf(row.mark_tone));
  if (row.node == Row::Node::kSquare) {
    painter.drawRect(QRectF(centre - QPointF(3.5, 3.5), QSizeF(7, 7)));
  } else {
    painter.drawEllipse(centre, 4.8, 4.8);
  }
  space.setLeft(space.left() + 20);
}

class RowDelegate final : public QStyledItemDelegate {
 public:
  RowDelegate(const RowModel& model, QObject* parent)
      : QStyledItemDelegate(parent), model_(model) {}

  QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override {
    return {0, kRowHeight};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    const Row row = model_.RowAt(index.row());
    QRect space = option.rect.marginsRemoved(kRowMargins);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    if (row.kind == Row::Kind::kHeading) {
      space.adjust(-2, 6, 0, 0);
      DrawLeft(*painter, space, row.is_code ? row.text : row.text.toUpper(),
               UiFont(11, QFont::DemiBold), Tone::kMuted);
    } else {
      DrawBackground(*painter, option, row);
      DrawItem(*painter, space, row, index.row(), option.state.testFlag(QStyle::State_Selected));
    }
    painter->restore();
  }

  // Draws what stands on either side of the text, and gives the space between.
  QRect DrawSides(QPainter& painter, QRect space, const Row& row, int index, bool selected) const {
    if (!row.trailing.isEmpty()) DrawTrailing(painter, space, row, selected);
    if (row.node != Row::Node::kNone) {
      DrawNode(painter, space, row, HasNode(index - 1), HasNode(index + 1));
    }
    space.setLeft(space.left() + kIndent * std::min(row.indent, kMaxIndent));
    if (!row.mark.isEmpty()) {
      const int left = space.left();
      DrawLeft(painter, space, row.mark,
               row.is_code                    ? CodeFont()
               : row.node != Row::Node::kNone ? CodeFont(10)
                                              : UiFont(11, QFont::Bold),
               row.mark_tone);
      space.setLeft(std::max(space.left(), left + (row.is_code ? 24 : 17)));
    }
    return space;
  }

 private:
  static void DrawBackground(QPainter& painter, const QStyleOptionViewItem& option,
                             const Row& row) {
    const Theme& theme = CurrentTheme();
    const QRectF patch = QRectF(option.rect).adjusted(8.5, 0.5, -8.5, -0.5);
    if (option.state & (QStyle::State_Selected | QStyle::State_MouseOver)) {
      const bool selected = option.state.testFlag(QStyle::State_Selected);
      const bool has_keys = selected && option.state.testFlag(QStyle::State_HasFocus);
      painter.setPen(has_keys ? QPen(theme.accent, 0.6) : QPen(Qt::NoPen));
      painter.setBrush(selected ? theme.selection : theme.line);
      painter.setOpacity(selected ? 1 : 0.5);
      painter.drawRoundedRect(patch, 6, 6);
      painter.setOpacity(1);
    }
    if (row.bar > 0) {
      const double width = std::max(1.0, 44 * row.bar);
      painter.fillRect(QRectF(patch.right() - 7 - width, patch.bottom() - 4, width, 2),
                       theme.faint);
    }
  }

  void DrawItem(QPainter& painter, QRect space, const Row& row, int index, bool selected) const {
    space = DrawSides(painter, space, row, index, selected);
    const QFont::Weight weight =
        selected && row.trailing_is_badge ? QFont::DemiBold : QFont::Normal;
    DrawLeft(painter, space, row.text,
             row.is_code ? CodeFont() : UiFont(row.is_small ? 12 : 13, weight), row.tone,
             row.is_small ? Qt::ElideMiddle : Qt::ElideRight);
    if (space.width() > 24) DrawLeft(painter, space, row.detail, UiFont(12), Tone::kMuted);
  }

  bool HasNode(int index) const {
    return index >= 0 && index < model_.rowCount() && model_.RowAt(index).node != Row::Node::kNone;
  }

  const RowModel& model_;
};

}  // namespace

void RowModel::SetRows(int count, std::function<Row(int)> row_at) {
  beginResetModel();
  count_ = count;
  row_at_ = std::move(row_at);
  endResetModel();
}

int RowModel::rowCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : count_; }

QVariant RowModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole)) return {};
  const Row row = RowAt(index.row());
  if (role == Qt::DisplayRole) return row.text;
  return PlainTooltip(row.tooltip.isEmpty() ? (row.text + u'\n' + row.detail).trimmed().left(2000)
                                            : row.tooltip);
}

Qt::ItemFlags RowModel::flags(const QModelIndex& index) const {
  if (!index.isValid() || RowAt(index.row()).kind == Row::Kind::kHeading) return Qt::NoItemFlags;
  return Qt::ItemIsEnabled | Qt::ItemIsSelectable;
}

RowList::RowList(const QString& description, const char* name) : model_(this) {
  setObjectName(Q(name));
  setAccessibleName(description);
  setModel(&model_);
  setItemDelegate(new RowDelegate(model_, this));
  setUniformItemSizes(true);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollMode(ScrollPerPixel);
  setMinimumHeight(2 * kRowHeight);
  viewport()->setAttribute(Qt::WA_Hover);
}

void RowList::Reset(int count, std::function<Row(int)> row_at) {
  const int scroll = verticalScrollBar()->value();
  model_.SetRows(count, std::move(row_at));
  if (scroll == 0) return;
  doItemsLayout();
  verticalScrollBar()->setValue(scroll);
}

void RowList::SetRows(std::vector<Row> rows) {
  const int count = static_cast<int>(rows.size());
  Reset(count, [rows = std::move(rows)](int index) { return rows[index]; });
}

QRect RowList::TextRect(const QModelIndex& index) const {
  QImage nowhere(1, 1, QImage::Format_RGB32);
  QPainter painter(&nowhere);
  return static_cast<const RowDelegate*>(itemDelegate())
      ->DrawSides(painter, visualRect(index).marginsRemoved(kRowMargins), RowAt(index.row()),
                  index.row(), false);
}

void RowList::LimitHeight(std::optional<int> rows) {
  setMinimumHeight(kRowHeight * rows.value_or(2));
  setMaximumHeight(rows ? *rows * kRowHeight + 2 : QWIDGETSIZE_MAX);
}

void RowList::SetEmptyText(const QString& text) {
  empty_text_ = text;
  viewport()->update();
}

void RowList::SetCurrent(int row, bool scroll) {
  setAutoScroll(scroll);
  selectionModel()->setCurrentIndex(model_.index(row), QItemSelectionModel::ClearAndSelect);
  setAutoScroll(true);
  viewport()->update();
}

void RowList::keyPressEvent(QKeyEvent* event) {
  const QModelIndex before = currentIndex();
  QListView::keyPressEvent(event);
  if (currentIndex().isValid() && (currentIndex() != before || event->key() == Qt::Key_Return)) {
    emit chosen(currentIndex().row(), event->modifiers());
  }
}

void RowList::mousePressEvent(QMouseEvent* event) {
  const QModelIndex index = indexAt(event->pos());
  if (event->button() != Qt::LeftButton || !model_.flags(index)) return;
  SetCurrent(index.row());
  emit chosen(index.row(), event->modifiers());
}

void RowList::mouseDoubleClickEvent(QMouseEvent* event) {
  const QModelIndex index = indexAt(event->pos());
  mousePressEvent(event);
  if (event->button() == Qt::LeftButton && model_.flags(index)) emit doubleClicked(index);
}

void RowList::paintEvent(QPaintEvent* event) {
  QListView::paintEvent(event);
  if (count() > 0) return;
  QPainter painter(viewport());
  painter.setFont(UiFont(12));
  painter.setPen(InkOf(Tone::kMuted));
  painter.drawText(viewport()->rect().adjusted(16, 10, -16, 0), Qt::TextWordWrap, empty_text_);
}

}  // namespace hloscope
