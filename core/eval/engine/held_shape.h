#pragma once

// A run holds two things otherwise than they are declared. A buffer is its array. The scratch space
// of a library call, often 32 MiB, is an array of no elements for as long as it is only passed on;
// anything that reads it gets zeros.

#include <absl/types/span.h>

#include "core/eval/engine/plan.h"

namespace hloscope::eval {

Shape WithoutBuffers(const Shape& shape);

// Whether it is what stands for scratch space.
bool IsLeftOut(const Shape& array);

// Sets `shape` and `fills_scratch`, once the callees are planned. `operands` may be empty, if their
// values come from elsewhere and are as declared.
void SetHeldShape(Step& step, absl::Span<const Step* const> operands);

}  // namespace hloscope::eval
