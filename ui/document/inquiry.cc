#include "ui/document/inquiry.h"

#include <utility>

#include "core/base/status_macros.h"
#include "core/timeline/bisection.h"
#include "ui/document/settings.h"
#include "ui/text.h"

namespace hloscope {

Inquiry::Inquiry(Document& document, Navigator& navigator, Activity& activity)
    : document_(document), navigator_(navigator), activity_(activity) {
  activity.Watch(tracing_, tr("Tracing the history"));
  activity.Watch(bisecting_, tr("Bisecting"));
  // Both answers name stages by their place in the timeline.
  connect(&document, &Document::replaced, this, &Inquiry::Forget);
  connect(&document.undo_stack(), &QUndoStack::indexChanged, this, &Inquiry::Forget);
}

void Inquiry::Forget() {
  tracing_.Cancel();
  bisecting_.Cancel();
  if (std::exchange(history_, std::nullopt)) emit historyChanged();
}

std::optional<int> Inquiry::StageOfSelection() const {
  const HloInstruction* selection = navigator_.selection();
  if (selection == nullptr || document_.preview() != nullptr) return std::nullopt;
  const bool is_current = navigator_.view().SideOf(selection->parent()) == Side::kAfter;
  return is_current ? document_.current_index() : document_.before_index();
}

bool Inquiry::can_trace() const { return StageOfSelection().has_value(); }

void Inquiry::TraceSelection() {
  if (!can_trace()) return;
  tracing_.Start(
      [timeline = document_.timeline(), stage = *StageOfSelection(),
       id = navigator_.selection()->id()](const Cancellation& cancellation) {
        return TraceHistory(timeline, stage, id, cancellation);
      },
      [this](absl::StatusOr<History> history) {
        if (!history.ok()) return emit activity_.failed(Q(history.status().message()));
        history_ = *std::move(history);
        emit historyChanged();
      });
}

void Inquiry::GoToEvent(int index) {
  const HistoryEvent& event = history_->events[index];
  document_.Compare(event.previous_stage.value_or(event.stage), event.stage,
                    [this, ref = InstructionRef{event.instruction, event.side()}] {
                      navigator_.GoTo(navigator_.view().Find(ref));
                    });
}

void Inquiry::Bisect(const Runner::Inputs& inputs) {
  bisecting_.Start(
      [timeline = document_.timeline(), stage = document_.current(), inputs,
       limits = EvaluationLimits()](const Cancellation& cancellation) -> absl::StatusOr<Bisection> {
        BisectOptions options{.eval = limits};
        options.eval.seed = inputs.seed;
        options.eval.cancellation = cancellation;
        HLOSCOPE_ASSIGN_OR_RETURN(options.arguments,
                                  GivenArguments(inputs, timeline, *stage->module));
        return hloscope::Bisect(timeline, options);
      },
      [this](const absl::StatusOr<Bisection>& bisection) {
        if (!bisection.ok()) return emit activity_.failed(Q(bisection.status().message()));
        QString text = tr("Bisect: %1. %2").arg(Q(bisection->summary), Q(bisection->detail));
        for (const auto& [stage, reason] : bisection->skipped) {
          text += tr(" Skipped %1: %2").arg(Q(document_.timeline().Label(stage)), Q(reason));
        }
        emit activity_.noticed(text);
        if (const std::optional<Bisection::Culprit>& culprit = bisection->culprit) {
          document_.Compare(culprit->last_agreeing, culprit->stage,
                            [this, id = culprit->instruction] {
                              if (id) navigator_.GoTo(navigator_.view().Find({*id}));
                            });
        }
      });
}

}  // namespace hloscope
