#pragma once

// The padder moves through a computation one instruction at a time. Behind it, everything is
// static. At its frontier, each dynamic array is a static one under a set-dimension-size for each
// dynamic dimension, so that the instructions ahead of it still see what they always saw.

#include <cstdint>

#include <absl/functional/function_ref.h>

#include "core/ir/rewrite/edit.h"

namespace hloscope::padder {

// A dynamic array as a static one, with the valid data at the front, and its real sizes.
struct Padded {
  // A constant, if the dimension is static.
  Op SizeOrBound(HloBuilder& b, int64_t dimension) const;

  Op data = nullptr;
  Instructions sizes;  // One s32[] per dimension; null where that is static.
};

// Whether it is an array, behind the frontier, that came from outside with its sizes in it: an
// entry parameter, the result of a custom-call.
bool IsForeign(Op value);

// Of an array at the frontier, as in Padded.
Instructions SizesAtFrontier(Op value);
// Takes apart an array that is not ahead of the frontier. A foreign one goes through PadToStatic.
Padded Unwrap(HloBuilder& b, Op value);
// Puts it together again at the frontier.
Op Wrap(HloBuilder& b, const Padded& padded, absl::string_view name);

// `value` with each array replaced that `marks`, a shape like its own, has as dynamic.
using LeafChange = absl::FunctionRef<Op(Op array, const Shape& marks)>;
Op MapDynamicLeaves(HloBuilder& b, Op value, const Shape& marks, LeafChange change);

// Gives `op` the static shape `shape`, and its users the value that they had, whose dynamic
// dimensions are those of `marks`. `size_of` is asked for the size of each, by its position among
// them all and by its dimension. If `shape` is a tuple where `marks` is not, the array is first.
using SizeOf = absl::FunctionRef<Op(HloBuilder&, int64_t position, int64_t dimension)>;
void MoveFrontierPast(Edit& edit, Op op, const Shape& shape, const Shape& marks, SizeOf size_of);

// How many dynamic dimensions there are in all its arrays.
int64_t DynamicDimensionCount(const Shape& marks);

// Arithmetic on s32 scalars and arrays. A number or a scalar is broadcast to fit.
Op Compute(HloBuilder& b, Opcode opcode, Op lhs, Op rhs);
Op Compute(HloBuilder& b, Opcode opcode, Op lhs, int64_t rhs);  // Leaves out +0, *1 and /1.
// The lesser of two sizes, either of which may be null.
Op Smaller(HloBuilder& b, Op lhs, Op rhs);

// pred, like `padded.data`: which elements are valid along all of `dimensions`. Null if all are.
Op ValidElements(HloBuilder& b, const Padded& padded, DimSpan dimensions);
// The data, with the scalar `fill` in the padding of `dimensions`.
Op Mask(HloBuilder& b, const Padded& padded, DimSpan dimensions, Op fill);

}  // namespace hloscope::padder
