// Removes instructions that nothing uses, users before operands, and computations that nothing
// calls. Parameters stay, since they make up a signature.

#include <ranges>

#include "core/base/status_macros.h"
#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kDeadInstruction = {"dead-instruction"};
constexpr Rule kDeadComputation = {"dead-computation"};

Obstacle ReasonToKeep(Rewriter& rewriter, Op unused) {
  const auto because = [&](absl::string_view reason) {
    return Sentence("Nothing uses the result of $0, but $1.", unused, reason);
  };
  if (rewriter.HasSideEffect(unused)) return because("running it has a side effect");
  if (unused->HasControlEdges()) return because("its control edges order other instructions");
  if (IsAsyncPart(unused)) return because("work that was started must be waited for");
  return std::nullopt;
}

absl::Status RemoveIfUnused(Rewriter& rewriter, Op instruction) {
  if (!instruction->uses().empty() || instruction->is_root() ||
      instruction->opcode() == Opcode::kParameter || !rewriter.IsSound(instruction)) {
    return absl::OkStatus();
  }
  if (const Obstacle obstacle = ReasonToKeep(rewriter, instruction)) {
    return Declined(rewriter, kDeadInstruction, instruction, *obstacle);
  }
  return rewriter.Apply(
      kDeadInstruction, instruction,
      Sentence("Nothing uses $0 and it has no side effect, so it can go.", instruction),
      [&](Edit& edit) { edit.Remove(instruction); });
}

}  // namespace

absl::Status EliminateDeadCode(Rewriter& rewriter) {
  const Computations computations = rewriter.module().computations();
  for (const HloComputation* computation : std::views::reverse(computations)) {
    if (computation->is_removed()) continue;
    if (computation->is_entry() || !computation->callers().empty()) {
      const auto& in_order = computation->instructions();
      for (const Op instruction : Instructions(in_order.rbegin(), in_order.rend())) {
        HLOSCOPE_RETURN_IF_ERROR(RemoveIfUnused(rewriter, instruction));
      }
    } else {
      HLOSCOPE_RETURN_IF_ERROR(
          rewriter.Apply(kDeadComputation, computation->root(),
                         Sentence("Nothing calls $0, so it can go.", computation),
                         [&](Edit& edit) { edit.RemoveIfUncalled(computation); }));
    }
  }
  return absl::OkStatus();
}

}  // namespace hloscope
