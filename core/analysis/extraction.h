#pragma once

#include <cstdint>
#include <memory>

#include <absl/functional/function_ref.h>

#include "core/ir/module.h"

namespace hloscope {

// The instructions at which a walk from `outputs` towards their operands stops, by id. It goes
// through whatever `is_inside`, through constants and their broadcasts, and `depth` steps further.
// It always stops at a parameter.
Instructions RegionInputs(InstructionSpan outputs, int64_t depth,
                          absl::FunctionRef<bool(const HloInstruction*)> is_inside);

// A module that computes `outputs` (as a tuple, if there are several) from `inputs`, which become
// its parameters. All are of one computation. It has copies of the computations that it calls.
std::unique_ptr<HloModule> ExtractRegion(InstructionSpan inputs, InstructionSpan outputs);

// A small module that reproduces one instruction, with `depth` levels of its operands.
std::unique_ptr<HloModule> ExtractInstruction(const HloInstruction* instruction, int64_t depth = 0);

}  // namespace hloscope
