#include "core/ir/flow/trip_count.h"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include <absl/numeric/int128.h>

#include "core/ir/flow/value_tracer.h"
#include "core/ir/known_trip_count.h"

namespace hloscope {
namespace {

using Wide = absl::uint128;
using enum ComparisonDirection;

// A scalar of a loop's state that the body steps by a constant, and that the condition compares
// with one. Integers are as Literal::GetInteger gives them.
template <typename Number>
struct LoopCounter {
  ElementType type = ElementType::kS32;
  Number start = 0;
  Number step = 0;  // Negative if it counts down.
  // The loop goes on while `counter direction limit`.
  ComparisonDirection direction = ComparisonDirection::kLt;
  Number limit = 0;
};

// The direction that means the same with the operands swapped.
ComparisonDirection Mirrored(ComparisonDirection direction) {
  constexpr ComparisonDirection kMirrors[] = {kEq, kNe, kGt, kGe, kLt, kLe};
  return kMirrors[static_cast<size_t>(direction)];
}

ComparisonDirection Opposite(ComparisonDirection direction) {
  constexpr ComparisonDirection kOpposites[] = {kNe, kEq, kGe, kGt, kLe, kLt};
  return kOpposites[static_cast<size_t>(direction)];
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

std::optional<Wide> CountTrips(const LoopCounter<int64_t>& counter) {
  // Signed values are shifted up by half the range, which puts them in unsigned order.
  const Wide modulus = Wide(1) << BitWidth(counter.type);
  const Wide shift = IsSignedInteger(counter.type) ? modulus / 2 : 0;
  const Wide start = (static_cast<uint64_t>(counter.start) + shift) % modulus;
  const Wide limit = (static_cast<uint64_t>(counter.limit) + shift) % modulus;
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

// Each sum is rounded, so there is no formula: 0.1 takes 101 steps to reach 10 in f64.
std::optional<Wide> CountTrips(const LoopCounter<double>& counter) {
  constexpr int kMaxTrips = 1 << 20;
  // Backends differ on subnormal numbers.
  constexpr double kLeastStep = 1e-30;
  const auto& [type, start, step, direction, limit] = counter;
  if (!(std::abs(step) > kLeastStep && std::abs((limit - start) / step) < kMaxTrips)) {
    return std::nullopt;
  }
  Literal rounded = Literal::Scalar(type, start);
  for (int trips = 0; trips <= kMaxTrips; ++trips) {
    const double x = rounded.GetDouble(0);
    const bool holds[] = {x == limit, x != limit, (x < limit), x <= limit, (x > limit), x >= limit};
    if (!std::isfinite(x)) break;
    if (!holds[static_cast<size_t>(direction)]) return trips;
    rounded.SetDouble(0, x + step);
    if (rounded.GetDouble(0) == x || (step > 0 ? x > limit : x < limit)) break;
  }
  return std::nullopt;
}

template <typename Number>
std::optional<Wide> CountTrips(ElementType type, std::optional<Number> start,
                               std::optional<Number> step, ComparisonDirection direction,
                               std::optional<Number> limit) {
  if (!start || !step || !limit) return std::nullopt;
  return CountTrips(LoopCounter<Number>{type, *start, *step, direction, *limit});
}

std::optional<CounterTest> AsCounterTest(const CalledValue& loop, const CalledValue& test,
                                         bool is_negated, ValueTracer& tracer) {
  const HloInstruction& op = *loop.part.instruction;
  const auto* compare = test.part.instruction->attributes().get_if<CompareAttributes>();
  if (compare == nullptr || compare->type == ComparisonType::kTotalOrder) return std::nullopt;
  const ComparisonDirection holds = is_negated ? Opposite(compare->direction) : compare->direction;
  for (const int64_t side : {0, 1}) {
    const auto [holder, slot] = tracer.Origin(test.Operand(side)).part;
    if (holder != op.while_condition()->parameter(0) || !op.shape().HasSubshape(slot)) continue;
    const ElementType type = op.shape().Subshape(slot).element_type();
    const ComparisonDirection direction = side == 0 ? holds : Mirrored(holds);
    const CalledValue start{{op.operand(0), slot}, loop.callers};
    const CalledValue limit = test.Operand(1 - side);
    const std::optional<Wide> trips =
        IsFloat(type) ? CountTrips(type, tracer.UniformOf(start), tracer.FloatStepOf(op, slot),
                                   direction, tracer.UniformOf(limit))
                      : CountTrips(type, tracer.ConstantOf(start), tracer.StepOf(op, slot),
                                   direction, tracer.ConstantOf(limit));
    if (trips && *trips <= std::numeric_limits<int64_t>::max()) {
      return CounterTest{test, 1 - side, slot, static_cast<int64_t>(*trips)};
    }
  }
  return std::nullopt;
}

}  // namespace

LoopTests FindLoopTests(const CalledValue& loop, ValueTracer& tracer) {
  constexpr int kMaxTerms = 64;
  CalledValue condition{{loop.part.instruction->while_condition()->root()}, loop.callers};
  condition.callers.push_back(loop.part.instruction);
  LoopTests tests;
  std::vector<std::pair<CalledValue, bool>> pending = {{std::move(condition), false}};
  for (int terms = 0; terms < kMaxTerms && !pending.empty(); ++terms) {
    const CalledValue term = tracer.Origin(std::move(pending.back().first));
    const bool is_negated = pending.back().second;
    pending.pop_back();
    if (term.part.instruction == nullptr) return {.has_others = true};
    const Opcode opcode = term.part.instruction->opcode();
    if (opcode == Opcode::kNot) {
      pending.emplace_back(term.Operand(0), !is_negated);
    } else if (opcode == (is_negated ? Opcode::kOr : Opcode::kAnd)) {
      for (const int64_t side : {1, 0}) pending.emplace_back(term.Operand(side), is_negated);
    } else if (std::optional<CounterTest> test = AsCounterTest(loop, term, is_negated, tracer)) {
      if (!tests.first_to_fail || test->trips < tests.first_to_fail->trips) {
        tests.first_to_fail = std::move(test);
      }
    } else {
      tests.has_others |= tracer.ConstantOf(term) != (is_negated ? 0 : 1);
    }
  }
  tests.has_others |= !pending.empty();
  return tests;
}

std::optional<int64_t> DeriveTripCount(const HloInstruction& loop, ValueTracer& tracer) {
  if (!IsWellFormedLoop(loop)) return std::nullopt;
  if (tracer.ConstantOf({{loop.while_condition()->root()}, {&loop}}) == 0) return 0;
  const auto [test, has_others] = FindLoopTests({{&loop}}, tracer);
  return test && (!has_others || test->trips == 0) ? std::optional(test->trips) : std::nullopt;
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

std::optional<int64_t> MaxTripCount(const HloInstruction& loop, ValueTracer& tracer) {
  const std::optional<int64_t> exact = TripCount(loop, tracer);
  if (exact || !IsWellFormedLoop(loop)) return exact;
  const std::optional<CounterTest> test = FindLoopTests({{&loop}}, tracer).first_to_fail;
  return test ? std::optional(test->trips) : std::nullopt;
}

}  // namespace hloscope
