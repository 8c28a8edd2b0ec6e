#pragma once

#include <vector>

#include <QObject>

#include "ui/document/document.h"

namespace hloscope {

// What each recorded stage changed. They are read in order, in the background.
class StepSummaries final : public QObject {
 public:
  StepSummaries(const Document& document, Notifier& notifier)
      : document_(document), notifier_(notifier) {}

  void Restart();

  // Null until it has been read, and for a stage that was not recorded.
  const StepSummary* Of(int index) const {
    return index < summaries_.size() ? &summaries_[index] : nullptr;
  }
  bool ChangedNothing(int index) const {
    return Of(index) != nullptr && Of(index)->changed_nothing;
  }
  bool IsUnreadable(int index) const { return Of(index) != nullptr && !Of(index)->error.ok(); }
  bool complete() const { return !reading_.running(); }

 private:
  void ReadNext();

  const Document& document_;
  Notifier& notifier_;
  std::vector<StepSummary> summaries_;
  JobSlot reading_{JobSlot::Urgency::kBackground};
};

}  // namespace hloscope
