#pragma once

#include <functional>

#include "core/diff/module_diff.h"
#include "core/eval/verdict.h"

namespace hloscope {

// Checks two modules that verify where they differ, and runs neither whole: so their size does not
// matter, nor does what cannot be run elsewhere in them. docs/checking.md has the rules.
// `same_constant` is as for ComputeTheSame. Inputs that were given are not used.
Verdict CheckByPlaces(const ModuleDiff& diff, const CheckOptions& options = {},
                      const std::function<Op(Op)>& same_constant = nullptr);

}  // namespace hloscope
