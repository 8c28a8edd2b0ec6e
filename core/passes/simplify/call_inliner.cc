// Replaces each `call` by a copy of its callee's body. Outer calls go first, so that an instruction
// is copied once, straight to its final place. Spares a call that marks a boundary for the
// compiler.

#include <algorithm>
#include <ranges>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kInlineCall = {"inline-call"};

Obstacle BoundaryObstacle(Op call) {
  for (const auto& [key, value] : call->annotations().frontend_attributes) {
    if (key == "inlineable" ? value == "false" : absl::StartsWith(key, "_xla_")) {
      return Sentence("$0 is marked $1=\"$2\", which holds for the call as a whole.", call, key,
                      value);
    }
  }
  if (!call->annotations().backend_config.empty()) {
    return Sentence("$0 has a backend config, which holds for the call as a whole.", call);
  }
  if (absl::StrContains(call->callee()->name(), "xla.sdy.manual_computation_body")) {
    return Sentence("$0 marks where sharding is manual, and Shardy looks for it by name.", call);
  }
  return std::nullopt;
}

class Inliner {
 public:
  explicit Inliner(Rewriter& rewriter) : rewriter_(rewriter), layouts_(rewriter.module()) {
    const HloModule& module = rewriter.module();
    nested_size_.resize(module.computation_id_limit());
    for (const HloComputation* computation : module.computations()) {
      int64_t size = 0;
      for (const Op call : CallsIn(computation)) {
        size += call->callee()->instruction_count() + nested_size_[ToIndex(call->callee()->id())];
      }
      nested_size_[ToIndex(computation->id())] = std::min(size, kMaxGrownInstructions + 1);
    }
  }

  // Its callers must have been visited.
  absl::Status Visit(const HloComputation* computation) {
    Instructions pending = CallsIn(computation);
    if (too_large_.contains(computation)) {
      for (const Op call : pending) too_large_.insert(call->callee());
      return absl::OkStatus();
    }
    absl::c_reverse(pending);
    while (!pending.empty()) {
      const Op call = pending.back();
      pending.pop_back();
      if (call->is_removed()) continue;
      if (const Obstacle obstacle = FindObstacle(call)) {
        rewriter_.Decline(kInlineCall, call, *obstacle);
      } else {
        HLOSCOPE_RETURN_IF_ERROR(Inline(call, pending));
      }
    }
    return absl::OkStatus();
  }

 private:
  Instructions CallsIn(const HloComputation* computation) const {
    Instructions calls;
    for (const Op each : computation->instructions()) {
      if (rewriter_.Is(each, Opcode::kCall)) calls.push_back(each);
    }
    return calls;
  }

  Obstacle FindObstacle(Op call) {
    const HloComputation* callee = call->callee();
    if (Obstacle obstacle = BoundaryObstacle(call)) return obstacle;
    // A body with no other caller only moves, and the calls in it answer for themselves.
    const int64_t growth = callee->callers().size() == 1
                               ? 0
                               : callee->instruction_count() + nested_size_[ToIndex(callee->id())];
    if (Obstacle obstacle = GrowthObstacle(rewriter_.module(), growth)) {
      too_large_.insert(callee);
      return obstacle;
    }
    if (Obstacle obstacle = layouts_.InlineObstacle(call, callee, call->operands()))
      return obstacle;
    const auto [verdict, is_new] = copy_obstacles_.try_emplace(callee);
    if (is_new) verdict->second = CopyObstacle(rewriter_, callee);
    return verdict->second;
  }

  // Adds the calls that come with the body to `pending`.
  absl::Status Inline(Op call, Instructions& pending) {
    const HloComputation* callee = call->callee();
    const std::string why = Sentence(
        "$0 only runs $1 on its operands, so a copy of that body ($2) can stand in its place.",
        call, callee,
        Count(callee->instruction_count() - callee->parameter_count(), "instruction"));
    return rewriter_.Apply(kInlineCall, call, why, [&](Edit& edit) {
      CopyMap copies;
      const Op result = edit.Inline(callee, call->operands(), call, &copies);
      const Instructions nested = CallsIn(callee);
      for (const Op each : std::views::reverse(nested)) pending.push_back(copies.at(each));
      if (!call->annotations().frontend_attributes.empty()) {
        edit.Remark(Sentence("The frontend attributes of $0 are dropped.", call));
      }
      edit.Replace(call, result);
    });
  }

  Rewriter& rewriter_;
  const LayoutGuard layouts_;
  // By computation id: the instructions that inlining all its calls would add. Saturates.
  std::vector<int64_t> nested_size_;
  // Left whole, with all that they call: inlining their lower levels would fill the module for
  // nothing.
  absl::flat_hash_set<const HloComputation*> too_large_;
  absl::flat_hash_map<const HloComputation*, Obstacle> copy_obstacles_;
};

}  // namespace

absl::Status InlineCalls(Rewriter& rewriter) {
  Inliner inliner(rewriter);
  const Computations computations = OpenComputations(rewriter.module());
  for (const HloComputation* computation : std::views::reverse(computations)) {
    HLOSCOPE_RETURN_IF_ERROR(inliner.Visit(computation));
  }
  return absl::OkStatus();
}

}  // namespace hloscope
