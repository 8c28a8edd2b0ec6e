// Copies each computation that several calls, loops or conditionals share, so that a later pass can
// change it for one of them alone. Reducers and comparators stay shared, as in XLA. Callers go
// first, since a copy is one more caller of all that it calls.

#include <algorithm>
#include <ranges>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kOwnCopy = {"own-copy"};

// The instructions that flattening would add. Saturates a little past the limit.
int64_t Growth(const HloModule& module, const Computations& computations) {
  constexpr int64_t kTooMany = kMaxGrownInstructions + 1;
  std::vector<int64_t> instances(module.computation_id_limit());
  int64_t growth = 0;
  for (const HloComputation* computation : std::views::reverse(computations)) {
    int64_t count = 0;
    for (const Op caller : computation->callers()) {
      if (IsControlFlow(caller)) count += instances[ToIndex(caller->parent()->id())];
    }
    count = std::clamp<int64_t>(count, 1, kTooMany);
    instances[ToIndex(computation->id())] = count;
    growth = std::min(growth + (count - 1) * computation->instruction_count(), kTooMany);
  }
  return growth;
}

absl::Status Unshare(Rewriter& rewriter, const HloComputation* shared) {
  Instructions callers = shared->callers();
  if (callers.size() < 2) return absl::OkStatus();
  const auto must_keep = [&](Op each) { return !IsControlFlow(each) || !rewriter.IsSound(each); };
  const auto found = absl::c_find_if(callers, must_keep);
  const Op keeper = found != callers.end() ? *found : callers.front();
  callers.erase(absl::c_find(callers, keeper));
  std::erase_if(callers, must_keep);

  const Obstacle obstacle = CopyObstacle(rewriter, shared);
  for (const Op caller : callers) {
    if (obstacle) {
      rewriter.Decline(kOwnCopy, caller, *obstacle);
      continue;
    }
    const Computations& callees = caller->callees();
    const int64_t last = callees.rend() - std::find(callees.rbegin(), callees.rend(), shared) - 1;
    HLOSCOPE_RETURN_IF_ERROR(rewriter.Apply(
        kOwnCopy, caller,
        Sentence(caller == keeper ? "$0 runs $1 in two places, so the second gets its own copy."
                                  : "$0 shares $1 with $2, so it gets its own copy.",
                 caller, shared, keeper),
        [&](Edit& edit) { edit.SetCallee(caller, last, edit.CloneComputation(shared)); }));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status FlattenCallGraph(Rewriter& rewriter) {
  const HloModule& module = rewriter.module();
  const Computations computations = module.computations();
  if (const Obstacle obstacle = GrowthObstacle(module, Growth(module, computations))) {
    return Declined(rewriter, kOwnCopy, module.entry()->root(), *obstacle);
  }
  for (const HloComputation* computation : std::views::reverse(computations)) {
    HLOSCOPE_RETURN_IF_ERROR(Unshare(rewriter, computation));
  }
  return absl::OkStatus();
}

}  // namespace hloscope
