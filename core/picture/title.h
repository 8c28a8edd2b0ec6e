#pragma once

#include <string>

#include <absl/types/span.h>

#include "core/analysis/map/module_map.h"
#include "core/picture/graph.h"

namespace hloscope {

// What to call a run of boxes: the block of the map that half of them share, and the blocks within
// that in which it begins and ends: "forward/layer 3 to 7". Without a map, or blocks, its
// first and last names. It looks at only a sample.
std::string TitleOf(const Graph& graph, const ModuleMap* map, absl::Span<const int32_t> vertices);

}  // namespace hloscope
