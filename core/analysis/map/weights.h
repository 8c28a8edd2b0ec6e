#pragma once

// What the weights that instructions read say about them.

#include <string>

#include "core/analysis/map/op_roles.h"

namespace hloscope {

// The end of the longest beginning that most of their names share: "encoder" for
// params.encoder.query.kernel and params.encoder.key.kernel. Empty if they share none.
std::string NameByWeights(InstructionSpan ops, const OpRoles& roles);

// Whether most of the loop's weights are stacks with a slice for each trip, as those of layers are.
bool ScansOverWeights(Op loop, const OpRoles& roles);

}  // namespace hloscope
