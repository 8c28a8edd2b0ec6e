#pragma once

#include <cstdint>
#include <optional>

#include "core/ir/module.h"

namespace hloscope {

// An integer scalar of a loop's state that the body steps by a constant, and whose comparison with
// a constant is the whole condition. Values are as Literal::GetInteger gives them.
struct LoopCounter {
  ShapeIndex slot;
  ElementType type = ElementType::kS32;
  std::optional<int64_t> start;  // If the first value is a constant.
  int64_t step = 0;              // Negative if it counts down.
  // The loop goes on while `counter direction limit`.
  ComparisonDirection direction = ComparisonDirection::kLt;
  std::optional<int64_t> limit;  // If it is a constant, or a slot that keeps a constant value.
};

// All three look through tuples, copies, calls and fusions, and take any instruction, valid or not.
std::optional<LoopCounter> FindLoopCounter(const HloInstruction& loop);

// How often the body runs, from the counter alone (or 0, if the condition is the constant false).
// It is exact, with integers that wrap; a loop that never ends, or may not, has none.
std::optional<int64_t> DeriveTripCount(const HloInstruction& loop);

// DeriveTripCount, or failing that the loop's own known_trip_count.
std::optional<int64_t> TripCount(const HloInstruction& loop);

}  // namespace hloscope
