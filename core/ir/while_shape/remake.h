#pragma once

// Making a value again, in a shape that it does not have. Private to this folder.

#include "core/ir/rewrite/edit.h"

namespace hloscope::while_shape {

// Whether `value` is a constant, a scalar conversion or a broadcast that could as well have that
// shape. `operand` is the shape that its operand has by now, if it has one.
bool CanRemake(const HloInstruction& value, const Shape& operand, const Shape& to);
// Changes `value` itself if it has one use, and otherwise a copy.
const HloInstruction* Remake(Edit& edit, const HloInstruction* value, const Shape& to);
// An array of the shape of `value` whose elements are all `number`: `value` itself, if it is a
// constant with one use.
const HloInstruction* Refill(Edit& edit, const HloInstruction* value, double number);

}  // namespace hloscope::while_shape
