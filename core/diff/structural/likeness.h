#pragma once

#include "core/diff/structural/matchers.h"

namespace hloscope {

// The marks that a Likeness can reach.
inline constexpr int kConvincing =
    55;                                // The same operation, where its neighbours say it should be.
inline constexpr int kPlausible = 40;  // The same operation, with nothing against it.
inline constexpr int kPossible = 25;   // An edited operation in the right place. Below: no match.

// How strongly two instructions of matched computations look like the same one, given what is
// matched so far. Takes constant time.
int Likeness(const MatchContext& context, const HloInstruction* before,
             const HloInstruction* after);

}  // namespace hloscope
