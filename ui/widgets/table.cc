#include "ui/widgets/table.h"

#include <utility>

#include <QHeaderView>
#include <QScopedValueRollback>

#include "ui/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/controls.h"

namespace hloscope {

void TableModel::SetCells(int rows, int columns, std::function<Cell(int, int)> cell_at,
                          QStringList titles) {
  beginResetModel();
  rows_ = rows;
  columns_ = columns;
  cell_at_ = std::move(cell_at);
  titles_ = std::move(titles);
  endResetModel();
}

int TableModel::rowCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : rows_; }

int TableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : columns_;
}

QVariant TableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const auto cell = [&] { return cell_at_(index.row(), index.column()); };
  switch (role) {
    case Qt::DisplayRole:
      return cell().text;
    case Qt::ToolTipRole:
      return PlainTooltip(cell().text.left(2000));
    case Qt::TextAlignmentRole:
      return (Qt::AlignVCenter | (cell().number ? Qt::AlignRight : Qt::AlignLeft)).toInt();
    case Qt::BackgroundRole:
      return cell().fill.isValid() ? QVariant(cell().fill) : QVariant();
    case Qt::ForegroundRole:
      return cell().ink.isValid() ? QVariant(cell().ink) : QVariant();
    case kSortRole: {
      const Cell sorted = cell();
      return sorted.number ? QVariant(*sorted.number) : QVariant(sorted.text);
    }
    default:
      return {};
  }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (role == Qt::TextAlignmentRole && !titles_.isEmpty() && orientation == Qt::Horizontal) {
    return data(index(0, section), role);  // A title stands over its column's values.
  }
  if (role != Qt::DisplayRole) return {};
  return orientation == Qt::Horizontal && section < titles_.size() ? titles_[section]
                                                                   : QString::number(section);
}

RecordTable::RecordTable(const QString& description, const char* name, QStringList titles,
                         const QList<int>& widths)
    : titles_(std::move(titles)), model_(this), proxy_(this) {
  setObjectName(Q(name));
  setAccessibleName(description);
  proxy_.setSourceModel(&model_);
  proxy_.setSortRole(TableModel::kSortRole);
  proxy_.setFilterKeyColumn(-1);
  proxy_.setFilterCaseSensitivity(Qt::CaseInsensitive);
  setModel(&proxy_);
  Clear();

  setFont(CodeFont());
  setProperty("role", Q("records"));
  setShowGrid(false);
  setWordWrap(false);
  setTabKeyNavigation(false);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  verticalHeader()->hide();
  verticalHeader()->setDefaultSectionSize(22);
  horizontalHeader()->setFont(UiFont(11));
  horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setStretchLastSection(true);
  horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
  setSortingEnabled(true);
  for (int column = 0; column < widths.size(); ++column) setColumnWidth(column, widths[column]);

  connect(selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& selection) {
            if (selection.isEmpty() || setting_current_) return;
            emit chosen(proxy_.mapToSource(selection.front().topLeft()).row());
          });
}

void RecordTable::SetFilter(const QString& text) {
  const QScopedValueRollback quiet(setting_current_, true);
  proxy_.setFilterFixedString(text);
}

void RecordTable::SetCurrent(int record) {
  const QScopedValueRollback quiet(setting_current_, true);
  setCurrentIndex(proxy_.mapFromSource(model_.index(record, 0)));
}

QRect RecordTable::TextRect(const QModelIndex& cell) const {
  QStyleOptionViewItem option;
  initViewItemOption(&option);
  option.rect = visualRect(cell);
  option.features |= QStyleOptionViewItem::HasDisplay;
  const int margin = style()->pixelMetric(QStyle::PM_FocusFrameHMargin, nullptr, this) + 1;
  return style()
      ->subElementRect(QStyle::SE_ItemViewItemText, &option, this)
      .adjusted(margin, 0, -margin, 0);
}

QWidget* NewTablePage(QWidget* title, QWidget* control, RecordTable* table) {
  auto* page = new QWidget;
  QHBoxLayout* top = NewRow(nullptr, {16, 0, 12, 4}, 12);
  top->addWidget(title);
  top->addStretch();
  top->addWidget(control);
  QVBoxLayout* column = NewColumn(page);
  column->addLayout(top);
  column->addWidget(table);
  return page;
}

}  // namespace hloscope
