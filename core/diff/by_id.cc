// Matches a module with one that was made from it.

#include <ranges>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/diff/comparison.h"
#include "core/diff/matching.h"
#include "core/diff/module_diff.h"

namespace hloscope {
namespace {

// An instruction that is gone has moved to the first of its copies, or of their copies, that is
// left.
void MatchCopies(const RewriteLog& log, Matching& matching) {
  absl::flat_hash_map<InstructionId, InstructionId> origins;
  for (const Rewrite& rewrite : log.rewrites) {
    for (const auto [original, copy] : rewrite.copies) {
      const auto earlier = origins.find(original);
      const InstructionId origin = earlier == origins.end() ? original : earlier->second;
      origins[copy] = origin;
      const HloInstruction* before = matching.module(Side::kBefore).Find(origin);
      const HloInstruction* after = matching.module(Side::kAfter).Find(copy);
      if (before && after && matching.AreFree(before, after)) matching.Add(before, after);
    }
  }
}

// What replaced a call, or an instruction that moved, gives the same value.
void FindReplacements(const RewriteLog& log, Matching& matching) {
  // From the last rewrite back, so that a chain of replacements is followed in one step.
  absl::flat_hash_map<InstructionId, InstructionId> final_replacements;
  for (const Rewrite& rewrite : std::views::reverse(log.rewrites)) {
    for (const auto& step : std::views::reverse(rewrite.replacements)) {
      const auto later = final_replacements.find(step.after);
      const InstructionId last = later == final_replacements.end() ? step.after : later->second;
      final_replacements[step.before] = last;
      const HloInstruction* before = matching.module(Side::kBefore).Find(step.before);
      const HloInstruction* after = matching.module(Side::kAfter).Find(last);
      if (before == nullptr || after == nullptr) continue;
      const bool was_inlined = !before->callees().empty() && !rewrite.copies.empty() &&
                               matching.Of(Side::kBefore, before) == nullptr;
      if (was_inlined || matching.IsMoved(before)) matching.SetReplacement(before, after);
    }
  }
}

}  // namespace

ModuleDiff DiffById(std::shared_ptr<const HloModule> before, std::shared_ptr<const HloModule> after,
                    const RewriteLog* log) {
  Matching matching(*before, *after);
  for (const HloComputation* computation : before->computations()) {
    if (const HloComputation* match = after->Find(computation->id())) {
      matching.Add(computation, match);
    }
    for (const HloInstruction* instruction : computation->instructions()) {
      if (const HloInstruction* match = after->Find(instruction->id())) {
        matching.Add(instruction, match);
      }
    }
  }
  if (log != nullptr) {
    MatchCopies(*log, matching);
    FindReplacements(*log, matching);
  }
  return MakeDiff(std::move(before), std::move(after), matching,
                  {.missing_layout_is_default = false});
}

}  // namespace hloscope
