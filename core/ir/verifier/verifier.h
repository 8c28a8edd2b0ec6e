#pragma once

#include <vector>

#include "core/base/diagnostic.h"
#include "core/ir/module.h"

namespace hloscope {

// Lists every problem of the module, in text order, each with its instruction and place. Layouts
// are checked for being well formed, but shapes are compared without them. An unknown opcode or
// attribute is an error: nothing can be said about what it means.
std::vector<Diagnostic> Verify(const HloModule& module);

}  // namespace hloscope
