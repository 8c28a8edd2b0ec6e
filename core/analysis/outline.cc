#include "core/analysis/outline.h"

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/call_path.h"
#include "core/analysis/scopes/scopes.h"

namespace hloscope {
namespace {

OutlineNode CallNode(const HloComputation* computation, const CostAnalysis& costs,
                     std::vector<bool>& listed) {
  listed[ToIndex(computation->id())] = true;
  OutlineNode node{.label = computation->name(),
                   .computation = computation,
                   .instruction_count = computation->instruction_count(),
                   .flops = costs.Of(*computation).flops * costs.RunsOf(*computation)};
  for (const HloInstruction* caller : computation->instructions()) {
    const OpCategory category = Info(caller->opcode()).category;
    if (category != OpCategory::kCall && category != OpCategory::kFusion) continue;
    for (const HloComputation* callee : caller->callees()) {
      if (listed[ToIndex(callee->id())]) continue;
      OutlineNode& child = node.children.emplace_back(CallNode(callee, costs, listed));
      if (const std::string role = CalleeRole(caller, callee); role != callee->name()) {
        child.label = absl::StrCat(caller->Ref(), " ", role);
        child.detail = callee->name();
      }
      if (category == OpCategory::kFusion) child.flops = OwnTotalCost(*caller, costs).flops;
      node.instruction_count += child.instruction_count;
    }
  }
  return node;
}

}  // namespace

OutlineNode CallTree(const HloModule& module, const CostAnalysis& costs) {
  std::vector<bool> listed(module.computation_id_limit());
  return CallNode(module.entry(), costs, listed);
}

OutlineNode ScopeTree(const HloModule& module, const CostAnalysis& costs) {
  const ScopeIndex scopes(module);
  std::vector<OutlineNode> nodes(scopes.size());
  Computations computations = module.computations();
  absl::c_reverse(computations);  // The entry is last, and its instructions are the best to go to.
  for (const HloComputation* computation : computations) {
    for (const Op op : computation->instructions()) {
      for (ScopeId id = scopes.Of(*op); id != ScopeId::kRoot; id = scopes[id].parent) {
        OutlineNode& node = nodes[static_cast<size_t>(id)];
        if (node.instruction == nullptr) node = {.label = scopes[id].name, .instruction = op};
        ++node.instruction_count;
        node.flops += OwnTotalCost(*op, costs).flops;
      }
    }
  }
  for (size_t i = nodes.size(); i-- > 0;) {
    absl::c_reverse(nodes[i].children);
    const auto parent = static_cast<size_t>(scopes[ScopeId(i)].parent);
    if (i > 0) nodes[parent].children.push_back(std::move(nodes[i]));
  }
  return std::move(nodes.front());
}

}  // namespace hloscope
