#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include <QAbstractTableModel>
#include <QSortFilterProxyModel>
#include <QStringList>
#include <QTableView>

namespace hloscope {

struct Cell {
  QString text;
  std::optional<double> number;  // If set, the cell sorts by it and is aligned to the right.
  QColor fill;
  QColor ink;
};

// Asks for a cell only when it is shown, sorted or filtered.
class TableModel final : public QAbstractTableModel {
 public:
  static constexpr int kSortRole = Qt::UserRole;

  using QAbstractTableModel::QAbstractTableModel;

  // Columns without a title are numbered from 0, as rows are.
  void SetCells(int rows, int columns, std::function<Cell(int, int)> cell_at,
                QStringList titles = {});

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  int rows_ = 0;
  int columns_ = 0;
  std::function<Cell(int, int)> cell_at_;
  QStringList titles_;
};

// A table of records that sorts by any column and filters by text. Rows are named by their index
// in the model, wherever they are shown.
class RecordTable final : public QTableView {
  Q_OBJECT

 public:
  RecordTable(const QString& description, const char* name, QStringList titles,
              const QList<int>& widths);

  // The table owns what its cells are made from, as a RowList does.
  template <typename Data>
  void SetRecords(size_t count, Data data,
                  std::type_identity_t<Cell (*)(const Data&, int, int)> cell_at) {
    model_.SetCells(static_cast<int>(count), static_cast<int>(titles_.size()),
                    std::bind_front(cell_at, std::move(data)), titles_);
  }
  void Clear() { SetRecords(0, nullptr, nullptr); }
  void SetFilter(const QString& text);
  void SetCurrent(int record);                    // Does not emit chosen().
  QRect TextRect(const QModelIndex& cell) const;  // In the viewport.

 signals:
  void chosen(int record);

 private:
  QStringList titles_;
  TableModel model_;
  QSortFilterProxyModel proxy_;
  bool setting_current_ = false;
};

// A table under a line that has its title and one control.
QWidget* NewTablePage(QWidget* title, QWidget* control, RecordTable* table);

}  // namespace hloscope
