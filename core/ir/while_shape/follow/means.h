#pragma once

// The divisors of means over dimensions that change. Private to this folder.

#include <vector>

#include "core/ir/while_shape/follow/size_solver.h"

namespace hloscope::while_shape {

// A sum that is divided by the number of its terms, or multiplied by the reciprocal, is a mean. So,
// in a backward pass, is such a quotient that is broadcast back to as many elements.
std::vector<ConstantChange> FindMeans(SizeSolver& solver);

// Whether a number of that type is 1 / `count` or its negative, as nearly as the type can say.
bool IsReciprocal(double value, double count, ElementType type);

}  // namespace hloscope::while_shape
