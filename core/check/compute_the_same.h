#pragma once

#include <functional>

#include "core/ir/module.h"

namespace hloscope {

// Whether two modules that verify apply the same ops to the same values, and so give the same
// results and side effects on every input. It runs nothing, and takes time in step with their size.
//
// It sees through calls, fusions, tuples, copies, dead and repeated code, and what a loop carries
// unchanged. False says only that there is something to check.
//
// Nobody knows what an elided constant holds, so it equals another only if `same_constant`, given
// one of `after`, names that one of `before`.
bool ComputeTheSame(const HloModule& before, const HloModule& after,
                    const std::function<Op(Op)>& same_constant = nullptr);

}  // namespace hloscope
