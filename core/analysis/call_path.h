#pragma once

#include <string>

#include "core/ir/module.h"

namespace hloscope {

// Callers that lead from the entry down to `computation`, outermost first. Where there is a choice
// it takes the first caller. For a computation that the entry never calls, it starts as high as it
// can.
Instructions PathTo(const HloComputation* computation);

// The callers with those ids.
Instructions FindCallers(const HloModule& module, absl::Span<const InstructionId> callers);

// What `callee` is to `caller`: "body", "condition", "true branch", "branch 2", or else its name.
std::string CalleeRole(const HloInstruction* caller, const HloComputation* callee);

// The computation that one most wants to see of those that it calls: a loop's body. Null if none.
const HloComputation* MainCallee(const HloInstruction* caller);

}  // namespace hloscope
