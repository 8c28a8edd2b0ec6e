#include "ui/document/stepper.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_join.h>

#include "core/analysis/call_path.h"
#include "core/base/status_macros.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr int kPlayIntervalMs = 900;

struct Planned {
  WhileShapePlan plan;
  StagePtr result;
};

}  // namespace

std::pair<QString, QString> Contrast(const Shape& a, const Shape& b) {
  const auto text = [only_layout = EqualIgnoringLayout(a, b)](const Shape& shape) {
    return Q(only_layout ? shape.ToString() : shape.ToStringWithoutLayout()).left(120);
  };
  return {text(a), text(b)};
}

Stepper::Stepper(Document& document, Navigator& navigator, Activity& activity)
    : document_(document), navigator_(navigator), activity_(activity) {
  activity.Watch(planning_, tr("Planning the change"));
  player_.setInterval(kPlayIntervalMs);
  connect(&player_, &QTimer::timeout, this, [this] {
    // Playing ends at the last step, and pauses at a blocker.
    const int next = index_ + 1;
    if (next + 1 >= step_count() || plan_->steps[next].kind == PlanStep::Kind::kBlocked)
      player_.stop();
    Show(next);
  });
  connect(&document, &Document::viewChanged, this, [this] {
    if (!IsShownIn(document_.view()) && !showing_diff()) return Stop();
    player_.stop();
    emit changed();
  });
}

void Stepper::Plan(const WhileShapeRequest& request, const ShapeTransformer& transformer) {
  document_.Discard();
  planning_.Start(
      [stage = document_.current(), request,
       &transformer](const Cancellation& cancellation) -> absl::StatusOr<Planned> {
        Planned planned;
        HLOSCOPE_ASSIGN_OR_RETURN(
            planned.plan, PlanWhileShape(*stage->module, request, transformer, cancellation));
        if (!planned.plan.blocked() && !planned.plan.steps.empty()) {
          HLOSCOPE_ASSIGN_OR_RETURN(planned.result, PreviewWhileShape(stage, planned.plan));
        }
        return planned;
      },
      [this, &transformer](absl::StatusOr<Planned> planned) {
        if (!planned.ok()) {
          Stop();
          return emit activity_.failed(Q(planned.status().message()));
        }
        stage_ = document_.current();
        plan_ = std::move(planned->plan);
        result_ = std::move(planned->result);
        transformer_ = &transformer;
        index_ = 0;
        emit planChanged();
        GoToStep(0);
      });
}

void Stepper::Stop() {
  planning_.Cancel();
  player_.stop();
  if (!std::exchange(plan_, std::nullopt)) return;
  stage_ = result_ = nullptr;
  emit planChanged();
  emit changed();
}

QString Stepper::title() const {
  const WhileShapeRequest& request = plan_->request;
  auto [was, is] = Contrast(plan_->old_shape, request.shape);
  // Room is short, so of a change of type only the types are given.
  if (plan_->old_shape.is_array() && plan_->old_shape != request.shape &&
      plan_->old_shape.WithElementType(request.shape.element_type()) == request.shape) {
    was = Q(Spelling(plan_->old_shape.element_type()));
    is = Q(Spelling(request.shape.element_type()));
  }
  const QString slot =
      request.index.empty() ? tr("State") : tr("Slot %1").arg(Q(absl::StrJoin(request.index, ",")));
  return tr("%1 of %2:  %3 → %4").arg(slot, Q(module().Find(request.loop)->Ref()), was, is);
}

std::optional<int> Stepper::BlockerFrom(int step) const {
  for (int passed = 0; passed < step_count(); ++passed) {
    const int index = (step + passed) % step_count();
    if (StateOf(index) == StepState::kBlocked) return index;
  }
  return std::nullopt;
}

StepState Stepper::StateOf(int step) const {
  if (plan_->steps[step].kind == PlanStep::Kind::kBlocked) return StepState::kBlocked;
  return step < index_    ? StepState::kDone
         : step == index_ ? StepState::kCurrent
                          : StepState::kPending;
}

void Stepper::GoToStep(int step) {
  player_.stop();
  ShowDiff(false);
  Show(step);
}

void Stepper::Show(int step) {
  if (step_count() > 0) {
    index_ = std::clamp(step, 0, step_count() - 1);
    navigator_.GoTo(module().Find(plan_->steps[index_].instruction),
                    FindCallers(module(), plan_->steps[index_].callers));
  }
  emit changed();
}

void Stepper::SetPlaying(bool playing) {
  GoToStep(playing && index_ + 1 >= step_count() ? 0 : index_);
  if (playing && step_count() > 1) player_.start();
  emit changed();
}

void Stepper::ShowDiff(bool diff) {
  if (diff == showing_diff() || result_ == nullptr) return;
  if (diff) return document_.ShowPreview(result_);
  document_.Discard();
  Show(index_);
}

decltype(Subject::pinned) Stepper::Pins() const {
  decltype(Subject::pinned) pins;
  for (const PlanStep& step : plan_->steps) {
    std::optional<Shape>& shape = pins[{step.instruction}];
    if (step.ReshapesItsInstruction()) shape = step.new_shape;
  }
  return pins;
}

decltype(Marks::steps) Stepper::StepMarks() const {
  decltype(Marks::steps) marks;
  for (int i = 0; i < step_count(); ++i) {
    const PlanStep& step = plan_->steps[i];
    StepMark& mark = marks[{step.instruction}];
    if (i > index_ && StateOf(i) != StepState::kBlocked) continue;
    if (mark.state != StepState::kBlocked) mark.state = StateOf(i);
    if (i > index_) continue;
    if (step.via) mark.via = step.via;
    if (step.ReshapesItsInstruction()) mark.new_shape = step.new_shape;
  }
  return marks;
}

}  // namespace hloscope
