// Rewrites any dot to [batch..., M, K] x [batch..., K, N], which a matrix library can run, with
// transposes and reshapes around it. An operand with no free dimension has no M or N.

#include <utility>

#include <absl/algorithm/container.h>

#include "core/passes/lowering/editing.h"
#include "core/passes/peephole.h"

namespace hloscope {
namespace {

using namespace peephole;

constexpr Rule kCanonicalDot = {"canonical-dot"};

// How one operand is brought into the form.
struct Arrangement {
  Arrangement(Op operand, const Dims& batch, const Dims& contracting, bool contracting_last)
      : operand(operand), order(batch), sizes(SelectDims(operand->shape().dimensions(), batch)) {
    const Dims free = OtherDims(operand->shape().rank(), Joined({batch, contracting}));
    if (contracting_last && !free.empty()) AppendMerged(free);
    contracting_dimension = std::ssize(sizes);
    AppendMerged(contracting);
    if (!contracting_last && !free.empty()) AppendMerged(free);
  }

  void AppendMerged(const Dims& group) {
    order.insert(order.end(), group.begin(), group.end());
    sizes.push_back(Product(SelectDims(operand->shape().dimensions(), group)));
  }

  Op operand;
  Dims order;  // Of the transpose.
  Dims sizes;  // Of the reshape.
  int64_t contracting_dimension = 0;
};

Op Arrange(HloBuilder& b, const Arrangement& side) {
  return ReshapedTo(b, TransposedBy(b, side.operand, side.order), side.sizes);
}

bool Decompose(Simplifier& s, Op dot) {
  if (dot->opcode() != Opcode::kDot) return false;
  const auto& [numbers, precision] = dot->attributes<DotAttributes>();
  const Arrangement lhs(dot->operand(0), numbers.lhs_batch, numbers.lhs_contracting, true);
  const Arrangement rhs(dot->operand(1), numbers.rhs_batch, numbers.rhs_contracting, false);
  const auto is_in_form = [](const Arrangement& side) {
    return absl::c_is_sorted(side.order) && side.order.size() == side.sizes.size();
  };
  if (numbers.lhs_contracting.size() == 1 && is_in_form(lhs) && is_in_form(rhs)) return false;

  const Dims batch = IotaDims(std::ssize(numbers.lhs_batch));
  InstructionSpec spec = dot->Spec();
  spec.attributes = DotAttributes(
      {batch, {lhs.contracting_dimension}, batch, {rhs.contracting_dimension}}, precision);
  const auto arranged = [](const Arrangement& side) {
    return Shape::Array(side.operand->shape().element_type(), side.sizes);
  };
  return s.Rebuild({kCanonicalDot, dot},
                   Sentence("With $1 arranged as $2 and $3 as $4, $0 is a plain matrix product.",
                            dot, lhs.operand, arranged(lhs), rhs.operand, arranged(rhs)),
                   [&](HloBuilder& b) {
                     spec.operands = {Arrange(b, lhs), Arrange(b, rhs)};
                     return ReshapedTo(b, b.Add(std::move(spec)), dot->shape().dimensions());
                   });
}

}  // namespace

absl::Status DecomposeDots(Rewriter& rewriter) { return Sweep(rewriter, Revisit::kNo, Decompose); }

}  // namespace hloscope
