#pragma once

// Collectives by their meaning, for comparing modules without running them.

#include <memory>

#include "core/ir/module.h"

namespace hloscope {

// A clone, keeping every other id, in which collectives that mean the same are written alike: each
// is synchronous, has one array and one channel, and lists its devices by number, in order. It is
// only for comparing, since no channel counts devices so. Null if the module, which verifies, has
// none.
std::unique_ptr<HloModule> WithPlainCollectives(const HloModule& module);

// For two ops with equal attributes. A send, a recv and the boundary of a manual region say
// elsewhere which devices they involve.
bool InvolveSameDevices(const HloInstruction& a, const HloInstruction& b);

}  // namespace hloscope
