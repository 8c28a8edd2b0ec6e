#pragma once

// XLA records what it knows of a loop in its backend config. These keep that true.

#include <cstdint>

#include <absl/types/span.h>

#include "core/ir/rewrite/edit.h"

namespace hloscope {

// `new_slots` has the new number of each old slot, or -1 if it is gone.
void RenumberSlotsInConfig(Edit& edit, const HloInstruction* loop,
                           absl::Span<const int64_t> new_slots);

// For a loop whose first trip has been taken out of it.
void CountOneTripLessInConfig(Edit& edit, const HloInstruction* loop, int64_t trips_left);

}  // namespace hloscope
