#include "ui/document/history_tracer.h"

#include <utility>

namespace hloscope {

HistoryTracer::HistoryTracer(Document& document, Navigator& navigator, Notifier& notifier,
                             Activity& activity)
    : document_(document), navigator_(navigator), notifier_(notifier), activity_(activity) {
  activity.Watch(tracing_, tr("Tracing the history"));
}

void HistoryTracer::Clear() {
  tracing_.Cancel();

  if (std::exchange(history_, std::nullopt)) notifier_.Notify(Change::kHistory);
}

std::optional<int> HistoryTracer::StageOfSelection() const {
  const HloInstruction* selection = navigator_.selection();
  if (selection == nullptr || document_.preview() != nullptr) return std::nullopt;
  const bool is_current = navigator_.view().SideOf(selection->parent()) == Side::kAfter;
  return is_current ? document_.current_index() : document_.before_index();
}

bool HistoryTracer::can_trace() const { return StageOfSelection().has_value(); }

void HistoryTracer::TraceSelection() {
  if (!can_trace()) return;
  tracing_.Start(
      [timeline = document_.timeline(), stage = *StageOfSelection(),
       id = navigator_.selection()->id()](const Cancellation& cancellation) {
        return TraceHistory(timeline, stage, id, cancellation);
      },
      [this](absl::StatusOr<History> history) {
        if (!history.ok()) return activity_.Fail(history.status());
        history_ = *std::move(history);
        notifier_.Notify(Change::kHistory);
      });
}

void HistoryTracer::GoToEvent(int index) {
  const HistoryEvent& event = history_->events[index];
  document_.Compare(event.previous_stage.value_or(event.stage), event.stage,
                    [this, ref = InstructionRef{event.instruction, event.side()}] {
                      navigator_.GoTo(navigator_.view().Find(ref));
                    });
}

}  // namespace hloscope
