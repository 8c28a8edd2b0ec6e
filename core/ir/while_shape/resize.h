#pragma once

// Changing one dimension, and everything that is tied to it. See docs/while-shapes.md.

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>

#include "core/base/cancellation.h"
#include "core/ir/module.h"
#include "core/ir/while_shape/while_shape.h"

namespace hloscope {

// A dimension of the array at `index` in what an instruction gives.
struct DimensionId {
  bool operator==(const DimensionId&) const = default;

  InstructionId instruction{};
  ShapeIndex index;
  int64_t dimension = 0;
};

struct ResizeRequest {
  DimensionId target;
  int64_t size = 0;
  bool adapt = false;  // Whether a table of constants may be cut, or padded with zeros.
  // The calls that lead to the instruction, if several do. Otherwise the first in the text is
  // taken.
  std::vector<InstructionId> callers;
};

// As PlanWhileShape with FollowTransformer, but from any instruction, which the plan's request has
// as its `loop`. ApplyWhileShapePlan carries it out.
absl::StatusOr<WhileShapePlan> PlanResize(const HloModule& module, const ResizeRequest& request,
                                          const Cancellation& cancellation = {});

struct TiedDimension {
  DimensionId id;
  // Whether it has the same size. Otherwise it depends on it, as a reshape's that merges it does.
  bool is_equal = true;
};

// The dimensions that would change with `target`, each once and itself first, as far as any
// blocker.
absl::StatusOr<std::vector<TiedDimension>> TiedDimensions(
    const HloModule& module, const DimensionId& target,
    const std::vector<InstructionId>& callers = {}, const Cancellation& cancellation = {});

}  // namespace hloscope
