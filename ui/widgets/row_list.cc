#include "ui/widgets/row_list.h"

#include <algorithm>
#include <utility>

#include <QKeyEvent>
#include <QPainter>
#include <QResizeEvent>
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
constexpr int kLinePitch = 15;
constexpr int kMaxLines = 3;
constexpr int kNodeWidth = 20;

QFont MarkFont(const Row& row) {
  if (row.is_code) return CodeFont();
  return row.node != Row::Node::kNone ? CodeFont(10) : UiFont(11, QFont::Bold);
}

QFont TrailingFont(const Row& row) {
  return row.trailing_is_badge ? UiFont(11, QFont::Medium) : UiFont(12);
}

// Where the parts of a row go, from left to right, in its first line.
struct RowParts {
  RowParts(const Row& row, const QRect& whole, bool selected, bool wraps);

  int height() const { return kRowHeight + static_cast<int>(lines.size() - 1) * kLinePitch; }

  QRect node;
  QRect mark;
  QRect text;  // And the detail after it.
  QRect trailing;
  QFont font;
  QStringList lines;
};

RowParts::RowParts(const Row& row, const QRect& whole, bool selected, bool wraps) {
  const bool is_heading = row.kind == Row::Kind::kHeading;
  text = QRect(whole.topLeft(), QSize(whole.width(), kRowHeight)).adjusted(18, 0, -16, 0);
  if (is_heading) text.adjust(-2, 6, 0, 0);
  if (!row.trailing.isEmpty()) {
    const int width = QFontMetrics(TrailingFont(row)).horizontalAdvance(row.trailing) + 1;
    const int patch = std::min(width, text.width() / 2) + (row.trailing_is_badge ? 14 : 0);
    trailing = {text.right() - patch + 1, text.center().y() - 7, patch, 17};
    text.setRight(trailing.left() - kGap);
  }
  const auto take = [this](int width) {
    return std::exchange(text, text.adjusted(width, 0, 0, 0));
  };
  if (row.node != Row::Node::kNone) node = take(kNodeWidth);
  take(kIndent * std::min(row.indent, kMaxIndent));
  if (!row.mark.isEmpty()) {
    mark = take(std::max(QFontMetrics(MarkFont(row)).horizontalAdvance(row.mark) + kGap,
                         row.is_code ? 24 : 17));
  }
  const QFont::Weight weight = selected && row.trailing_is_badge ? QFont::DemiBold : QFont::Normal;
  font = is_heading    ? UiFont(11, QFont::DemiBold)
         : row.is_code ? CodeFont()
                       : UiFont(row.is_small ? 12 : 13, weight);
  const QString words = is_heading && !row.is_code ? row.text.toUpper() : row.text;
  lines = wraps || row.is_small ? Wrapped(words, font, text.width(), wraps ? kMaxLines : 1)
                                : QStringList(QFontMetrics(font).elidedText(
                                      words.left(600), Qt::ElideRight, text.width()));
}

void DrawLeft(QPainter& painter, const QRect& space, const QString& text, const QFont& font,
              Tone tone) {
  painter.setFont(font);
  painter.setPen(InkOf(tone));
  painter.drawText(space, Qt::AlignVCenter | Qt::TextSingleLine, text);
}

void DrawTrailing(QPainter& painter, const QRect& box, const Row& row, bool selected) {
  painter.setFont(TrailingFont(row));
  QColor ink = InkOf(Tone::kMuted);
  if (row.trailing_is_badge) {
    painter.setPen(Qt::NoPen);
    painter.setBrush(selected ? CurrentTheme().accent : FillOf(Tone::kNormal));
    painter.drawRoundedRect(box, 8.5, 8.5);
    ink = selected ? CurrentTheme().on_accent : InkOf(Tone::kNormal);
  }
  painter.setPen(ink);
  painter.drawText(box, Qt::AlignCenter | Qt::TextDontClip,
                   painter.fontMetrics().elidedText(row.trailing, Qt::ElideRight, box.width()));
}

