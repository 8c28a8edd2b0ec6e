#include "ui/panels/gallery.h"

#include <vector>

#include <absl/strings/str_join.h>

#include "ui/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

Gallery::Gallery(QWidget* parent) : QDialog(parent) {
  setObjectName(Q("gallery"));
  setWindowTitle(tr("Examples"));
  setAttribute(Qt::WA_DeleteOnClose);
  resize(900, 620);

  std::vector<Row> rows;
  std::vector<const Example*> by_row;
  for (const Example& example : Examples()) {
    if (by_row.empty() || by_row.back()->chapter != example.chapter) {
      rows.push_back({.kind = Row::Kind::kHeading, .text = Q(example.chapter)});
      by_row.push_back(nullptr);
    }
    rows.push_back({.text = Q(example.title), .trailing = Q(absl::StrJoin(example.passes, ", "))});
    by_row.push_back(&example);
  }
  auto* list = new RowList(tr("Examples"), "examples");
  list->SetRows(std::move(rows));

  QLabel* title = NewParagraph();
  title->setFont(UiFont(16, QFont::DemiBold));
  QLabel* lesson = NewParagraph();
  lesson->setAlignment(Qt::AlignTop);
  const auto open = [this, list, by_row] {
    emit chosen(*by_row[list->currentIndex().row()]);
    close();
  };
  QPushButton* button = NewButton(tr("Open"), "open-example", open, "primary");
  button->setDefault(true);
  const auto describe = [title, lesson, by_row](int row) {
    title->setText(Q(by_row[row]->title));
    lesson->setText(Q(by_row[row]->lesson));
  };
  connect(list, &RowList::chosen, this, describe);
  connect(list, &RowList::doubleClicked, this, open);
  list->SetCurrent(1);
  describe(1);

  auto* page = new QWidget;
  page->setProperty("role", Q("surface"));
  QVBoxLayout* column = NewColumn(page, {22, 20, 22, 16}, 12);
  column->addWidget(title);
  column->addWidget(lesson, 1);
  column->addWidget(button, 0, Qt::AlignRight);
  QHBoxLayout* row = NewRow(this);
  row->addWidget(list, 3);
  row->addWidget(page, 2);
}

}  // namespace hloscope
