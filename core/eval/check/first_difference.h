#pragma once

#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/eval/evaluator.h"

namespace hloscope::eval {

// A module, and how to run it.
struct Contender {
  const HloModule& module;
  EvalOptions options;
};

// Runs both, and gives the first instruction of `after` whose first value is not that of its match
// in `before`. What differs only on a later trip of a loop is put down to the loop.
std::optional<InstructionId> FirstDifference(
    const Contender& before, const Contender& after, const std::vector<Literal>& arguments,
    absl::FunctionRef<const HloInstruction*(const HloInstruction*)> match_of);

}  // namespace hloscope::eval
