#pragma once

#include <memory>

#include "core/analysis/map/module_map.h"

namespace hloscope {

// The map of a module that no longer changes. It is made once for all who hold it at the same time,
// on any threads. `costs` are the module's, if the caller has them.
std::shared_ptr<const ModuleMap> SharedMap(std::shared_ptr<const HloModule> module,
                                           const CostAnalysis* costs = nullptr);

}  // namespace hloscope
