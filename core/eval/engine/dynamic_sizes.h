#pragma once

// Bounded dynamic shapes. A value is stored to its bounds and carries its real sizes. Kernels know
// nothing of this: they are given their operands cut down, and their results are padded again.

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "core/eval/kernels/kernels.h"

namespace hloscope::eval {

Dims RealSizes(const Literal& array);
// Whether it is an array that is smaller than its bounds.
bool IsPadded(const Literal& value);
// The same elements under other real sizes, which must be within the bounds.
Literal WithRealSizes(Literal array, DimSpan sizes);
// The first `sizes` of each dimension, as a static array.
Literal Cropped(Literal array, DimSpan sizes);
// A static array inside larger bounds, with zeros around it.
Literal PaddedTo(const Literal& array, DimSpan bounds);

// Runs a kernel on operands of which some are padded.
absl::StatusOr<Literal> RunOnRealSizes(const Op& op, absl::FunctionRef<Literal(const Op&)> kernel);

// get-dimension-size, set-dimension-size, dynamic-reshape, PadToStatic and SliceToDynamic.
absl::StatusOr<Literal> RunSizeOp(const Op& op);

}  // namespace hloscope::eval
