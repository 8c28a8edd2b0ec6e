#pragma once

// The sentences of a plan that follows a dimension. Private to this folder.

#include <cstdint>
#include <string>

#include "core/ir/while_shape/follow/size_solver.h"

namespace hloscope::while_shape {

// Why change `number` follows from the one before it.
std::string ReasonFor(const SizeSolver& solver, int32_t number);
// Why `constant`, which is what the use reads, gets another value.
std::string ReasonFor(const SizeSolver& solver, const ConstantChange& change, Op constant);

}  // namespace hloscope::while_shape
