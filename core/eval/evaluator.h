#pragma once

#include <cstdint>
#include <functional>
#include <limits>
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
  // In estimated element operations, of which a core does about a billion a second.
  double max_work = std::numeric_limits<double>::infinity();
  // Gives an elided constant a value. Without it, such a constant is refused.
  std::function<absl::StatusOr<Literal>(const HloInstruction& constant)> stand_in;
  // Whose result and values are wanted, if the module runs on several: replica * num_partitions +
  // partition. All of them run, on the same arguments, and the limits are for all together.
  int64_t device = 0;
};

// Runs the entry computation of a module that verifies, on one argument per parameter. What cannot
// be run is refused before any work, naming the instruction or the size. Errors are Unimplemented
// for an op, ResourceExhausted for memory or work, and OutOfRange for the trips of a loop.
absl::StatusOr<Literal> Evaluate(const HloModule& module, std::vector<Literal> arguments,
                                 const EvalOptions& options = {});

// The refusal that Evaluate would give, or else the work of a run in which each loop makes one
// trip. Ask before making arguments, which may be too large themselves.
absl::StatusOr<double> EstimateWork(const HloModule& module, const EvalOptions& options = {});

// Runs one instruction, and whatever it calls, on the given operand values.
absl::StatusOr<Literal> EvaluateInstruction(const HloInstruction& instruction,
                                            std::vector<Literal> operands,
                                            const EvalOptions& options = {});

}  // namespace hloscope
