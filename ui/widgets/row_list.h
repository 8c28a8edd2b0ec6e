#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <QAbstractListModel>
#include <QListView>
#include <QString>

#include "ui/widgets/controls.h"

namespace hloscope {

// One line of a list:   mark  text  detail ............ trailing
struct Row {
  enum class Kind : uint8_t { kItem, kHeading };
  // A dot on a line that joins it to its neighbours, before the mark.
  enum class Node : uint8_t { kNone, kFilled, kHollow, kSquare };

  Kind kind = Kind::kItem;
  int indent = 0;
  QString mark;
  Node node = Node::kNone;
  Tone mark_tone = Tone::kMuted;
  QString text;
  Tone tone = Tone::kNormal;
  bool is_code = false;
  bool is_small = false;
  QString detail;
  QString trailing;
  bool trailing_is_badge = false;
  double bar = 0;   // From 0 to 1: drawn behind the trailing text.
  QString tooltip;  // If empty, the text and the detail.
};

// Asks for a row only when it is shown, so a list of 50,000 costs nothing to set.
class RowModel final : public QAbstractListModel {
 public:
  using QAbstractListModel::QAbstractListModel;

  void SetRows(int count, std::function<Row(int)> row_at);
  Row RowAt(int index) const { return row_at_(index); }

  int rowCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  Qt::ItemFlags flags(const QModelIndex& index) const override;

 private:
  int count_ = 0;
  std::function<Row(int)> row_at_;
};

// The list that every panel uses.
class RowList final : public QListView {
  Q_OBJECT

 public:
  RowList(const QString& description, const char* name);

  // Both keep the scroll position. Qt may ask for a row at any moment, such as when the focus
  // moves, so the list owns what its rows are made from: `data` is copied, and `row_at` captures
  // nothing.
  template <typename Data>
  void SetRows(size_t count, Data data, std::type_identity_t<Row (*)(const Data&, int)> row_at) {
    Reset(static_cast<int>(count), std::bind_front(row_at, std::move(data)));
  }
  void SetRows(std::vector<Row> rows);
  // To so many rows, or not at all.
  void LimitHeight(std::optional<int> rows);
  // Lets a text that does not fit go on further lines. Every row is then measured, so it is for
  // lists of hundreds.
  void WrapRows();
  void SetEmptyText(const QString& text);
  // Highlights a row, without emitting chosen(). A row that is not there is none.
  void SetCurrent(int row, bool scroll = true);

  int count() const { return model_.rowCount(); }
  Row RowAt(int index) const { return model_.RowAt(index); }
  QRect TextRect(const QModelIndex& index) const;  // The room for a row's text, in the viewport.
  QStringList LinesAt(int index) const;            // A row's text, as it is drawn.

 signals:
  // By a click, the arrow keys or Enter.
  void chosen(int row, Qt::KeyboardModifiers modifiers);

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent*) override {}  // Dragging chooses nothing.
  void mouseReleaseEvent(QMouseEvent*) override {}
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void Reset(int count, std::function<Row(int)> row_at);

  RowModel model_;
  QString empty_text_;
};

}  // namespace hloscope
