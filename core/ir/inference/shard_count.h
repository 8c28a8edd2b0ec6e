#pragma once

#include <cstdint>
#include <optional>

#include "core/ir/inference/shape_inference.h"

namespace hloscope {

// How many parts an all-gather joins, or a reduce-scatter cuts, if its shapes tell.
std::optional<int64_t> ShardCountOf(const OpShapes& op);

}  // namespace hloscope
