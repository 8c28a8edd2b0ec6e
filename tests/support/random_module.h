#pragma once

#include <cstdint>
#include <memory>

#include "core/ir/module.h"

namespace hloscope {

// A small module that verifies and can be evaluated, the same for the same seed. It mixes types,
// data movement, reductions, calls, loops, conditionals and fusions, in the patterns that passes
// look for and in near misses of them. It repeats subexpressions and shares computations. By seed
// it has no layouts, mixed layouts, or a schedule.
std::unique_ptr<HloModule> RandomModule(uint32_t seed);

}  // namespace hloscope
