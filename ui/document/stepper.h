#pragma once

#include <optional>

#include <QObject>
#include <QTimer>

#include "ui/document/navigator.h"

namespace hloscope {

// Which step of the proposed change of shape is looked at. The plan itself is the document's.
class Stepper final : public QObject {
 public:
  Stepper(Document& document, Navigator& navigator, Notifier& notifier);

  // Starts a new plan at its first step, and goes to the step whenever the steps come into view.
  void FollowProposal();

  int step_count() const { return change_ ? static_cast<int>(change_->plan.steps.size()) : 0; }
  int index() const { return index_; }
  // The first blocker at or after a step, going round to the start.
  std::optional<int> BlockerFrom(int step) const;
  void GoToStep(int step);
  bool playing() const { return player_.isActive(); }
  void SetPlaying(bool playing);

 private:
  void Show(int step);

  Document& document_;
  Navigator& navigator_;
  Notifier& notifier_;
  ShapeChangePtr change_;  // That the index is of.
  int index_ = 0;
  QTimer player_;
};

// How a step stands while the one at `current` is looked at.
StepState StateOfStep(const WhileShapePlan& plan, int step, int current);

}  // namespace hloscope
