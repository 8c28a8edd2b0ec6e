#pragma once

#include "core/ir/instruction.h"

namespace hloscope {

// The bytes that one run of an op reads and writes itself. A slice reads only what it takes, and
// an update in place touches only what it changes, also inside a fusion. The op must verify.
double BytesTouched(const HloInstruction& op);

}  // namespace hloscope
