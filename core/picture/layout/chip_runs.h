#pragma once

#include <vector>

#include "core/picture/layout/section_layout.h"

namespace hloscope {

// Wide tuples and calls mostly pass on runs of another tuple's elements, or of parameters. Each
// such run of operand chips becomes one chip: "3–116: state[3–116]".
std::vector<Chip> MergeRuns(const Graph& graph, std::vector<Chip> chips);

// Of dozens of operand chips, keeps a few and has one count the rest. Those that a diff or a plan
// touches are kept first, and counted apart.
std::vector<Chip> MergeCrowd(const Graph& graph, std::vector<Chip> chips);

}  // namespace hloscope
