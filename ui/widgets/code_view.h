#pragma once

#include <functional>
#include <utility>
#include <vector>

#include <QAbstractScrollArea>
#include <QFontMetricsF>
#include <QString>

namespace hloscope {

struct CodeLine {
  enum class Kind : uint8_t { kPlain, kRemoved, kAdded, kHeader, kNote };

  Kind kind = Kind::kPlain;
  QString text;
  std::vector<std::pair<int, int>> marked;  // Stretches of the text, as start and end.
  std::vector<std::pair<int, int>> ringed;  // Likewise.
};

// Lines of HLO, coloured. It asks only for the lines in sight and draws only the start of a very
// long one, so neither the number of lines nor their length slows it.
class CodeView : public QAbstractScrollArea {
  Q_OBJECT

 public:
  CodeView();

  void SetLines(int count, std::function<CodeLine(int)> line_at);
  int count() const { return count_; }
  CodeLine LineAt(int row) const { return line_at_(row); }
  // Highlights a line and scrolls to it, without emitting chosen(). -1 is none.
  void SetCurrent(int row);
  int current() const { return current_; }
  // The first and last highlighted line. Shift extends them.
  std::pair<int, int> SelectedRange() const { return std::minmax(anchor_, current_); }
  QPoint PositionOf(int row) const;              // In the viewport.
  QPoint PositionOf(int row, int column) const;  // Of a character of an instruction's line.

 signals:
  void chosen(int row);
  void activated(int row);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

  int RowAt(const QMouseEvent* event) const;
  double ColumnAt(const QMouseEvent* event) const;  // In characters, on an instruction's line.

 private:
  double pitch() const { return QFontMetricsF(font()).horizontalAdvance(u'0'); }
  int visible_rows() const;
  void MoveTo(int row, bool extend);
  void ScrollTo(int row);
  void PaintLine(QPainter& painter, int row, const QRect& box);

  int count_ = 0;
  std::function<CodeLine(int)> line_at_;
  int current_ = -1;
  int anchor_ = -1;
};

}  // namespace hloscope
