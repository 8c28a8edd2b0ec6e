// Replaces a conditional whose branch is known by the body of that branch. Otherwise it drops the
// tuple elements that a branch is given but never reads, and those that it returns but nobody
// reads.

#include <algorithm>
#include <optional>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kKnownBranch = {"known-branch"};
constexpr Rule kUnusedResults = {"unused-results"};
constexpr Rule kUnusedOperands = {"unused-operands"};

// An index that is out of range chooses the last branch.
std::optional<int64_t> KnownBranch(const Rewriter& rewriter, Op conditional) {
  const int64_t last = std::ssize(conditional->callees()) - 1;
  if (last == 0) return 0;
  const Op selector = conditional->operand(0);
  if (!rewriter.IsSound(selector) || selector->literal() == nullptr) return std::nullopt;
  const int64_t value = selector->literal()->GetInteger(0);
  if (selector->shape().element_type() == ElementType::kPred) return value != 0 ? 0 : 1;
  return 0 <= value && value <= last ? value : last;
}

const HloComputation* OwnBranch(Edit& edit, Op conditional, int64_t index) {
  const HloComputation* branch = conditional->callees()[index];
  if (branch->callers().size() > 1)
    edit.SetCallee(conditional, index, edit.CloneComputation(branch));
  return conditional->callees()[index];
}

// The elements of a tuple that are read, ascending, if it is only read by element and not in full.
std::optional<Dims> PartlyRead(const Rewriter& rewriter, Op tuple) {
  if (!tuple->shape().is_tuple() || tuple->is_root()) return std::nullopt;
  Dims read;
  for (const HloInstruction::Use& use : tuple->uses()) {
    if (!rewriter.Is(use.user, Opcode::kGetTupleElement)) return std::nullopt;
    read.push_back(use.user->tuple_index());
  }
  absl::c_sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  return std::ssize(read) < tuple->shape().tuple_size() ? std::optional(read) : std::nullopt;
}

// Cuts the shape of a partly read tuple down, and renumbers its readers.
void KeepOnly(Edit& edit, Op tuple, const Dims& kept) {
  std::vector<Shape> elements;
  for (const int64_t index : kept) elements.push_back(tuple->shape().element(index));
  edit.SetShape(tuple, Shape::Tuple(std::move(elements)));
  for (const Op reader : tuple->Users()) {
    const int64_t index = absl::c_lower_bound(kept, reader->tuple_index()) - kept.begin();
    if (index != reader->tuple_index()) edit.SetAttributes(reader, TupleIndexAttributes{index});
  }
}

// A smaller copy of a `tuple` instruction.
Op Repack(Edit& edit, Op tuple, const Dims& kept) {
  Instructions elements;
  for (const int64_t index : kept) elements.push_back(tuple->operand(index));
  return edit.builder().Before(tuple).Tuple(elements);
}

Obstacle RepackObstacle(const Rewriter& rewriter, Op tuple) {
  if (rewriter.Is(tuple, Opcode::kTuple)) return BypassObstacle(tuple);
  return Sentence("$0 is not built by a tuple instruction, so no element can be left out of it.",
                  tuple);
}

absl::Status InlineBranch(Rewriter& rewriter, const LayoutGuard& layouts, Op conditional,
                          int64_t index) {
  const HloComputation* branch = conditional->callees()[index];
  const Op argument = conditional->operand(1 + index);
  Obstacle obstacle = OwnCopyObstacle(rewriter, branch);
  if (!obstacle) obstacle = layouts.InlineObstacle(conditional, branch, {argument});
  if (obstacle) return Declined(rewriter, kKnownBranch, conditional, *obstacle);
  return rewriter.Apply(
      kKnownBranch, conditional,
      Sentence(conditional->callees().size() == 1
                   ? "$0 has no branch but $1, so a copy of that can stand in its place."
                   : "$2 is a constant, so $0 always runs $1, and a copy of that can stand in its "
                     "place.",
               conditional, branch, conditional->operand(0)),
      [&](Edit& edit) { edit.Replace(conditional, edit.Inline(branch, {argument}, conditional)); });
}

absl::Status DropUnusedResults(Rewriter& rewriter, Op conditional) {
  const std::optional<Dims> read = PartlyRead(rewriter, conditional);
  if (!read || read->empty()) return absl::OkStatus();
  Obstacle obstacle = BypassObstacle(conditional);
  for (const HloComputation* branch : conditional->callees()) {
    if (!obstacle) obstacle = OwnCopyObstacle(rewriter, branch);
    if (!obstacle) obstacle = RepackObstacle(rewriter, branch->root());
  }
  if (obstacle) return Declined(rewriter, kUnusedResults, conditional, *obstacle);
  const std::string why =
      Sentence("Nothing reads elements $1 of $0, so its branches need not return them.",
               conditional, OtherDims(conditional->shape().tuple_size(), *read));
  return rewriter.Apply(kUnusedResults, conditional, why, [&](Edit& edit) {
    for (size_t i = 0; i < conditional->callees().size(); ++i) {
      const Op root = OwnBranch(edit, conditional, i)->root();
      edit.SetRoot(Repack(edit, root, *read));
      edit.RemoveIfDead(root);
    }
    KeepOnly(edit, conditional, *read);
  });
}

absl::Status DropUnusedOperands(Rewriter& rewriter, Op conditional, int64_t index) {
  const HloComputation* branch = conditional->callees()[index];
  const std::optional<Dims> read = PartlyRead(rewriter, branch->parameter(0));
  if (!read) return absl::OkStatus();
  const Op argument = conditional->operand(1 + index);
  Obstacle obstacle = OwnCopyObstacle(rewriter, branch);
  if (!obstacle) obstacle = RepackObstacle(rewriter, argument);
  if (!obstacle) obstacle = BypassObstacle(branch->parameter(0));
  if (obstacle) return Declined(rewriter, kUnusedOperands, conditional, *obstacle);
  const std::string why =
      Sentence("$1 never reads elements $3 of $2, so $0 need not pass them.", conditional, branch,
               argument, OtherDims(argument->operand_count(), *read));
  return rewriter.Apply(kUnusedOperands, conditional, why, [&](Edit& edit) {
    KeepOnly(edit, OwnBranch(edit, conditional, index)->parameter(0), *read);
    edit.SetOperand(conditional, 1 + index, Repack(edit, argument, *read));
    edit.RemoveIfDead(argument);
  });
}

absl::Status Simplify(Rewriter& rewriter, const LayoutGuard& layouts, Op conditional) {
  if (conditional->opcode() != Opcode::kConditional) return absl::OkStatus();
  if (const std::optional<int64_t> known = KnownBranch(rewriter, conditional)) {
    return InlineBranch(rewriter, layouts, conditional, *known);
  }
  HLOSCOPE_RETURN_IF_ERROR(DropUnusedResults(rewriter, conditional));
  for (size_t i = 0; i < conditional->callees().size(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(DropUnusedOperands(rewriter, conditional, i));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SimplifyConditionals(Rewriter& rewriter) {
  const LayoutGuard layouts(rewriter.module());
  return ForEachInstruction(rewriter, [&](Op each) { return Simplify(rewriter, layouts, each); });
}

}  // namespace hloscope
