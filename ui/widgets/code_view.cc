#include "ui/widgets/code_view.h"

#include <algorithm>

#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpression>
#include <QScrollBar>

#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int kLineHeight = 21;
constexpr int kMargin = 16;
constexpr int kGutter = 14;
constexpr int kMaxCharacters = 4000;

struct ColouredSpan {
  qsizetype begin;
  qsizetype end;
  QColor colour;
};

// Cuts a line into spans of one colour.
std::vector<ColouredSpan> Colour(const QString& text, const Theme& theme) {
  static const QRegularExpression kToken(Q(
      R"re(("(?:[^"\\]|\\.)*+"?)|(%[\w.-]+)|(\w+\[[\d,<=?]*\](?:\{[^{}]*\})?)|([a-z][\w-]*)(?=\()|)re"
      R"re((/\*.*?\*/|[\w-]+=|ROOT|ENTRY))re"));
  const QColor colours[] = {theme.syntax_string, theme.text, theme.syntax_shape, theme.accent,
                            theme.muted};
  std::vector<ColouredSpan> spans;
  qsizetype done = 0;
  for (const QRegularExpressionMatch& match : kToken.globalMatch(text)) {
    spans.push_back({done, match.capturedStart(), theme.text});
    done = match.capturedEnd();
    spans.push_back({match.capturedStart(), done, colours[match.lastCapturedIndex() - 1]});
  }
  spans.push_back({done, text.size(), theme.text});
  return spans;
}

}  // namespace

CodeView::CodeView() {
  setFrameShape(NoFrame);
  setFont(CodeFont());
  setMinimumHeight(2 * kLineHeight);
  horizontalScrollBar()->setSingleStep(24);
}

void CodeView::SetLines(int count, std::function<CodeLine(int)> line_at) {
  count_ = count;
  line_at_ = std::move(line_at);
  current_ = anchor_ = -1;
  horizontalScrollBar()->setMaximum(0);
  resizeEvent(nullptr);
  viewport()->update();
}

int CodeView::visible_rows() const { return std::max(1, viewport()->height() / kLineHeight); }

void CodeView::resizeEvent(QResizeEvent*) {
  verticalScrollBar()->setRange(0, std::max(0, count_ - visible_rows()));
  verticalScrollBar()->setPageStep(visible_rows());
  horizontalScrollBar()->setPageStep(viewport()->width());
}

void CodeView::ScrollTo(int row) {
  const int top = verticalScrollBar()->value();
  if (row == top - 1) {
    verticalScrollBar()->setValue(row);
  } else if (row == top + visible_rows()) {
    verticalScrollBar()->setValue(top + 1);
  } else if (row >= 0 && (row < top || row > top + visible_rows())) {
    verticalScrollBar()->setValue(row - visible_rows() / 2);
  }
  viewport()->update();
}

void CodeView::SetCurrent(int row) {
  current_ = anchor_ = row;
  ScrollTo(row);
}

QPoint CodeView::PositionOf(int row) const {
  return {2 * kMargin, (row - verticalScrollBar()->value()) * kLineHeight + kLineHeight / 2};
}

QPoint CodeView::PositionOf(int row, int column) const {
  return {kMargin + kGutter - horizontalScrollBar()->value() + qRound((column + 0.5) * pitch()),
          PositionOf(row).y()};
}

double CodeView::ColumnAt(const QMouseEvent* event) const {
  return (event->position().x() + horizontalScrollBar()->value() - kMargin - kGutter) / pitch();
}

void CodeView::paintEvent(QPaintEvent*) {
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), CurrentTheme().surface);
  const int top = verticalScrollBar()->value();
  for (int row = top; row < std::min(count_, top + visible_rows() + 1); ++row) {
    PaintLine(painter, row, {0, (row - top) * kLineHeight, viewport()->width(), kLineHeight});
  }
}

