#include "ui/document/workspace.h"

#include "core/io/text/parser.h"
#include "ui/document/external_command.h"

namespace hloscope {

void Workspace::OpenExample(const Example& example) {
  document.Open(example);
  if (!example.passes.empty()) document.PreviewPasses(example.passes);
  if (const std::optional<Example::WhileRequest>& request = example.while_request) {
    // A test holds every example to naming a loop, a shape and a transformer that exist.
    const InstructionId loop = document.current()->module->FindInstruction(request->loop)->id();
    loops.Choose(loop, request->index);
    stepper.Plan({loop, request->index, *ParseShape(request->shape), request->adapt},
                 *FindTransformer(request->transformer));
  }
}

void Workspace::PreviewCommand(const QString& command) {
  document.Preview([stage = document.current(), command](const Cancellation& cancellation) {
    return hloscope::PreviewCommand(stage, command, cancellation);
  });
}

void Workspace::ChooseSlot(int index) {
  stepper.Stop();
  document.Discard();
  loops.ChooseSlot(index);
}

bool Workspace::CanApply() const {
  if (stepper.active()) return stepper.result() != nullptr;
  const StagePtr& preview = document.preview();
  return preview != nullptr && (!preview->shares_ids || !preview->log.rewrites.empty());
}

void Workspace::Apply() {
  if (CanApply()) document.Apply(stepper.active() ? stepper.result() : document.preview());
}

void Workspace::Discard() {
  const bool was_idle = !stepper.active() && document.view().diff == nullptr;
  stepper.Stop();
  document.Discard();
  if (was_idle) loops.ChooseSlot(std::nullopt);
}

void Workspace::Step(int delta) {
  int stage = document.current_index() + delta;
  while (stage > 0 && (summaries.ChangedNothing(stage) || summaries.IsUnreadable(stage)))
    stage += delta;
  if (stepper.IsShownIn(document.view())) {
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
