#include "core/analysis/loops/step_groups.h"

#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/call_path.h"
#include "core/analysis/scopes/scopes.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope {
namespace {

constexpr size_t kMaxUngroupedSteps = 100;
constexpr size_t kMaxGroups = 40;
constexpr int32_t kMaxScopeDepth = 6;

bool IsDecision(const PlanStep& step) {
  return step.is_choice ||
         (step.kind != PlanStep::Kind::kChanged && step.kind != PlanStep::Kind::kCloned);
}

// The step's instruction, and the calls that lead to it from a loop's body, a branch or the entry.
struct Site {
  Site(const PlanStep& step, const HloModule& module)
      : instruction(module.Find(step.instruction)), outermost(instruction) {
    for (auto id = step.callers.rbegin(); id != step.callers.rend() && owner == nullptr; ++id) {
      const Op caller = module.Find(*id);
      (IsPlainCall(*caller) ? outermost : owner) = caller;
    }
  }

  std::string Home() const {
    if (owner == nullptr) return outermost->parent()->name();
    return absl::StrCat(owner->Ref(), " ", CalleeRole(owner, outermost->parent()));
  }
  // The scopes of a shared computation are those of its first caller, which may not be this one.
  Op Scoped() const {
    return instruction->parent()->callers().size() > 1 ? outermost : instruction;
  }

  Op instruction;
  Op outermost;
  Op owner = nullptr;
};

std::vector<StepGroup> GroupAtDepth(const WhileShapePlan& plan, const std::vector<Site>& sites,
                                    const ScopeIndex& scopes, int32_t depth) {
  std::vector<StepGroup> groups;
  absl::flat_hash_map<std::pair<const HloComputation*, ScopeId>, size_t> numbers;
  for (int32_t i = 0; i < std::ssize(sites); ++i) {
    const ScopeId scope = scopes.AncestorAt(scopes.Of(*sites[i].Scoped()), depth);
    const auto [number, is_new] =
        numbers.try_emplace({sites[i].outermost->parent(), scope}, groups.size());
    if (is_new) {
      const std::string path = scopes.Path(scope);
      const std::string home = sites[i].Home();
      groups.push_back({path.empty()                ? home
                        : sites[i].owner == nullptr ? path
                                                    : absl::StrCat(home, " · ", path)});
    }
    groups[number->second].steps.push_back(i);
    if (IsDecision(plan.steps[i])) groups[number->second].decisions.push_back(i);
  }
  return groups;
}

}  // namespace

std::vector<StepGroup> GroupSteps(const WhileShapePlan& plan, const HloModule& module) {
  if (plan.steps.size() <= kMaxUngroupedSteps) return {};
  std::vector<Site> sites;
  for (const PlanStep& step : plan.steps) sites.emplace_back(step, module);
  const ScopeIndex scopes(module);
  std::vector<StepGroup> groups = GroupAtDepth(plan, sites, scopes, 0);
  for (int32_t depth = 1; depth <= kMaxScopeDepth; ++depth) {
    std::vector<StepGroup> finer = GroupAtDepth(plan, sites, scopes, depth);
    if (finer.size() > kMaxGroups) break;
    groups = std::move(finer);
  }
  return groups;
}

}  // namespace hloscope
