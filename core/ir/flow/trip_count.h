#pragma once

#include <cstdint>
#include <optional>

#include "core/ir/flow/value_tracer.h"
#include "core/ir/module.h"

namespace hloscope {

// A comparison of a counter with a constant, which must hold for a loop to go on.
struct CounterTest {
  CalledValue compare;
  int64_t limit = 0;  // The operand that is the constant.
  ShapeIndex slot;    // Of the counter.
  int64_t trips = 0;  // After which it first fails.
};

struct LoopTests {
  std::optional<CounterTest> first_to_fail;
  bool has_others = false;  // Something else may end the loop sooner.
};

// Takes the condition of a well-formed loop apart at `and`, and at `or` under `not`.
LoopTests FindLoopTests(const CalledValue& loop, ValueTracer& tracer);

// How often the body runs, from its counters alone (or 0, if the condition is the constant false).
// It is exact, with integers that wrap and floats that round; a loop that never ends, or may not,
// has none. It looks through tuples, copies, calls and fusions, and takes any instruction, valid or
// not.
std::optional<int64_t> DeriveTripCount(const HloInstruction& loop);
// For many loops of a module that does not change: with one tracer, they take linear time together.
std::optional<int64_t> DeriveTripCount(const HloInstruction& loop, ValueTracer& tracer);

// DeriveTripCount, or failing that the loop's own known_trip_count.
std::optional<int64_t> TripCount(const HloInstruction& loop, ValueTracer& tracer);
// The most trips that its counters allow a loop, though something else may end it sooner.
std::optional<int64_t> MaxTripCount(const HloInstruction& loop, ValueTracer& tracer);

}  // namespace hloscope
