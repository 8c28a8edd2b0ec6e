#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>

#include "core/base/cancellation.h"
#include "core/base/limits.h"
#include "core/ir/literal/literal.h"
#include "core/ir/module.h"

namespace hloscope {

struct EvalOptions {
  int64_t max_live_bytes = kDefaultMaxLiveBytes;
  int64_t max_loop_trips = kDefaultMaxLoopTrips;
  uint64_t seed = 0;  // Of `rng`.
  Cancellation cancellation;
};

// Runs the entry computation of a module that verifies, on one argument per parameter. What cannot
// be run is refused before any work, naming the instruction or the size.
absl::StatusOr<Literal> Evaluate(const HloModule& module, std::vector<Literal> arguments,
                                 const EvalOptions& options = {});

// Runs one instruction, and whatever it calls, on the given operand values.
absl::StatusOr<Literal> EvaluateInstruction(const HloInstruction& instruction,
                                            std::vector<Literal> operands,
                                            const EvalOptions& options = {});

}  // namespace hloscope
