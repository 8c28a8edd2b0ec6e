#include "core/analysis/instruction_copier.h"

#include <utility>

namespace hloscope {

void InstructionCopier::Copy(Op original, const HloComputation* into) {
  InstructionSpec spec = original->Spec();
  for (Op& operand : spec.operands) operand = CopyOf(operand);
  for (const HloComputation*& callee : spec.callees) callee = Copy(callee);
  const Op copy = copies_[original] = target_.AddInstruction(into, std::move(spec));
  for (const Op predecessor : original->control_predecessors()) {
    if (copies_.contains(predecessor)) {
      target_.Mutable(copy).AddControlPredecessor(CopyOf(predecessor));
    }
  }
}

const HloComputation* InstructionCopier::Copy(const HloComputation* original) {
  if (const auto found = computations_.find(original); found != computations_.end()) {
    return found->second;
  }
  const HloComputation* copy = computations_[original] = target_.AddComputation(original->name());
  target_.SetExecutionThread(copy, original->execution_thread());
  for (const Op instruction : original->instructions()) Copy(instruction, copy);
  target_.SetRoot(CopyOf(original->root()));
  return copy;
}

}  // namespace hloscope
