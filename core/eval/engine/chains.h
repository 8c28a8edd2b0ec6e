#pragma once

#include "core/eval/engine/plan.h"

namespace hloscope::eval {

// Merges each tree of elementwise steps into its last one, which then runs them all on a block of
// elements at a time. Broadcasts that only such steps read are not built either. Results are the
// same to the bit. It is for plans of static shapes, whose last uses are not marked yet.
void MergeElementwiseChains(Plan& plan);

}  // namespace hloscope::eval
