#pragma once

#include <vector>

#include "core/diff/places.h"

namespace hloscope {

// A rewrite that reaches around an instruction leaves a place on either side of it, and each reads
// as nonsense alone: negate(a) → a, then a → negate(a). Makes one place of the two and of what is
// between them: reduce(negate(a), 0) → negate(reduce(a, 0)).
void JoinHalves(const ModuleDiff& diff, std::vector<Place>& places);

}  // namespace hloscope
