#include "core/ir/computation.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "core/ir/module.h"
#include "core/ir/post_order.h"

namespace hloscope {

Instructions HloComputation::PostOrder() const {
  return StablePostOrder(instructions_, [](const HloInstruction* instruction) {
    Instructions needed(instruction->operands().begin(), instruction->operands().end());
    absl::c_copy(instruction->control_predecessors(), std::back_inserter(needed));
    return needed;
  });
}

const HloInstruction* HloComputation::FindInstruction(absl::string_view name) const {
  const auto found =
      absl::c_find_if(instructions_, [&](auto* each) { return each->name() == name; });
  return found == instructions_.end() ? nullptr : *found;
}

ProgramShape HloComputation::Signature() const {
  ProgramShape signature{.result = root_ != nullptr ? root_->shape() : Shape()};
  signature.parameters.reserve(parameters_.size());
  for (const HloInstruction* parameter : parameters_) {
    signature.parameters.push_back(parameter->shape());
  }
  return signature;
}

bool HloComputation::is_entry() const { return parent_->entry() == this; }

bool HloComputation::IsFusionBody() const {
  return !callers_.empty() && callers_.front()->opcode() == Opcode::kFusion;
}

void HloComputation::AddParameter(const HloInstruction* parameter) {
  const auto after = std::ranges::upper_bound(parameters_, parameter->parameter_number(), {},
                                              &HloInstruction::parameter_number);
  parameters_.insert(after, parameter);
}

}  // namespace hloscope
