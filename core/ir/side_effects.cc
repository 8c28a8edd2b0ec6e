#include "core/ir/side_effects.h"

#include <absl/algorithm/container.h>

namespace hloscope {

bool SideEffects::In(const HloInstruction* instruction) {
  return instruction->HasOwnSideEffect() ||
         absl::c_any_of(instruction->callees(), [&](const auto* callee) { return In(callee); });
}

bool SideEffects::In(const HloComputation* computation) {
  const size_t index = ToIndex(computation->id());
  if (index >= computations_.size()) {
    computations_.resize(computation->parent()->computation_id_limit());
  }
  if (computations_[index] == Answer::kNotAsked) {
    computations_[index] = Answer::kNo;  // Ends a cycle of calls.
    if (absl::c_any_of(computation->instructions(), [&](const auto* each) { return In(each); })) {
      computations_[index] = Answer::kYes;
    }
  }
  return computations_[index] == Answer::kYes;
}

}  // namespace hloscope
