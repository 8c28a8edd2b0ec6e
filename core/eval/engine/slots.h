#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "core/eval/engine/plan.h"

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
        operands.push_back(*values_[source]);
      }
    }
  }

  void Store(size_t slot, Literal&& value) {
    const Step& step = plan_->steps[slot];
    for (const auto [reader, index] : step.readers) values_[reader] = value.elements()[index];
    if (step.is_used) values_[slot] = std::move(value);
  }

  Literal TakeResult() { return *std::move(values_[plan_->root]); }

 private:
  const Plan* plan_;
  std::vector<std::optional<Literal>> values_;
};

}  // namespace hloscope::eval
