#include "ui/panels/inspector.h"

#include <utility>

#include <QScrollBar>

#include "ui/map/map_pages.h"
#include "ui/panels/entry_layout_editor.h"
#include "ui/panels/inspector_pages.h"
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

  workspace.notifier.Listen(this,
                            Change::kPlace | Change::kReview | Change::kFacts |
                                Change::kMeasurements | Change::kRun | Change::kMap,
                            [this](Changes changes) {
                              Refresh();
                              if (changes & Change::kPlace)
                                facts_->verticalScrollBar()->setValue(0);
                            });
}

QWidget* Inspector::NewLesson(std::function<void()> show_gallery) {
  auto* holder = new QWidget;
  QFrame* card = NewFrame("lesson");
  NewColumn(holder, {12, 6, 12, 12})->addWidget(card);
  auto* text = new InfoView;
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
  workspace_.notifier.Listen(holder, Change::kOpened, [this, holder, text] {
    const Example* example = workspace_.document.example();
    holder->setVisible(example != nullptr);
    if (example == nullptr) return;
    text->Show([example] {
      InfoPage page;
      page.Subtitle(Q(example->title));
      for (const QString& paragraph : Q(example->lesson).split(Q("\n\n"))) page.Sentence(paragraph);
      return page;
    });
  });
  return holder;
}

void Inspector::Refresh() {
  const Navigator& navigator = workspace_.navigator;
  if (navigator.view().empty()) return;
  facts_->Show([this, &navigator] {
    const MapBrowser& map = workspace_.map;
    if (map.is_shown() && map.selection()) return BlockPage(workspace_, *map.selection());
    return navigator.selection() != nullptr ? InstructionPage(workspace_, *navigator.selection())
                                            : ComputationPage(workspace_, *navigator.computation());
  });
}

}  // namespace hloscope
