#include "ui/document/step_summaries.h"

#include <utility>

namespace hloscope {

void StepSummaries::Restart() {
  reading_.Cancel();
  summaries_.clear();
  ReadNext();
}

void StepSummaries::ReadNext() {
  const auto next = static_cast<int>(summaries_.size());
  if (next >= document_.timeline().recorded_count()) return;
  reading_.Start([recording = document_.timeline().recording(),
                  next](const Cancellation&) { return recording->Summarize(next); },
                 [this](StepSummary summary) {
                   summaries_.push_back(std::move(summary));
                   ReadNext();
                   notifier_.Notify(Change::kSummaries);
                 });
}

}  // namespace hloscope
