#pragma once

// Wide arithmetic: every float as f64, and every complex number as c128. In it, rounding is too
// small to hide a wrong op, whatever types a module is written in.

#include <memory>

#include "core/ir/module.h"

namespace hloscope::eval {

// A clone that keeps every id. Constants have the values that they have in their own types. An op
// that reads or makes the bits of a float still does so in the written type, between conversions.
std::unique_ptr<HloModule> Widened(const HloModule& module);

// Whether it rounds a float to a written type even in a wide run.
bool RoundsWhenWide(const HloInstruction& instruction);

// Gives each array of `value` the type that it has in `shape`.
Literal ConvertedTo(Literal value, const Shape& shape);

}  // namespace hloscope::eval
