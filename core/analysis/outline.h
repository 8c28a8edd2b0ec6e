#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/analysis/cost.h"
#include "core/analysis/map/module_map.h"
#include "core/ir/module.h"

namespace hloscope {

struct OutlineNode {
  std::string label;
  std::string detail;
  // Where it is: a computation of the call tree, or a block of the map.
  const HloComputation* computation = nullptr;
  BlockId block{};
  int64_t instruction_count = 0;  // With those of its children.
  double flops = 0;               // In one run of the module, likewise.
  std::vector<OutlineNode> children;
};

// The entry, and under it what it calls. A shared computation stands under its first caller, and
// those that are only applied to elements, such as reducers, are left out.
OutlineNode CallTree(const HloModule& module, const CostAnalysis& costs);

// The blocks of the map. A small module whose blocks have no names gets only the root.
OutlineNode BlockTree(const ModuleMap& map);

}  // namespace hloscope
