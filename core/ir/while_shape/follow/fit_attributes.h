#pragma once

// Private to this folder.

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/ir/flow/dimension_relations.h"
#include "core/ir/inference/shape_inference.h"

namespace hloscope::while_shape {

// Makes the attributes of `resized`, which is `op` with its new shapes, suit those. A piece of a
// split starts where `split_start` says. Gives whether padding had to make up a difference.
using SplitStart = absl::FunctionRef<std::optional<int64_t>(int32_t dimension)>;
bool FitAttributes(const HloInstruction& op, const std::vector<DimensionRelation>& relations,
                   SplitStart split_start, OpShapes& resized);

}  // namespace hloscope::while_shape
