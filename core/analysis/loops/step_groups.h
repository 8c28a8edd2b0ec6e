#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/ir/while_shape/while_shape.h"

namespace hloscope {

// Steps of a plan that are in one computation and scope, by their numbers in it.
struct StepGroup {
  std::string title;  // "main · forward/block_2"
  std::vector<int32_t> steps;
  // Those that do more than hand the change on: blockers, adapters, choices, the entry's layout.
  std::vector<int32_t> decisions;
};

// In the order of their first steps. None for a plan that is short enough to read as it is. A call
// counts as part of the loop body, branch or entry that it is made from, and scopes are as deep as
// keeps the groups few.
std::vector<StepGroup> GroupSteps(const WhileShapePlan& plan, const HloModule& module);

}  // namespace hloscope
