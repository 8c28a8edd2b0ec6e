#pragma once

#include <optional>
#include <utility>

#include "core/base/recycler.h"
#include "core/eval/engine/plan.h"
#include "core/eval/kernels/tuples.h"

namespace hloscope::eval {

// The values of one run of a plan.
class Slots {
 public:
  explicit Slots(const Plan& plan) : plan_(&plan), values_(plan.steps.size()) {}

  const Plan& plan() const { return *plan_; }

  // Appends them. That of a parameter is its argument.
  void TakeOperands(const Step& step, absl::Span<Literal> arguments, Operands& operands) {
    if (step.instruction->opcode() == Opcode::kParameter) {
      operands.push_back(std::move(arguments[step.instruction->parameter_number()]));
    }
    for (const auto [source, is_last_use] : step.operands) {
      if (is_last_use) {
        operands.push_back(*std::move(values_[source]));
      } else {
        operands.push_back(Share(*values_[source]));
      }
    }
  }

  // Does a step that only names a value which is there already, and has the step's shape. Says
  // whether it was one.
  bool PassOn(size_t slot, absl::Span<Literal> arguments) {
    const Step& step = plan_->steps[slot];
    const HloInstruction& instruction = *step.instruction;
    const auto fits = [&](const Literal& value) {
      return value.shape().hash() == step.shape.hash();
    };
    switch (instruction.opcode()) {
      case Opcode::kParameter:
        if (!fits(arguments[instruction.parameter_number()])) return false;
        Store(slot, Literal(std::move(arguments[instruction.parameter_number()])));
        return true;
      case Opcode::kConstant:
        if (instruction.literal() == nullptr || !fits(*instruction.literal())) return false;
        Store(slot, Share(*instruction.literal()));
        return true;
      case Opcode::kGetTupleElement:
        if (!fits(*values_[slot])) return false;
        if (!step.is_used || !step.readers.empty()) Store(slot, Literal(*std::move(values_[slot])));
        return true;
      default:
        return false;
    }
  }

  void Store(size_t slot, Literal&& value) {
    const Step& step = plan_->steps[slot];
    for (const auto [reader, index] : step.readers)
      values_[reader] = Share(value.elements()[index]);
    if (step.is_used) {
      values_[slot] = std::move(value);
    } else {
      Discard(std::move(value));
    }
  }

  Literal TakeResult() { return *std::move(values_[plan_->root]); }

 private:
  const Plan* plan_;
  RecycledVector<std::optional<Literal>> values_;
};

}  // namespace hloscope::eval
