#pragma once

#include <cstdint>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/ir/while_shape/while_shape.h"

namespace hloscope {

// What some steps of a plan have made of one instruction.
struct InstructionProgress {
  Shape shape;
  Op result = nullptr;       // As it is in the changed module, once it has no steps to come.
  Instructions added;        // Of that module: the adapters and remade values that it now takes.
  Instructions added_after;  // Likewise, for a root: those that take it.
  // The operands of itself and of those, if there are any. What is not new has its old id.
  absl::flat_hash_map<InstructionId, std::vector<InstructionId>> operands;
};
using PlanProgress = absl::flat_hash_map<InstructionId, InstructionProgress>;

// A plan that was carried out.
struct AppliedPlan {
  const HloModule* module = nullptr;  // Null if it was blocked.
  const Rewrite* rewrite = nullptr;
};

// For the instructions that the first `step_count` steps touch in `computation`, as `callers` lead
// to it from the entry.
PlanProgress ProgressOf(const WhileShapePlan& plan, int32_t step_count,
                        const HloComputation& computation, const Instructions& callers,
                        AppliedPlan applied);

}  // namespace hloscope
