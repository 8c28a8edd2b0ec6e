#pragma once

#include "core/ir/instruction.h"

namespace hloscope {

// What one run of an op does itself, from shapes alone. Doubles, since products of sizes outgrow
// any integer.
struct OpWork {
  // How often it runs its callee, if it has one. Otherwise its operations on elements, of which a
  // multiply-add is two.
  double operations = 0;
  double bytes = 0;  // Read and written.
};

// The instruction must verify. Calls, loops and conditionals are for the caller to add up.
OpWork WorkOf(const HloInstruction& instruction);
// What those operations come to in compiled code, by XLA's conventions: padding, the holes of a
// dilation and initial values are free, and a sort is n log n whatever its comparator.
double FlopsOf(const HloInstruction& op, double operations, double flops_each);

// Of an array, or of the first array of a tuple.
double ElementsOf(const Shape& shape);
// For the row of the custom call, which does what the op does.
double TopKOperations(const HloInstruction& call);

}  // namespace hloscope
