#pragma once

#include <vector>

#include "core/diff/patterns.h"

namespace hloscope {

// Fills in the totals, and the effect of each of the places. What an unchanged instruction costs
// more or less, since its fusion or its loop changed, goes to the place that changed those.
//
// Gives for each place the flops of the instructions that it changed, whether or not those differ.
std::vector<double> AddEffects(const ModuleDiff& diff, const DiffReports& reports,
                               DiffPatterns& patterns);

}  // namespace hloscope
