// Rewrites get-tuple-element(tuple(a, b), 1) to b, and a tuple of all the elements of t, in their
// order, to t.

#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kElementOfTuple = {"element-of-tuple"};
constexpr Rule kTupleOfElements = {"tuple-of-elements"};

absl::Status ReadThroughTuple(Rewriter& rewriter, const LayoutGuard& layouts, Op read) {
  const Op tuple = read->operand(0);
  if (!rewriter.Is(tuple, Opcode::kTuple)) return absl::OkStatus();
  const Op element = tuple->operand(read->tuple_index());
  Obstacle obstacle = BypassObstacle(tuple);
  if (!obstacle) obstacle = layouts.ReplaceObstacle(read, element);
  if (obstacle) return Declined(rewriter, kElementOfTuple, read, *obstacle);
  return rewriter.Apply(kElementOfTuple, read,
                        Sentence("$0 takes element $1 out of $2, which is just $3.", read,
                                 read->tuple_index(), tuple, element),
                        [&](Edit& edit) { edit.Replace(read, element); });
}

// The tuple of the same size that every operand is read from, or null.
Op CommonSource(const Rewriter& rewriter, Op tuple) {
  Op source = nullptr;
  for (const Op read : tuple->operands()) {
    if (!rewriter.Is(read, Opcode::kGetTupleElement)) return nullptr;
    if (source != nullptr && read->operand(0) != source) return nullptr;
    source = read->operand(0);
  }
  return source != nullptr && source->shape().tuple_size() == tuple->operand_count() ? source
                                                                                     : nullptr;
}

Obstacle RepackObstacle(const LayoutGuard& layouts, Op tuple, Op source) {
  for (int64_t i = 0; i < tuple->operand_count(); ++i) {
    const Op read = tuple->operand(i);
    if (read->tuple_index() != i) {
      return Sentence("$0 has element $1 of $2 at position $3, so it is another tuple.", tuple,
                      read->tuple_index(), source, i);
    }
    if (Obstacle obstacle = BypassObstacle(read)) return obstacle;
  }
  return layouts.ReplaceObstacle(tuple, source);
}

absl::Status UndoRepacking(Rewriter& rewriter, const LayoutGuard& layouts, Op tuple) {
  const Op source = CommonSource(rewriter, tuple);
  if (source == nullptr) return absl::OkStatus();
  if (const Obstacle obstacle = RepackObstacle(layouts, tuple, source)) {
    return Declined(rewriter, kTupleOfElements, tuple, *obstacle);
  }
  return rewriter.Apply(
      kTupleOfElements, tuple,
      Sentence("$0 packs every element of $1 again in the same order, so it is that tuple.", tuple,
               source),
      [&](Edit& edit) { edit.Replace(tuple, source); });
}

}  // namespace

absl::Status SimplifyTuples(Rewriter& rewriter) {
  const LayoutGuard layouts(rewriter.module());
  return ForEachInstruction(rewriter, [&](Op instruction) {
    switch (instruction->opcode()) {
      case Opcode::kGetTupleElement:
        return ReadThroughTuple(rewriter, layouts, instruction);
      case Opcode::kTuple:
        return UndoRepacking(rewriter, layouts, instruction);
      default:
        return absl::OkStatus();
    }
  });
}

}  // namespace hloscope
