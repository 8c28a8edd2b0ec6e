#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>

#include "core/eval/pull/sources.h"
#include "core/ir/module.h"

namespace hloscope::eval {

// A computation of a module that verifies, as a list of arrays without calls, fusions and
// tuples between them. Operands come before their users.
struct FlatModule {
  struct Node {
    const HloInstruction* instruction = nullptr;
    ShapeIndex index;  // Into the instruction's shape.
    Shape shape;
    Dependence dependence = Dependence::kNone;
    // It is its one operand, in another float type that `instruction` declares.
    bool only_converts = false;
    std::vector<int32_t> operands;  // The leaves of the instruction's operands.
  };

  // Fails if calls multiply to millions of instructions.
  static absl::StatusOr<FlatModule> Of(const HloComputation& computation);
  static absl::StatusOr<FlatModule> Of(const HloModule& module) { return Of(*module.entry()); }

  std::vector<Node> nodes;
  std::vector<int32_t> outputs;  // The arrays of the result, depth first.
};

}  // namespace hloscope::eval
