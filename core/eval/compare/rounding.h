#pragma once

// Where a module rounds, and how coarsely.

#include <vector>

#include "core/ir/module.h"

namespace hloscope::eval {

// The gap between 1 and the next number of the type. 0 for a type that is no float.
double EpsilonOf(ElementType type);

// The epsilon of the coarsest type that an instruction rounds to, or 0 if it is exact. What it
// calls counts only if that is applied to elements.
double RoundingOf(const HloInstruction& instruction);

// For each array of the result, depth first: the coarsest rounding that it has been through. A
// call or a loop has the coarsest of anything in it.
std::vector<double> RoundingOfOutputs(const HloModule& module);

}  // namespace hloscope::eval
