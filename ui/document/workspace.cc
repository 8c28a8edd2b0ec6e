#include "ui/document/workspace.h"

#include <utility>

#include "core/io/text/parser.h"
#include "ui/text.h"

namespace hloscope {

void Workspace::UpdateParts(Changes changes) {
  if (changes & Change::kOpened) {
    summaries.Restart();
    measurer.FollowTimeline();
    runner.ResetInputs();
  }
  if (changes & Change::kTimeline) {  // Both name stages by their place in it.
    history.Clear();
    bisector.Cancel();
  }
  if (changes & Change::kCurrent) {
    counts.Restart(document.current());
    loops.ListLoopsOf(document.current());
  }
  if (changes & Change::kView) {
    navigator.FollowView(document.view());
    facts.FollowStage(document.view().stage);
    finder.FollowStage(document.view().stage);
    review.Begin();
    map.FollowView();
  }
  if (changes & Change::kFacts) {
    measurer.FollowFacts(facts.get());
    map.FollowFacts(facts.get());
    finder.FindBlocks();
  }
  if (changes & Change::kProposal) stepper.FollowProposal();
  if (changes & Change::kPlace) {
    loops.FollowSelection();
    runner.FollowNavigator();
    map.FollowNavigator(changes & Change::kReveal);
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
  if (!example.passes.empty()) document.PreviewPasses(example.passes);
  if (const std::optional<Example::WhileRequest>& request = example.while_request) {
    // A test holds every example to naming a loop, a shape and a transformer that exist.
    const InstructionId loop = document.current()->module->FindInstruction(request->loop)->id();
    loops.Choose(loop, request->index);
    document.PlanShapeChange({loop, request->index, *ParseShape(request->shape), request->adapt},
                             *FindTransformer(request->transformer));
  }
}

void Workspace::ChooseSlot(int index) {
  document.Discard();
  loops.ChooseSlot(index);
}

void Workspace::Discard() {
  const bool was_idle = document.view().steps == nullptr && document.view().diff == nullptr;
  document.Discard();
  if (was_idle) loops.ChooseSlot(std::nullopt);
}

void Workspace::Step(int delta) {
  int stage = document.current_index() + delta;
  while (stage > 0 && (summaries.ChangedNothing(stage) || summaries.IsUnreadable(stage)))
    stage += delta;
  if (document.view().steps != nullptr) {
    stepper.GoToStep(stepper.index() + delta);
  } else if (document.preview() != nullptr || review.rewrite_count() > 0) {
    review.Step(delta);
  } else if (stage >= 0 && stage < document.timeline().size()) {
    const bool is_recorded = stage < document.timeline().recorded_count();
    is_recorded || document.view().diff != nullptr ? document.ShowChange(stage)
                                                   : document.Select(stage);
  }
}

}  // namespace hloscope
