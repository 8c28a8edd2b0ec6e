#pragma once

// The subnormals that XLA's CPU back end takes for zero: those of f32, bf16, f64 and the complex
// types. The other floats are computed in f32, where theirs are normal numbers.

#include <cstdint>
#include <optional>

#include "core/ir/literal/literal.h"

namespace hloscope::eval {

// The position of the first element that has one.
std::optional<int64_t> FindSubnormal(const Literal& array);

// Makes each a zero of the same sign.
void FlushSubnormals(Literal& array);

}  // namespace hloscope::eval
