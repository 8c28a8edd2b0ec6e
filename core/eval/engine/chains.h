#pragma once

#include "core/eval/engine/plan.h"

namespace hloscope::eval {

// Merges elementwise steps into the one step that their values all lead to, which then runs them
// on a block of elements at a time. That one is elementwise too, or a pairwise reduce. Broadcasts
// that only such steps read are not built either. Results are the same to the bit. It is for plans
// of static shapes, whose last uses are not marked yet.
void MergeElementwiseChains(Plan& plan);

}  // namespace hloscope::eval
