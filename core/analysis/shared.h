#pragma once

// Analyses of a module that no longer changes. Each is made once for all who hold it at the same
// time, on any threads, and keeps its module alive.

#include <memory>

#include "core/analysis/cost.h"
#include "core/analysis/map/module_map.h"

namespace hloscope {

std::shared_ptr<const CostAnalysis> SharedCosts(const std::shared_ptr<const HloModule>& module);
std::shared_ptr<const ModuleMap> SharedMap(const std::shared_ptr<const HloModule>& module);

}  // namespace hloscope
