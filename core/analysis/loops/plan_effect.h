#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/ir/while_shape/while_shape.h"

namespace hloscope {

// What a change of shape does to the estimates for one run of the module.
struct PlanEffect {
  struct Figure {
    double before = 0;
    double after = 0;
  };

  // As {"flops", "131 k → 262 k (×2)"}.
  std::vector<std::pair<std::string, std::string>> Describe() const;

  Figure flops;
  Figure bytes;        // Read and written.
  Figure state_bytes;  // Of the loop that was asked about; for any other instruction, of all loops.
};

// `after` is `before` with the plan applied.
PlanEffect EffectOf(const WhileShapePlan& plan, const HloModule& before, const HloModule& after);

}  // namespace hloscope
