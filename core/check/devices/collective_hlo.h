#pragma once

#include <cstdint>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/check/devices/collectives.h"
#include "core/ir/build/builder.h"

namespace hloscope {

// Writes a collective as plain HLO in a computation that holds the arrays of all devices.
// `operands` has each one by device, and so has the answer, whose arrays are of `shape`. `part`
// says which result of a tuple all-to-all is wanted.
absl::StatusOr<Instructions> WriteCollective(HloBuilder& b, const CollectiveMeaning& collective,
                                             absl::Span<const Instructions> operands, int64_t part,
                                             const Shape& shape, const HloComputation* reducer);

}  // namespace hloscope
