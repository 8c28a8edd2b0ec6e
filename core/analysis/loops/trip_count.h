#pragma once

#include <cstdint>
#include <optional>

#include "core/ir/flow/value_tracer.h"
#include "core/ir/module.h"

namespace hloscope {

// How often the body runs, from the counter alone (or 0, if the condition is the constant false).
// It is exact, with integers that wrap; a loop that never ends, or may not, has none. It looks
// through tuples, copies, calls and fusions, and takes any instruction, valid or not.
std::optional<int64_t> DeriveTripCount(const HloInstruction& loop);
// For many loops of a module that does not change: with one tracer, they take linear time together.
std::optional<int64_t> DeriveTripCount(const HloInstruction& loop, ValueTracer& tracer);

// DeriveTripCount, or failing that the loop's own known_trip_count.
std::optional<int64_t> TripCount(const HloInstruction& loop, ValueTracer& tracer);

}  // namespace hloscope
