#pragma once

#include "core/passes/peephole.h"

namespace hloscope::peephole {

// The families of algsimp's rules, each in its own file. Each ignores the opcodes of the others.
bool SimplifyArithmetic(Simplifier& s, Op op);
bool SimplifyLogic(Simplifier& s, Op op);
bool SimplifyConversion(Simplifier& s, Op op);
bool SimplifyReshaping(Simplifier& s, Op op);
bool SimplifySlicing(Simplifier& s, Op op);
bool SimplifyReduction(Simplifier& s, Op op);

// The two rules that merge a reshape with a reshape, and a transpose with a transpose.
bool MergeRearrangements(Simplifier& s, Op op);

}  // namespace hloscope::peephole
