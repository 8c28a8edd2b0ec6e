// Replaces an array with no elements by a constant. There is only one such value of each shape, so
// the work behind it is not needed.

#include <absl/algorithm/container.h>

#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kNoElements = {"no-elements"};

// Text spells f32[N,0] as N pairs of braces.
constexpr int64_t kMaxEmptyRows = 4096;

Obstacle FindObstacle(Rewriter& rewriter, Op empty) {
  if (rewriter.HasSideEffect(empty) || IsCollective(empty->opcode()) || IsAsyncPart(empty)) {
    return Sentence("$0 has no elements, but running it does more than give them.", empty);
  }
  const auto waits_for_it = [](const HloInstruction::Use& use) {
    return use.user->opcode() == Opcode::kAllReduceDone;
  };
  if (absl::c_any_of(empty->uses(), waits_for_it))
    return Sentence("$0 has no elements, but an all-reduce is waited for through it.", empty);
  const Dims& sizes = empty->shape().dimensions();
  if (Product(DimSpan(sizes).first(absl::c_find(sizes, 0) - sizes.begin())) > kMaxEmptyRows) {
    return Sentence("$0 has no elements, but as a constant it would spell out over $1 empty rows.",
                    empty, kMaxEmptyRows);
  }
  return std::nullopt;
}

absl::Status ReplaceIfEmpty(Rewriter& rewriter, Op op) {
  const Shape& shape = op->shape();
  if (!shape.is_array() || shape.element_count() != 0 || shape.is_dynamic() ||
      op->opcode() == Opcode::kConstant || (op->uses().empty() && !op->is_root())) {
    return absl::OkStatus();
  }
  if (const Obstacle obstacle = FindObstacle(rewriter, op)) {
    return Declined(rewriter, kNoElements, op, *obstacle);
  }
  return rewriter.Apply(
      kNoElements, op,
      Sentence("$0 is $1, which has no elements, so an empty constant is the same value.", op,
               shape),
      [&](Edit& edit) {
        edit.Replace(op, edit.builder().Named(op->name()).Constant(Literal::Zeros(shape)));
      });
}

}  // namespace

absl::Status EliminateZeroSized(Rewriter& rewriter) {
  return ForEachInstruction(rewriter, [&](Op each) { return ReplaceIfEmpty(rewriter, each); });
}

}  // namespace hloscope
