#include "core/analysis/outline.h"

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/call_path.h"
#include "core/base/limits.h"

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

// The lengths of the scopes of "jit(f)/layer/dot[a/b]": those of "jit(f)" and "jit(f)/layer".
std::vector<size_t> ScopeEnds(absl::string_view op_name) {
  std::vector<size_t> ends;
  int depth = 0;
  for (size_t i = 0; i < op_name.size() && ends.size() < kMaxNesting; ++i) {
    depth += (op_name[i] == '(' || op_name[i] == '[') - (op_name[i] == ')' || op_name[i] == ']');
    if (op_name[i] == '/' && depth <= 0) ends.push_back(i);
  }
  return ends;
}

}  // namespace

OutlineNode CallTree(const HloModule& module, const CostAnalysis& costs) {
  std::vector<bool> listed(module.computation_id_limit());
  return CallNode(module.entry(), costs, listed);
}

OutlineNode ScopeTree(const HloModule& module, const CostAnalysis& costs) {
  OutlineNode root;
  absl::flat_hash_map<absl::string_view, size_t> places;  // Of each scope, among its siblings.
  Computations computations = module.computations();
  absl::c_reverse(computations);  // The entry is last, and its instructions are the best to go to.
  for (const HloComputation* computation : computations) {
    for (const HloInstruction* instruction : computation->instructions()) {
      const absl::string_view name = instruction->metadata().op_name;
      const double flops = OwnTotalCost(*instruction, costs).flops;
      OutlineNode* node = &root;
      size_t begin = 0;
      for (const size_t end : ScopeEnds(name)) {
        const auto [place, is_new] = places.try_emplace(name.substr(0, end), node->children.size());
        if (is_new) {
          node->children.push_back(
              {.label = std::string(name.substr(begin, end - begin)), .instruction = instruction});
        }
        node = &node->children[place->second];
        ++node->instruction_count;
        node->flops += flops;
        begin = end + 1;
      }
    }
  }
  return root;
}

}  // namespace hloscope
