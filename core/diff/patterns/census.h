#pragma once

#include <string>
#include <vector>

#include "core/diff/places.h"

namespace hloscope {

// How much an op says about the change that it is part of: a dot most, a tuple least.
int Significance(Op op);

// Whether it only bundles values, takes them apart or receives them.
bool IsPlumbing(Op op);

// The entries of a place, sorted by what happened to them. Those of a reducer, a fusion or another
// computation that goes with its caller are left out, unless they moved or there are no others.
struct Census {
  Census(const ModuleDiff& diff, const Place& place);

  Instructions removed;  // With what an instruction was before it took another opcode,
  Instructions added;    // and after.
  std::vector<const InstructionDiff*> changed;
  std::vector<const InstructionDiff*> moved;
};

// "2 dot, reshape, …" or, without counts, "dot, reshape, …": the first few, the most significant
// first. Constants and plumbing are named only if there is nothing else.
std::string ListOps(const Instructions& ops, size_t limit, bool with_counts = false);

}  // namespace hloscope
