// Chains of reshape, broadcast, transpose and reverse. No rule makes a broadcast whose dimensions
// are out of order: back ends expect them ascending.

#include <optional>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/passes/algsimp/rules.h"

namespace hloscope::peephole {
namespace {

constexpr Rule kReshapeSameShape = {"reshape-same-shape"};
constexpr Rule kReshapeOfReshape = {"reshape-of-reshape"};
constexpr Rule kReshapeOfBroadcast = {"reshape-of-broadcast"};
constexpr Rule kBroadcastSameShape = {"broadcast-same-shape"};
constexpr Rule kBroadcastIsReshape = {"broadcast-is-reshape"};
constexpr Rule kBroadcastOfBroadcast = {"broadcast-of-broadcast"};
constexpr Rule kBroadcastOfReshape = {"broadcast-of-reshape"};
constexpr Rule kBroadcastOfIota = {"broadcast-of-iota"};
constexpr Rule kBroadcastLast = {"broadcast-last"};
constexpr Rule kTransposeSameOrder = {"transpose-same-order"};
constexpr Rule kTransposeOfTranspose = {"transpose-of-transpose"};
constexpr Rule kTransposeOfBroadcast = {"transpose-of-broadcast"};
constexpr Rule kTransposeIsReshape = {"transpose-is-reshape"};
constexpr Rule kReverseNothing = {"reverse-nothing"};
constexpr Rule kReverseOfReverse = {"reverse-of-reverse"};

// Where the ascending dimensions `wanted` of its operand are in the result of a reshape, if it
// neither splits nor merges them: the same size, after the same number of elements.
std::optional<Dims> FollowThroughReshape(Op reshape, const Dims& wanted) {
  if (reshape->shape().element_count() == 0 || !absl::c_is_sorted(wanted)) return std::nullopt;
  const DimSpan from = reshape->operand(0)->shape().dimensions();
  const DimSpan to = reshape->shape().dimensions();
  Dims found;
  size_t j = 0;
  for (const int64_t i : wanted) {
    const int64_t before = Product(from.first(i));
    while (j < to.size() && (to[j] != from[i] || Product(to.first(j)) != before)) ++j;
    if (j == to.size()) return std::nullopt;
    found.push_back(static_cast<int64_t>(j++));
  }
  return found;
}

bool ReshapeSameShape(Simplifier& s, Op reshape) {
  const Op x = reshape->operand(0);
  return x->shape().dimensions() == reshape->shape().dimensions() &&
         s.Forward({kReshapeSameShape, reshape}, x,
                   Sentence("$0 reshapes $1 to $2, which it is already.", reshape, x, x->shape()));
}

bool ReshapeOfReshape(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  return s.Is(inner, Opcode::kReshape) &&
         s.Reroute(
             {kReshapeOfReshape, outer, {inner}}, {inner->operand(0)}, outer->attributes(),
             Sentence("Reshapes keep the elements in order, so $0 can reshape $2 without $1 in "
                      "between.",
                      outer, inner, inner->operand(0)));
}

// A reshape or a transpose of a broadcast, as one broadcast onto `dimensions`.
bool AbsorbIntoBroadcast(Simplifier& s, const Rule& rule, Op op, const Dims& dimensions) {
  const Op broadcast = op->operand(0);
  const Op x = broadcast->operand(0);
  return s.Rebuild(
      {rule, op, {broadcast}},
      Sentence("$0 only rearranges the repeats that $1 makes of $2, so one broadcast to "
               "$3 does both.",
               op, broadcast, x, op->shape()),
      [&](HloBuilder& b) { return b.Broadcast(x, op->shape().dimensions(), dimensions); });
}

bool ReshapeOfBroadcast(Simplifier& s, Op reshape) {
  if (!s.Is(reshape->operand(0), Opcode::kBroadcast)) return false;
  const std::optional<Dims> kept = FollowThroughReshape(reshape, reshape->operand(0)->dimensions());
  return kept && AbsorbIntoBroadcast(s, kReshapeOfBroadcast, reshape, *kept);
}

bool BroadcastSameShape(Simplifier& s, Op broadcast) {
  const Op x = broadcast->operand(0);
  return broadcast->dimensions() == IotaDims(broadcast->shape().rank()) &&
         x->shape().dimensions() == broadcast->shape().dimensions() &&
         s.Forward({kBroadcastSameShape, broadcast}, x,
                   Sentence("$0 adds no dimension to $1, so it is $1.", broadcast, x));
}

bool BroadcastOfBroadcast(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  return s.Is(inner, Opcode::kBroadcast) &&
         s.Reroute({kBroadcastOfBroadcast, outer, {inner}}, {inner->operand(0)},
                   DimensionsAttributes{SelectDims(outer->dimensions(), inner->dimensions())},
                   Sentence("$0 repeats $1, which repeats $2, so $0 can repeat $2 directly.", outer,
                            inner, inner->operand(0)));
}

bool BroadcastOfReshape(Simplifier& s, Op broadcast) {
  const Op reshape = broadcast->operand(0);
  if (!s.Is(reshape, Opcode::kReshape)) return false;
  const Op x = reshape->operand(0);
  const std::optional<Dims> kept = FollowThroughReshape(reshape, IotaDims(x->shape().rank()));
  return kept &&
         s.Reroute({kBroadcastOfReshape, broadcast, {reshape}}, {x},
                   DimensionsAttributes{SelectDims(broadcast->dimensions(), *kept)},
                   Sentence("$1 only gives $2 dimensions of size 1, which $0 can add itself.",
                            broadcast, reshape, x));
}

bool BroadcastOfIota(Simplifier& s, Op broadcast) {
  const Op iota = broadcast->operand(0);
  if (!s.Is(iota, Opcode::kIota)) return false;
  const int64_t along = broadcast->dimensions()[iota->attributes<IotaAttributes>().dimension];
  return s.Rebuild({kBroadcastOfIota, broadcast, {iota}},
                   Sentence("$0 repeats the count $1, so it is itself a count along dimension $2.",
                            broadcast, iota, along),
                   [&](HloBuilder& b) { return b.Iota(broadcast->shape(), along); });
}

Op Reshaped(HloBuilder& b, Op op) { return b.Reshape(op->operand(0), op->shape().dimensions()); }

// A broadcast of a scalar stays one: the rules about constants look for that form.
bool BroadcastIsReshape(Simplifier& s, Op broadcast) {
  const Shape& from = broadcast->operand(0)->shape();
  return !from.is_scalar() && from.rank() < broadcast->shape().rank() &&
         from.element_count() == broadcast->shape().element_count() &&
         absl::c_is_sorted(broadcast->dimensions()) &&
         s.Rebuild(
             {kBroadcastIsReshape, broadcast},
             Sentence("$0 repeats nothing: it has as many elements as $1, so it is a reshape.",
                      broadcast, broadcast->operand(0)),
             [&](HloBuilder& b) { return Reshaped(b, broadcast); });
}

// f(broadcast(x), broadcast(y)) => broadcast(f(x, y))
bool BroadcastLast(Simplifier& s, Op op) {
  const Op first = op->operand(0);
  const auto is_like_first = [&](Op each) {
    return s.Is(each, Opcode::kBroadcast) && each->dimensions() == first->dimensions();
  };
  if (!absl::c_all_of(op->operands(), is_like_first)) return false;
  const Shape& small = first->operand(0)->shape();
  if (small.element_count() >= op->shape().element_count()) return false;
  return s.Rebuild(
      {kBroadcastLast, op, Instructions(op->operands().begin(), op->operands().end())},
      Sentence("$0 works only on repeats of $1 values, so it can work on those and be repeated "
               "afterwards.",
               op, small),
      [&](HloBuilder& b) {
        InstructionSpec spec = op->Spec();
        for (Op& operand : spec.operands) operand = operand->operand(0);
        spec.shape = small.WithElementType(op->shape().element_type());
        return b.Broadcast(b.Add(std::move(spec)), op->shape().dimensions(), first->dimensions());
      });
}

bool TransposeSameOrder(Simplifier& s, Op transpose) {
  const Op x = transpose->operand(0);
  return absl::c_is_sorted(transpose->dimensions()) &&
         s.Forward({kTransposeSameOrder, transpose}, x,
                   Sentence("$0 leaves every dimension of $1 where it is.", transpose, x));
}

bool TransposeOfTranspose(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  if (!s.Is(inner, Opcode::kTranspose)) return false;
  const Dims both = SelectDims(inner->dimensions(), outer->dimensions());
  return s.Reroute({kTransposeOfTranspose, outer, {inner}}, {inner->operand(0)},
                   DimensionsAttributes{both},
                   Sentence("$1 and then $0 reorder $2 as the one permutation $3 does.", outer,
                            inner, inner->operand(0), both));
}

bool TransposeOfBroadcast(Simplifier& s, Op transpose) {
  const Op broadcast = transpose->operand(0);
  if (!s.Is(broadcast, Opcode::kBroadcast)) return false;
  const Dims moved =
      SelectDims(InversePermutation(transpose->dimensions()), broadcast->dimensions());
  return absl::c_is_sorted(moved) &&
         AbsorbIntoBroadcast(s, kTransposeOfBroadcast, transpose, moved);
}

// Of an op's `dimensions`, those along which its operand has several elements.
Dims LongDimensions(Op op) {
  Dims dimensions;
  absl::c_copy_if(op->dimensions(), std::back_inserter(dimensions),
                  [&](int64_t each) { return op->operand(0)->shape().dimension(each) > 1; });
  return dimensions;
}

bool TransposeIsReshape(Simplifier& s, Op transpose) {
  return !absl::c_is_sorted(transpose->dimensions()) &&
         absl::c_is_sorted(LongDimensions(transpose)) &&
         s.Rebuild(
             {kTransposeIsReshape, transpose},
             Sentence("$0 moves only dimensions of size 1, so the elements of $1 stay in order "
                      "and it is a reshape.",
                      transpose, transpose->operand(0)),
             [&](HloBuilder& b) { return Reshaped(b, transpose); });
}

bool ReverseNothing(Simplifier& s, Op reverse) {
  const Op x = reverse->operand(0);
  return LongDimensions(reverse).empty() &&
         s.Forward(
             {kReverseNothing, reverse}, x,
             Sentence("$0 reverses no dimension of $1 that has several elements.", reverse, x));
}

bool ReverseOfReverse(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  if (!s.Is(inner, Opcode::kReverse)) return false;
  Dims once;
  for (int64_t i = 0; i < outer->shape().rank(); ++i) {
    if (absl::c_linear_search(inner->dimensions(), i) !=
        absl::c_linear_search(outer->dimensions(), i)) {
      once.push_back(i);
    }
  }
  return s.Reroute(
      {kReverseOfReverse, outer, {inner}}, {inner->operand(0)}, DimensionsAttributes{once},
      Sentence("What both $1 and $0 reverse is back in order, which leaves dimensions $2.", outer,
               inner, once));
}

}  // namespace

bool MergeRearrangements(Simplifier& s, Op op) {
  return (s.Is(op, Opcode::kReshape) && ReshapeOfReshape(s, op)) ||
         (s.Is(op, Opcode::kTranspose) && TransposeOfTranspose(s, op));
}

bool SimplifyReshaping(Simplifier& s, Op op) {
  switch (op->opcode()) {
    case Opcode::kReshape:
      return ReshapeSameShape(s, op) || ReshapeOfReshape(s, op) || ReshapeOfBroadcast(s, op);
    case Opcode::kBroadcast:
      return BroadcastSameShape(s, op) || BroadcastOfBroadcast(s, op) ||
             BroadcastOfReshape(s, op) || BroadcastOfIota(s, op) || BroadcastIsReshape(s, op);
    case Opcode::kTranspose:
      return TransposeSameOrder(s, op) || TransposeOfTranspose(s, op) ||
             TransposeOfBroadcast(s, op) || TransposeIsReshape(s, op);
    case Opcode::kReverse:
      return ReverseNothing(s, op) || ReverseOfReverse(s, op);
    default:
      return IsElementwise(op->opcode()) && BroadcastLast(s, op);
  }
}

}  // namespace hloscope::peephole
