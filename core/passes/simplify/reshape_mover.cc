// Rewrites f(reshape(x), reshape(y)) to reshape(f(x, y)) for an elementwise f, and likewise with
// transposes. They sink towards the results, where they meet others and algsimp merges them.

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/passes/algsimp/rules.h"

namespace hloscope {
namespace {

using namespace peephole;

constexpr Rule kSinkReshape = {"sink-reshape"};
constexpr Rule kSinkTranspose = {"sink-transpose"};

bool Rearranges(const Simplifier& s, Op op) {
  if (s.Is(op, Opcode::kTranspose)) return !absl::c_is_sorted(op->dimensions());
  return s.Is(op, Opcode::kReshape) &&
         op->shape().dimensions() != op->operand(0)->shape().dimensions();
}

bool RearrangeAlike(Op a, Op b) {
  return a->opcode() == b->opcode() && a->attributes() == b->attributes() &&
         a->operand(0)->shape().dimensions() == b->operand(0)->shape().dimensions();
}

// It looks the same however it is rearranged.
bool IsRepeatedScalar(const Simplifier& s, Op op) {
  return s.Is(op, Opcode::kBroadcast) && op->operand(0)->shape().is_scalar();
}

Op BuildSunk(HloBuilder& b, Op op, Op model) {
  const Shape& before = model->operand(0)->shape();
  InstructionSpec spec = op->Spec();
  for (Op& operand : spec.operands) {
    operand = operand->opcode() == Opcode::kBroadcast ? Fill(b, operand->operand(0), before)
                                                      : operand->operand(0);
  }
  spec.shape = before.WithElementType(op->shape().element_type());
  const Op early = b.Add(std::move(spec));
  return model->opcode() == Opcode::kTranspose ? b.Transpose(early, model->dimensions())
                                               : b.Reshape(early, op->shape().dimensions());
}

bool Sink(Simplifier& s, Op op) {
  if (!IsElementwise(op->opcode())) return false;
  // Two that have met sink as one. Otherwise each would get only one op further in a sweep.
  for (const Op operand : op->operands()) MergeRearrangements(s, operand);
  const auto rearranges = [&](Op each) { return Rearranges(s, each); };
  const auto found = std::find_if(op->operands().begin(), op->operands().end(), rearranges);
  if (found == op->operands().end()) return false;
  const Op model = *found;
  const Rule& rule = model->opcode() == Opcode::kTranspose ? kSinkTranspose : kSinkReshape;
  Instructions through = {op};  // Its own sharding is about the dimensions that it has now.
  for (const Op operand : op->operands()) {
    through.push_back(operand);
    if (IsRepeatedScalar(s, operand)) continue;
    if (!rearranges(operand) || !RearrangeAlike(operand, model) ||
        operand->shape().dimensions() != op->shape().dimensions()) {
      return s.Decline(
          rule, op,
          Sentence("$0 also reads $2, which is not rearranged as $1 is, so their elements "
                   "would no longer line up.",
                   op, model, operand));
    }
    if (operand->SoleUser() != op || operand->is_root()) {
      return s.Decline(rule, op,
                       Sentence("$1 is needed by more than $0, so moving it would add a second $2.",
                                op, operand, operand->opcode_spelling()));
    }
  }
  return s.Rebuild(
      {rule, op, std::move(through)},
      Sentence("$0 treats each element alike wherever it is, so it can work on $2 and the "
               "$3 $1 can come after it.",
               op, model, model->operand(0), model->opcode_spelling()),
      [&](HloBuilder& b) { return BuildSunk(b, op, model); });
}

}  // namespace

// Without revisiting: to sink a whole stack of reshapes past each op would take quadratic time.
absl::Status MoveReshapes(Rewriter& rewriter) { return Sweep(rewriter, Revisit::kNo, Sink); }

}  // namespace hloscope
