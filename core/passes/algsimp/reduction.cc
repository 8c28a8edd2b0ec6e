// Reduces and dots that have little or nothing to sum.

#include <limits>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/passes/algsimp/rules.h"

namespace hloscope::peephole {
namespace {

constexpr Rule kReduceEmpty = {"reduce-empty"};
constexpr Rule kReduceOneElement = {"reduce-one-element"};
constexpr Rule kReduceOfReduce = {.name = "reduce-of-reduce", .reassociates = true};
constexpr Rule kDotEmpty = {"dot-empty"};
// A sum that starts at +0 turns a product of -0 into +0.
constexpr Rule kDotIsProduct = {.name = "dot-is-product", .reassociates = true};
constexpr Rule kTransposeOfDot = {"transpose-of-dot"};

// The op that a reduce applies, if its reducer is one commutative op of the two parameters.
std::optional<Opcode> ReducerOf(const Simplifier& s, Op reduce) {
  const HloComputation* reducer = reduce->callee();
  const Op root = reducer->root();
  if (reducer->instruction_count() != 3 || !IsCommutative(root->opcode()) || !s.IsPlain(root) ||
      root->shape().element_type() != reduce->shape().element_type() ||
      !absl::c_is_permutation(root->operands(), reducer->parameters())) {
    return std::nullopt;
  }
  return root->opcode();
}

bool StartsAtIdentity(const Simplifier& s, Op reduce, Opcode reducer) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Op init = reduce->operand(1);
  switch (reducer) {
    case Opcode::kAdd:
    case Opcode::kOr:
      return s.IsAll(init, 0);
    case Opcode::kMultiply:
      return s.IsAll(init, 1);
    case Opcode::kMaximum:
      return s.IsAll(init, -kInfinity);
    case Opcode::kMinimum:
      return s.IsAll(init, kInfinity);
    default:
      return false;
  }
}

int64_t ElementsPerResult(Op reduce) {
  return Product(SelectDims(reduce->operand(0)->shape().dimensions(), reduce->dimensions()));
}

bool ReduceEmpty(Simplifier& s, Op reduce) {
  if (ElementsPerResult(reduce) != 0) return false;
  const Op init = reduce->operand(1);
  return s.Rebuild(
      {kReduceEmpty, reduce},
      Sentence("$0 has no elements of $1 to combine, so each result is the initial value $2.",
               reduce, reduce->operand(0), init),
      [&](HloBuilder& b) { return b.Broadcast(init, reduce->shape().dimensions()); });
}

// The initial value still takes part. If it is an identity, another rule sees to that.
bool ReduceOneElement(Simplifier& s, Op reduce) {
  const std::optional<Opcode> reducer = ReducerOf(s, reduce);
  if (!reducer || ElementsPerResult(reduce) != 1) return false;
  const Op x = reduce->operand(0);
  const Op init = reduce->operand(1);
  return s.Rebuild(
      {kReduceOneElement, reduce},
      Sentence("$0 combines just one element of $1 with $2 for each result, so it is an "
               "elementwise $3.",
               reduce, x, init, Spelling(*reducer)),
      [&](HloBuilder& b) {
        const Op inits = Fill(b, init, reduce->shape());
        return b.Binary(*reducer, inits, b.Reshape(x, reduce->shape().dimensions()));
      });
}

bool ReduceOfReduce(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  if (!s.Is(inner, Opcode::kReduce) || inner->SoleUser() != outer) return false;
  const std::optional<Opcode> reducer = ReducerOf(s, outer);
  if (!reducer || reducer != ReducerOf(s, inner)) return false;
  if (!StartsAtIdentity(s, inner, *reducer)) {
    return s.Decline(
        kReduceOfReduce, outer,
        Sentence("$1 starts each of its results at $2, which may not be an identity, so "
                 "$0 would count it a different number of times.",
                 outer, inner, inner->operand(1)));
  }
  const Op x = inner->operand(0);
  Dims both = SelectDims(OtherDims(x->shape().rank(), inner->dimensions()), outer->dimensions());
  absl::c_copy(inner->dimensions(), std::back_inserter(both));
  absl::c_sort(both);
  return s.Reroute({kReduceOfReduce, outer, {inner}}, {x, outer->operand(1)},
                   DimensionsAttributes{both},
                   Sentence("$1 and $0 both combine by $3, so one reduce of $2 over $4 does both.",
                            outer, inner, x, Spelling(*reducer), both));
}

bool DotEmpty(Simplifier& s, Op dot) {
  const Op lhs = dot->operand(0);
  const Dims& contracting = dot->attributes<DotAttributes>().dimensions.lhs_contracting;
  return Product(SelectDims(lhs->shape().dimensions(), contracting)) == 0 &&
         s.Rebuild(
             {kDotEmpty, dot},
             Sentence("$0 contracts a dimension of size 0, so each result is an empty sum: 0.",
                      dot),
             [&](HloBuilder& b) {
               return Fill(b, b.Scalar(dot->shape().element_type(), 0), dot->shape());
             });
}

bool DotIsProduct(Simplifier& s, Op dot) {
  const auto& [numbers, precision] = dot->attributes<DotAttributes>();
  const Op lhs = dot->operand(0);
  const Op rhs = dot->operand(1);
  const ElementType type = dot->shape().element_type();
  const Dims batch = IotaDims(std::ssize(numbers.lhs_batch));
  if (!numbers.lhs_contracting.empty() || numbers.lhs_batch != batch ||
      numbers.rhs_batch != batch || lhs->shape().element_type() != type ||
      rhs->shape().element_type() != type || precision.algorithm != DotAlgorithm::kUnset) {
    return false;
  }
  Dims rhs_places = batch;
  for (int64_t i = lhs->shape().rank(); i < dot->shape().rank(); ++i) rhs_places.push_back(i);
  return s.Rebuild(
      {kDotIsProduct, dot},
      Sentence("$0 contracts nothing, so each result is one element of $1 times one of $2.", dot,
               lhs, rhs),
      [&](HloBuilder& b) {
        const Dims& sizes = dot->shape().dimensions();
        const Op left = b.Broadcast(lhs, sizes, IotaDims(lhs->shape().rank()));
        return b.Binary(Opcode::kMultiply, left, b.Broadcast(rhs, sizes, rhs_places));
      });
}

// transpose(dot(a, b)) => dot(b, a), where the transpose only swaps the two sets of free
// dimensions.
bool TransposeOfDot(Simplifier& s, Op transpose) {
  const Op dot = transpose->operand(0);
  if (!s.Is(dot, Opcode::kDot) || dot->SoleUser() != transpose || dot->is_root() ||
      !dot->annotations().backend_config.empty()) {
    return false;
  }
  DotAttributes attributes = dot->attributes<DotAttributes>();
  DotDimensionNumbers& numbers = attributes.dimensions;
  Dims swap = IotaDims(dot->shape().rank());
  const int64_t first_of_rhs =
      dot->operand(0)->shape().rank() - std::ssize(numbers.lhs_contracting);
  std::rotate(swap.begin() + numbers.lhs_batch.size(), swap.begin() + first_of_rhs, swap.end());
  if (transpose->dimensions() != swap) return false;

  std::swap(numbers.lhs_batch, numbers.rhs_batch);
  std::swap(numbers.lhs_contracting, numbers.rhs_contracting);
  absl::c_reverse(attributes.precision.operands);
  InstructionSpec spec = dot->Spec();
  absl::c_reverse(spec.operands);
  spec.attributes = attributes;
  spec.shape = transpose->shape();
  return s.Rebuild(
      {kTransposeOfDot, transpose, {dot}},
      Sentence("$0 swaps the dimensions that $1 has from $2 with those from $3, and so does "
               "swapping the operands.",
               transpose, dot, dot->operand(0), dot->operand(1)),
      [&](HloBuilder& b) { return b.Add(std::move(spec)); });
}

}  // namespace

bool SimplifyReduction(Simplifier& s, Op op) {
  switch (op->opcode()) {
    case Opcode::kReduce:
      return ReduceEmpty(s, op) || ReduceOneElement(s, op) || ReduceOfReduce(s, op);
    case Opcode::kDot:
      return DotEmpty(s, op) || DotIsProduct(s, op);
    case Opcode::kTranspose:
      return TransposeOfDot(s, op);
    default:
      return false;
  }
}

}  // namespace hloscope::peephole
