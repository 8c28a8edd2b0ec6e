#include "ui/panels/lesson_card.h"

#include "ui/text.h"

namespace hloscope {

LessonCard::LessonCard(Workspace& workspace, const Actions& actions) : workspace_(workspace) {
  QFrame* card = NewFrame("lesson");
  NewColumn(this, {12, 6, 12, 12})->addWidget(card);
  auto* text = new InfoView(tr("Lesson"), "lesson");
  text->document()->setDocumentMargin(11);
  text->FitHeightUpTo(340);
  const auto turn = [this, actions](const QString& label, const char* name, int delta) {
    return NewButton(label, name, [=, this] { actions.open_example(*Neighbour(delta)); }, "link");
  };
  QPushButton* previous = turn(tr("‹ Previous"), "previous-lesson", -1);
  QPushButton* next = turn(tr("Next ›"), "next-lesson", +1);
  QPushButton* start = NewButton(
      tr("Show the change"), "start-lesson", [this] { workspace_.StartLesson(); }, "link");
  QHBoxLayout* links = NewRow(nullptr, {11, 4, 11, 9}, 12);
  AddWidgets(links, {previous, next, start});
  links->addStretch();
  links->addWidget(NewButton(tr("All…"), "more-examples", actions.show_gallery, "link"));
  links->addWidget(NewButton(tr("Hide"), "hide-lesson", [this] { hide(); }, "link"));
  QVBoxLayout* column = NewColumn(card);
  column->addWidget(text);
  column->addLayout(links);

  hide();
  workspace.notifier.Listen(this, Change::kOpened, [=, this] {
    const Example* lesson = workspace_.document.example();
    setVisible(lesson != nullptr);
    if (lesson == nullptr) return;
    previous->setVisible(Neighbour(-1) != nullptr);
    next->setVisible(Neighbour(+1) != nullptr);
    // A file does nothing by being opened.
    start->setVisible(lesson->chapter.empty() &&
                      (!lesson->passes.empty() || lesson->while_request || lesson->opens_on_map));
    text->Show([this] { return Page(); });
  });
}

InfoPage LessonCard::Page() {
  InfoPage page;
  const Example* lesson = workspace_.document.example();
  if (lesson == nullptr) return page;
  page.Subtitle(Q(lesson->title));
  for (const QString& paragraph : Q(lesson->lesson).split(Q("\n\n"))) {
    page.SentenceWithNames(paragraph, [this](const QString& name) { GoTo(name); });
  }
  return page;
}

void LessonCard::GoTo(const QString& name) {
  const View& view = workspace_.document.view();
  for (const StagePtr& stage : {view.stage, view.before}) {
    if (stage == nullptr) continue;
    if (const Op found = stage->module->FindInstruction(name.toStdString()))
      return workspace_.navigator.GoTo(found);
    if (const HloComputation* found = stage->module->FindComputation(name.toStdString())) {
      return workspace_.navigator.GoTo(found);
    }
  }
  emit workspace_.activity.succeeded(tr("There is no %%1 in what is shown").arg(name));
}

const Example* LessonCard::Neighbour(int delta) const {
  return NextExample(*workspace_.document.example(), delta);
}

}  // namespace hloscope
