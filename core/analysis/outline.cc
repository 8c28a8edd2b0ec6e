#include "core/analysis/outline.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/call_path.h"
#include "core/analysis/map/block_facts.h"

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

OutlineNode BlockNode(const ModuleMap& map, BlockId id) {
  const Block& block = map[id];
  OutlineNode node = {.label = block.name,
                      .detail = CountText(block),
                      .block = id,
                      .instruction_count = block.instruction_count,
                      .flops = block.flops};
  for (const BlockId child : block.children) {
    if (!map[child].is_end()) node.children.push_back(BlockNode(map, child));
  }
  return node;
}

}  // namespace

OutlineNode CallTree(const HloModule& module, const CostAnalysis& costs) {
  std::vector<bool> listed(module.computation_id_limit());
  return CallNode(module.entry(), costs, listed);
}

OutlineNode BlockTree(const ModuleMap& map) {
  OutlineNode root = BlockNode(map, BlockId::kRoot);
  const bool has_names = absl::c_any_of(
      root.children, [&](const OutlineNode& child) { return map[child.block].is_named; });
  if (!has_names && !NeedsMap(map.module())) root.children.clear();
  return root;
}

}  // namespace hloscope
