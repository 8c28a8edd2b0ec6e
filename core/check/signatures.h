#pragma once

// XLA's import gives each array of a tuple parameter a parameter of its own, and flattens the
// result.

#include <memory>

#include "core/ir/module.h"

namespace hloscope {

// Whether the two are the same, or `flat` is what flattening makes of `original`.
bool CanStandIn(const ProgramShape& flat, const ProgramShape& original);

// If `module` has flattened the tuples of `original`: a clone, keeping every id, that takes and
// gives them again. Otherwise the module itself.
std::shared_ptr<const HloModule> WithTuplesOf(const ProgramShape& original,
                                              std::shared_ptr<const HloModule> module);

}  // namespace hloscope
