#pragma once

#include <vector>

#include "core/ir/shape/layout.h"

namespace hloscope {

// A run of a reshape's operand dimensions and a run of its result's, whose bounds have the same
// product.
struct ReshapeGroup {
  Dims from;
  Dims to;
};

// Cuts both shapes into the smallest groups, most major first. A dimension of size 1 that has no
// partner joins a neighbour.
std::vector<ReshapeGroup> ReshapeGroups(DimSpan from, DimSpan to);

}  // namespace hloscope
