#include "ui/document/activity.h"

#include <absl/algorithm/container.h>

namespace hloscope {

void Activity::Watch(JobSlot& slot, const QString& label) {
  watched_.push_back({&slot, label});
  connect(&slot, &JobSlot::runningChanged, this, &Activity::changed);
}

void Activity::Relabel(const JobSlot& slot, const QString& label) {
  for (Watched& each : watched_) {
    if (each.slot == &slot) each.label = label;
  }
  emit changed();
}

QString Activity::label() const {
  for (const Watched& each : watched_) {
    if (each.slot->running() && !each.label.isEmpty()) return each.label;
  }
  return {};
}

int Activity::running_count() const {
  return static_cast<int>(
      absl::c_count_if(watched_, [](const Watched& each) { return each.slot->running(); }));
}

void Activity::CancelShown() {
  for (const Watched& each : watched_) {
    if (!each.label.isEmpty()) each.slot->Cancel();
  }
}

}  // namespace hloscope
