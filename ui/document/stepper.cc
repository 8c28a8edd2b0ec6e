#include "ui/document/stepper.h"

#include <algorithm>
#include <utility>

#include "core/analysis/call_path.h"

namespace hloscope {
namespace {

constexpr int kPlayIntervalMs = 900;

}  // namespace

StepState StateOfStep(const WhileShapePlan& plan, int step, int current) {
  if (plan.steps[step].kind == PlanStep::Kind::kBlocked) return StepState::kBlocked;
  return step < current    ? StepState::kDone
         : step == current ? StepState::kCurrent
                           : StepState::kPending;
}

Stepper::Stepper(Document& document, Navigator& navigator, Notifier& notifier)
    : document_(document), navigator_(navigator), notifier_(notifier) {
  player_.setInterval(kPlayIntervalMs);
  connect(&player_, &QTimer::timeout, this, [this] {
    // Playing ends at the last step, and pauses at a blocker.
    const int next = index_ + 1;
    if (next + 1 >= step_count() || BlockerFrom(next) == next) player_.stop();
    Show(next);
  });
}

void Stepper::FollowProposal() {
  player_.stop();
  if (std::exchange(change_, document_.shape_change()) != document_.shape_change()) index_ = 0;
  if (document_.view().steps != nullptr) Show(index_);
}

std::optional<int> Stepper::BlockerFrom(int step) const {
  for (int passed = 0; passed < step_count(); ++passed) {
    const int index = (step + passed) % step_count();
    if (change_->plan.steps[index].kind == PlanStep::Kind::kBlocked) return index;
  }
  return std::nullopt;
}

void Stepper::GoToStep(int step) {
  player_.stop();
  document_.ShowSteps(true);
  Show(step);
}

void Stepper::Show(int step) {
  if (step_count() > 0) {
    index_ = std::clamp(step, 0, step_count() - 1);
    const PlanStep& shown = change_->plan.steps[index_];
    navigator_.GoTo(change_->module().Find(shown.instruction),
                    FindCallers(change_->module(), shown.callers));
  }
  notifier_.Notify(Change::kStep);
}

void Stepper::SetPlaying(bool playing) {
  GoToStep(playing && index_ + 1 >= step_count() ? 0 : index_);
  if (playing && step_count() > 1) player_.start();
  notifier_.Notify(Change::kStep);
}

}  // namespace hloscope
