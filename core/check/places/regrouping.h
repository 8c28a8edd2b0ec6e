#pragma once

#include "core/ir/module.h"

namespace hloscope::places {

// Whether the two sides of a place reduce the same elements of one parameter with the same op, and
// differ only in the blocks that they reduce first. One element of that may be made from billions,
// so it is shown from the windows instead.
bool OnlyRegroupsAReduction(const HloModule& before, const HloModule& after);

}  // namespace hloscope::places