// On a line from `top` to `bottom`, or to the node itself where there is none.
void DrawNode(QPainter& painter, const QRect& space, const Row& row, std::optional<double> top,
              std::optional<double> bottom) {
  const QPointF centre(space.left() + 5, QRectF(space).center().y());
  painter.setPen(QPen(CurrentTheme().border, 1.5));
  painter.drawLine(QPointF(centre.x(), top.value_or(centre.y())),
                   QPointF(centre.x(), bottom.value_or(centre.y())));
  painter.setPen(QPen(InkOf(row.mark_tone), 1.8));
  painter.setBrush(row.node == Row::Node::kHollow ? CurrentTheme().surface : InkOf(row.mark_tone));
  if (row.node == Row::Node::kSquare) {
    painter.drawRect(QRectF(centre - QPointF(3.5, 3.5), QSizeF(7, 7)));
  } else {
    painter.drawEllipse(centre, 4.8, 4.8);
  }
}

RowParts PartsOf(const RowList& list, const Row& row, int top, bool selected = false) {
  return {row, {0, top, list.viewport()->width(), kRowHeight}, selected, !list.uniformItemSizes()};
}

class RowDelegate final : public QStyledItemDelegate {
 public:
  explicit RowDelegate(RowList& list) : QStyledItemDelegate(&list), list_(list) {}

  QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const override {
    if (list_.uniformItemSizes()) return {0, kRowHeight};
    return {0, PartsOf(list_, list_.RowAt(index.row()), 0).height()};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    const Row row = list_.RowAt(index.row());
    const bool is_heading = row.kind == Row::Kind::kHeading;
    const bool selected = option.state.testFlag(QStyle::State_Selected);
    const RowParts parts = PartsOf(list_, row, option.rect.top(), selected);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    if (!is_heading) DrawBackground(*painter, option, row);
    if (!row.trailing.isEmpty()) DrawTrailing(*painter, parts.trailing, row, selected);
    if (row.node != Row::Node::kNone) {
      DrawNode(*painter, parts.node, row, IfNode(index.row() - 1, option.rect.top()),
               IfNode(index.row() + 1, option.rect.bottom() + 1));
    }
    if (!row.mark.isEmpty()) DrawLeft(*painter, parts.mark, row.mark, MarkFont(row), row.mark_tone);
    QRect space = parts.text.translated(0, -kLinePitch);
    for (const QString& line : parts.lines) {
      space.translate(0, kLinePitch);
      DrawLeft(*painter, space, line, parts.font, is_heading ? Tone::kMuted : row.tone);
    }
    space.setLeft(space.left() + painter->fontMetrics().horizontalAdvance(parts.lines.back()) +
                  kGap);
    if (space.width() > 24 && !row.detail.isEmpty()) {
      const QFont font = UiFont(12);
      DrawLeft(*painter, space,
               QFontMetrics(font).elidedText(row.detail.left(600), Qt::ElideRight, space.width()),
               font, Tone::kMuted);
    }
    painter->restore();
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

  // `y`, if there is such a row and it has a node.
  std::optional<double> IfNode(int index, double y) const {
    const bool has_node =
        index >= 0 && index < list_.count() && list_.RowAt(index).node != Row::Node::kNone;
    return has_node ? std::optional(y) : std::nullopt;
  }

  const RowList& list_;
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
  setItemDelegate(new RowDelegate(*this));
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

void RowList::LimitHeight(std::optional<int> rows) {
  setMinimumHeight(kRowHeight * rows.value_or(2));
  setMaximumHeight(rows ? *rows * kRowHeight + 2 : QWIDGETSIZE_MAX);
}

void RowList::WrapRows() {
  setUniformItemSizes(false);
  setResizeMode(Adjust);
  setWordWrap(true);  // So that a change of width alone has the rows measured again.
}

QRect RowList::TextRect(const QModelIndex& index) const {
  return PartsOf(*this, RowAt(index.row()), visualRect(index).top()).text;
}

QStringList RowList::LinesAt(int index) const { return PartsOf(*this, RowAt(index), 0).lines; }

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

// A chosen row that was in view stays so.
void RowList::resizeEvent(QResizeEvent* event) {
  const bool was_in_view = QRect({}, event->oldSize()).intersects(visualRect(currentIndex()));
  QListView::resizeEvent(event);
  if (was_in_view && event->size().height() < event->oldSize().height()) scrollTo(currentIndex());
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
