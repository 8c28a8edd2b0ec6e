#pragma once

// The two ways to get a value in a shape that it does not have: put an adapter behind it, or make
// it again. Private to this folder.

#include <cstdint>
#include <optional>
#include <string>

#include "core/ir/rewrite/edit.h"

namespace hloscope::while_shape {

// A loop's first value may be padded or cut. Any other must keep its elements.
enum class Resizing : uint8_t { kForbidden, kAllowed };

// The ops that it takes, as "a convert and a copy"; nothing if there is no such adapter.
std::optional<std::string> DescribeAdapter(const Shape& from, const Shape& to, Resizing resizing);
// There must be such an adapter. A tuple is taken apart and put together again.
const HloInstruction* BuildAdapter(HloBuilder& builder, const HloInstruction* value,
                                   const Shape& to);

// Whether `value` is a constant, a scalar conversion or a broadcast that could as well have that
// shape. `operand` is the shape that its operand has by now, if it has one.
bool CanRemake(const HloInstruction& value, const Shape& operand, const Shape& to);
// Changes `value` itself if it has one use, and otherwise a copy.
const HloInstruction* Remake(Edit& edit, const HloInstruction* value, const Shape& to);

}  // namespace hloscope::while_shape
