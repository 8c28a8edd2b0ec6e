#pragma once

// How each op on arrays passes dynamic dimensions from its operands to its result.

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/ir/flow/value_flow.h"

namespace hloscope {

// A dynamic dimension of an operand that decides the size of a dimension of the result.
struct DimensionFlow {
  int64_t operand = 0;
  int64_t from = 0;
  int64_t to = 0;           // Of every array in the result.
  bool is_resized = false;  // Otherwise the two sizes are the same.
};

// Whether DimensionFlows knows the op.
bool HasDimensionFlows(const HloInstruction& op);

// `op` must verify, and `operands` are its operands' shapes with `<=` on what is really dynamic.
// An error continues "pad %p ", and says which dimension cannot be followed.
absl::StatusOr<std::vector<DimensionFlow>> DimensionFlows(const HloInstruction& op,
                                                          absl::Span<const Shape> operands);

// Whether `size` is a constant that leaves a dimension of that bound no room for padding.
bool IsConstantBound(const HloInstruction& size, int64_t bound);

}  // namespace hloscope
