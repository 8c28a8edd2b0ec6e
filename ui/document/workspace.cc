#include "ui/document/workspace.h"

#include <utility>

#include "ui/text.h"

namespace hloscope {

void Workspace::UpdateParts(Changes changes) {
  if (changes & Change::kOpened) {
    summaries.Restart();
    measurer.FollowTimeline();
    runner.ResetInputs();
  }
  if (changes & Change::kTimeline) {  // All name stages by their place in it.
    history.Clear();
    bisector.Cancel();
    xla.CancelConfirming();
  }
  if (changes & Change::kCurrent) {
    counts.Restart(document.current());
    loops.ListLoopsOf(document.current());
  }
  if (changes & Change::kView) {
    navigator.FollowView(document.view());
    facts.FollowView(document.view());
    finder.FollowStage(document.view().stage);
    review.Begin();
    map.FollowView();
    patterns.Begin(/*may_move=*/!map.is_shown());
  }
  if (changes & Change::kFacts) {
    measurer.FollowFacts(facts.get());
    map.FollowFacts(facts.get());
    finder.FindBlocks();
  }
  if (changes & (Change::kView | Change::kProposal)) dimensions.FollowView();
  if (changes & Change::kProposal) stepper.FollowProposal();
  if (changes & Change::kPlace) {
    loops.FollowSelection();
    runner.FollowNavigator();
    map.FollowNavigator(changes & Change::kReveal);
    patterns.FollowNavigator(changes.testFlag(Change::kReveal));
  }
}

void Workspace::Open(const QStringList& paths, Document::Then then) {
  QStringList modules;
  QString profile;
  for (const QString& path : paths) {
    if (IsNamedLikeAProfile(ToFilePath(path))) {
      profile = path;
    } else {
      modules << path;
    }
  }
  if (profile.isEmpty()) return document.Open(paths, std::move(then));
  if (modules.isEmpty()) {
    const bool stands_alone = document.paths().isEmpty() || profile.contains(Q(".xplane.pb"));
    return stands_alone ? document.Open(paths, std::move(then)) : measurer.OpenProfile(profile);
  }
  document.Open(modules, [this, profile, then = std::move(then)] {
    measurer.OpenProfile(profile);
    if (then) then();
  });
}

void Workspace::OpenExample(const Example& example) {
  document.Open(example);
  StartLesson();
}

void Workspace::StartLesson() {
  const Example& lesson = *document.example();
  if (lesson.opens_on_map) map.Show(true);
  if (!lesson.passes.empty()) document.PreviewPasses(lesson.passes);
  if (!lesson.while_request) return;
  const auto resolved = Resolve(*lesson.while_request, *document.current()->module);
  if (!resolved.ok()) return activity.Fail(resolved.status());
  loops.Choose(resolved->request.loop, resolved->request.index);
  document.PlanShapeChange(resolved->request, resolved->transformer);
}

void Workspace::ChooseSlot(int index) {
  document.Discard();
  loops.ChooseSlot(index);
}

void Workspace::Discard() {
  const bool was_idle = document.view().is_plain();
  document.Discard();
  if (was_idle) loops.ChooseSlot(std::nullopt);
}

void Workspace::GoToChange(int delta) {
  patterns.position() ? patterns.Step(delta) : navigator.GoToChange(delta);
}

void Workspace::Step(int delta) {
  int stage = document.current_index() + delta;
  while (stage > 0 && (summaries.ChangedNothing(stage) || summaries.IsUnreadable(stage)))
    stage += delta;
  if (document.view().steps != nullptr) {
    stepper.GoToStep(stepper.index() + delta);
  } else if (document.preview() != nullptr || review.rewrite_count() > 0) {
    patterns.Leave();
    review.Step(delta);
  } else if (stage >= 0 && stage < document.timeline().size()) {
    const bool is_recorded = stage < document.timeline().recorded_count();
    is_recorded || document.view().diff != nullptr ? document.ShowChange(stage)
                                                   : document.Select(stage);
  }
}

}  // namespace hloscope
