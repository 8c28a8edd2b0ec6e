#pragma once

#include <vector>

#include "core/analysis/scopes/op_names.h"
#include "core/ir/module.h"

namespace hloscope {

// `phases` is by instruction id, and holds what the op names tell. If some instruction of the
// computation is backward, this gives each of the others a phase by what it reads and feeds, but
// for parameters and a root tuple. If none is, it clears them all: `jvp` alone is no training step.
void CompletePhases(const HloComputation& computation, std::vector<Phase>& phases);

}  // namespace hloscope