void CodeView::PaintLine(QPainter& painter, int row, const QRect& box) {
  const Theme& theme = CurrentTheme();
  CodeLine line = line_at_(row);
  if (line.text.size() > kMaxCharacters) line.text = line.text.left(kMaxCharacters) + Q(" …");
  const bool is_removed = line.kind == CodeLine::Kind::kRemoved;
  const bool is_change = is_removed || line.kind == CodeLine::Kind::kAdded;
  const bool is_selected = SelectedRange().first <= row && row <= SelectedRange().second;
  if (is_change) {
    painter.fillRect(box, is_removed ? theme.bad_fill : theme.good_fill);
  } else if (is_selected || line.kind != CodeLine::Kind::kPlain) {
    painter.fillRect(box, is_selected ? theme.selection : theme.panel);
  }
  if (is_selected) painter.fillRect(QRect(0, box.top(), 3, box.height()), theme.accent);

  // The font is fixed-pitch, so a character's place follows from its index.
  const double pitch = this->pitch();
  const int margin = kMargin - horizontalScrollBar()->value();
  const int left = margin + (line.kind == CodeLine::Kind::kHeader ? 0 : kGutter);
  const auto x_of = [&](qsizetype index) { return left + pitch * static_cast<double>(index); };
  const double baseline = box.top() + (kLineHeight + fontMetrics().capHeight()) / 2.0;
  QColor ink = is_removed ? theme.bad : theme.good;
  painter.setPen(ink);
  if (is_change) painter.drawText(QPointF(margin, baseline), Q(is_removed ? "-" : "+"));
  ink.setAlpha(48);
  for (const auto& [begin, end] : line.marked) {
    painter.fillRect(QRectF(x_of(begin), box.top() + 2, pitch * (end - begin), kLineHeight - 4),
                     ink);
  }
  for (const auto& [begin, end] : line.ringed) {
    const QRectF ring(x_of(begin) - 1.5, box.top() + 2, pitch * (end - begin) + 3, kLineHeight - 4);
    painter.fillRect(ring, theme.warning_fill);
    painter.setPen(theme.warning);
    painter.drawRect(ring);
  }
  const std::vector<ColouredSpan> spans =
      line.kind == CodeLine::Kind::kNote
          ? std::vector{ColouredSpan{0, line.text.size(), theme.muted}}
          : Colour(line.text, theme);
  for (const auto& [begin, end, colour] : spans) {
    if (begin == end || x_of(end) < 0 || x_of(begin) > box.right()) continue;
    painter.setPen(colour);
    painter.drawText(QPointF(x_of(begin), baseline), line.text.mid(begin, end - begin));
  }
  // The scroll range grows with the lines that have been seen.
  const int overhang = static_cast<int>(pitch * static_cast<double>(line.text.size())) +
                       2 * kMargin + kGutter - box.width();
  if (overhang > horizontalScrollBar()->maximum()) horizontalScrollBar()->setMaximum(overhang);
}

int CodeView::RowAt(const QMouseEvent* event) const {
  return verticalScrollBar()->value() + event->pos().y() / kLineHeight;
}

void CodeView::MoveTo(int row, bool extend) {
  if (count_ == 0) return;
  current_ = std::clamp(row, 0, count_ - 1);
  ScrollTo(current_);
  if (extend && anchor_ >= 0) return;
  anchor_ = current_;
  emit chosen(current_);
}

void CodeView::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || RowAt(event) >= count_) return;
  MoveTo(RowAt(event), event->modifiers().testFlag(Qt::ShiftModifier));
}

void CodeView::mouseMoveEvent(QMouseEvent* event) {
  if (event->buttons() == Qt::LeftButton && anchor_ >= 0) MoveTo(RowAt(event), /*extend=*/true);
}

void CodeView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (RowAt(event) == current_) emit activated(current_);
}

void CodeView::keyPressEvent(QKeyEvent* event) {
  const bool extend = event->modifiers().testFlag(Qt::ShiftModifier);
  if (event->matches(QKeySequence::SelectAll)) {
    anchor_ = 0;
    current_ = count_ - 1;
    viewport()->update();
  } else if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down) {
    MoveTo(current_ + (event->key() == Qt::Key_Up ? -1 : 1), extend);
  } else if (event->key() == Qt::Key_Home || event->key() == Qt::Key_End) {
    MoveTo(event->key() == Qt::Key_Home ? 0 : count_ - 1, extend);
  } else if (event->key() == Qt::Key_Return && current_ >= 0) {
    emit activated(current_);
  } else {
    QAbstractScrollArea::keyPressEvent(event);
  }
}

}  // namespace hloscope
