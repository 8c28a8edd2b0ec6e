#pragma once

#include <cstdint>
#include <memory>

#include "core/ir/module.h"

namespace hloscope {

// A small module that reproduces one instruction, with `depth` levels of its operands. The rest
// become parameters. It has copies of the computations that it calls.
std::unique_ptr<HloModule> ExtractInstruction(const HloInstruction* instruction, int64_t depth = 0);

}  // namespace hloscope
