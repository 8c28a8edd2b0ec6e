#pragma once

#include <cstdint>
#include <vector>

#include "core/diff/patterns/rule.h"
#include "core/diff/places.h"

namespace hloscope {

// For each place, the one that it follows from, or else itself. A place follows only if its rule
// allows it: from a loop or call around it whose signature changed, or else from a place that gives
// it a value of another shape or takes one from it.
std::vector<int32_t> FindCauses(const ModuleDiff& diff, const std::vector<Place>& places,
                                const std::vector<PlaceRule>& rules);

}  // namespace hloscope
