#include "ui/panels/inspector.h"

#include <utility>

#include <QScrollBar>

#include "ui/panels/entry_layout_editor.h"
#include "ui/panels/sheets.h"
#include "ui/panels/step_card.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {

Inspector::Inspector(Workspace& workspace, std::function<void()> show_gallery)
    : workspace_(workspace) {
  facts_->setObjectName(Q("inspector"));
  facts_->setAccessibleName(tr("Inspector"));
  setMinimumWidth(220);
  QVBoxLayout* column = NewColumn(this);
  column->addWidget(new StepCard(workspace));
  column->addWidget(facts_, 1);
  column->addWidget(new EntryLayoutEditor(workspace));
  column->addWidget(NewLesson(std::move(show_gallery)));

  connect(&workspace.navigator, &Navigator::moved, this, [this] {
    Refresh();
    facts_->verticalScrollBar()->setValue(0);
  });
  connect(&workspace.review, &Review::changed, this, &Inspector::Refresh);
  connect(&workspace.facts, &Facts::changed, this, &Inspector::Refresh);
  connect(&workspace.runner, &Runner::summaryChanged, this, &Inspector::Refresh);
}

QWidget* Inspector::NewLesson(std::function<void()> show_gallery) {
  auto* holder = new QWidget;
  QFrame* card = NewFrame("lesson");
  NewColumn(holder, {12, 6, 12, 12})->addWidget(card);
  auto* text = new FactView;
  text->setAccessibleName(QObject::tr("Lesson"));
  text->setObjectName(Q("lesson"));
  text->document()->setDocumentMargin(11);
  text->FitHeightUpTo(340);
  QHBoxLayout* links = NewRow(nullptr, {11, 4, 11, 9});
  links->addWidget(
      NewButton(tr("More examples…"), "more-examples", std::move(show_gallery), "link"));
  links->addStretch();
  links->addWidget(NewButton(tr("Hide"), "hide-lesson", [holder] { holder->hide(); }, "link"));
  QVBoxLayout* column = NewColumn(card);
  column->addWidget(text);
  column->addLayout(links);

  holder->hide();
  connect(&workspace_.document, &Document::opened, holder, [this, holder, text] {
    const Example* example = workspace_.document.example();
    holder->setVisible(example != nullptr);
    if (example == nullptr) return;
    text->Show([example] {
      FactSheet sheet;
      sheet.Subtitle(Q(example->title));
      for (const QString& paragraph : Q(example->lesson).split(Q("\n\n")))
        sheet.Sentence(paragraph);
      return sheet;
    });
  });
  return holder;
}

void Inspector::Refresh() {
  const Navigator& navigator = workspace_.navigator;
  if (navigator.view().empty()) return;
  facts_->Show([this, &navigator] {
    return navigator.selection() != nullptr
               ? InstructionSheet(workspace_, *navigator.selection())
               : ComputationSheet(workspace_, *navigator.computation());
  });
}

}  // namespace hloscope
