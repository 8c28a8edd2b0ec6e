#include "core/analysis/loops/trip_count.h"

#include <limits>

#include <absl/numeric/int128.h>

#include "core/ir/flow/value_tracer.h"
#include "core/ir/known_trip_count.h"

namespace hloscope {
namespace {

using Wide = absl::uint128;
using enum ComparisonDirection;

// An integer scalar of a loop's state that the body steps by a constant, and whose comparison with
// a constant is the whole condition. Values are as Literal::GetInteger gives them.
struct LoopCounter {
  ElementType type = ElementType::kS32;
  std::optional<int64_t> start;  // If the first value is a constant.
  int64_t step = 0;              // Negative if it counts down.
  // The loop goes on while `counter direction limit`.
  ComparisonDirection direction = ComparisonDirection::kLt;
  std::optional<int64_t> limit;  // If it is a constant, or a slot that keeps a constant value.
};

// The direction that means the same with the operands swapped.
ComparisonDirection Mirrored(ComparisonDirection direction) {
  constexpr ComparisonDirection kMirrors[] = {kEq, kNe, kGt, kGe, kLt, kLe};
  return kMirrors[static_cast<size_t>(direction)];
}

// The least k for which k * step % modulus is in [low, high]. If no multiple of the step is in that
// range as it stands, the number of times to go round is the same problem modulo the step, so this
// ends as quickly as Euclid's algorithm.
std::optional<Wide> FirstMultipleIn(Wide step, Wide modulus, Wide low, Wide high) {
  if (low == 0) return 0;
  if (step == 0) return std::nullopt;
  if (const Wide k = (low + step - 1) / step; k * step <= high) return k;
  const std::optional<Wide> laps =
      FirstMultipleIn(modulus % step, step, step - high % step, step - low % step);
  if (!laps) return std::nullopt;
  return (low + modulus * *laps + step - 1) / step;
}

std::optional<Wide> CountTrips(const LoopCounter& counter) {
  // Signed values are shifted up by half the range, which puts them in unsigned order.
  const Wide modulus = Wide(1) << BitWidth(counter.type);
  const Wide shift = IsSignedInteger(counter.type) ? modulus / 2 : 0;
  const Wide start = (static_cast<uint64_t>(*counter.start) + shift) % modulus;
  const Wide limit = (static_cast<uint64_t>(*counter.limit) + shift) % modulus;
  const Wide step = static_cast<uint64_t>(counter.step) % modulus;

  // The values that end the loop: `count` of them from `first`, going round if need be.
  struct Range {
    Wide first;
    Wide count;
  };
  const Range by_direction[] = {{limit + 1, modulus - 1}, {limit, 1},
                                {limit, modulus - limit}, {limit + 1, modulus - limit - 1},
                                {0, limit + 1},           {0, limit}};
  const auto [first, count] = by_direction[static_cast<size_t>(counter.direction)];
  if (count == 0) return std::nullopt;
  const Wide distance = (first + modulus - start) % modulus;
  if (distance + count > modulus) return 0;  // The start is among them.
  return FirstMultipleIn(step, modulus, distance, distance + count - 1);
}

std::optional<LoopCounter> FindLoopCounter(const HloInstruction& loop, ValueTracer& tracer) {
  const HloComputation& condition = *loop.while_condition();
  const CalledValue test = tracer.Origin({{condition.root()}, {&loop}});
  if (test.part.instruction->opcode() != Opcode::kCompare) return std::nullopt;
  const ComparisonDirection direction =
      test.part.instruction->attributes<CompareAttributes>().direction;
  for (const int64_t side : {0, 1}) {
    const ValuePart tested = tracer.Origin(test.Operand(side)).part;
    if (tested.instruction != condition.parameter(0)) continue;
    const std::optional<int64_t> step = tracer.StepOf(loop, tested.index);
    if (!step) continue;
    return LoopCounter{.type = loop.shape().Subshape(tested.index).element_type(),
                       .start = tracer.ConstantOf({{loop.operand(0), tested.index}}),
                       .step = *step,
                       .direction = side == 0 ? direction : Mirrored(direction),
                       .limit = tracer.ConstantOf(test.Operand(1 - side))};
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> DeriveTripCount(const HloInstruction& loop, ValueTracer& tracer) {
  if (!IsWellFormedLoop(loop)) return std::nullopt;
  if (tracer.ConstantOf({{loop.while_condition()->root()}, {&loop}}) == 0) return 0;
  const std::optional<LoopCounter> counter = FindLoopCounter(loop, tracer);
  if (!counter || !counter->start || !counter->limit) return std::nullopt;
  const std::optional<Wide> trips = CountTrips(*counter);
  if (!trips || *trips > std::numeric_limits<int64_t>::max()) return std::nullopt;
  return static_cast<int64_t>(*trips);
}

std::optional<int64_t> DeriveTripCount(const HloInstruction& loop) {
  ValueTracer tracer;
  return DeriveTripCount(loop, tracer);
}

std::optional<int64_t> TripCount(const HloInstruction& loop, ValueTracer& tracer) {
  if (loop.opcode() != Opcode::kWhile) return std::nullopt;
  const std::optional<int64_t> derived = DeriveTripCount(loop, tracer);
  return derived ? derived : KnownTripCount(loop.annotations().backend_config);
}

}  // namespace hloscope
