#include "core/analysis/call_path.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/ir/module.h"

namespace hloscope {

Instructions PathTo(const HloComputation* computation) {
  Instructions path;
  while (!computation->is_entry() && !computation->callers().empty() && path.size() < kMaxNesting) {
    path.push_back(std::ranges::min(computation->callers(), {}, &HloInstruction::id));
    computation = path.back()->parent();
  }
  absl::c_reverse(path);
  return path;
}

Instructions FindCallers(const HloModule& module, absl::Span<const InstructionId> callers) {
  Instructions path;
  for (const InstructionId caller : callers) path.push_back(module.Find(caller));
  return path;
}

std::string CalleeRole(const HloInstruction* caller, const HloComputation* callee) {
  const int64_t index = absl::c_find(caller->callees(), callee) - caller->callees().begin();
  switch (Info(caller->opcode()).callees) {
    case Callees::kConditionAndBody:
      return index == 0 ? "condition" : "body";
    case Callees::kSelectAndScatter:
      return index == 0 ? "select" : "scatter";
    case Callees::kBranches:
      if (caller->operand_count() > 0 &&
          caller->operand(0)->shape().element_type() == ElementType::kPred) {
        return index == 0 ? "true branch" : "false branch";
      }
      return absl::StrCat("branch ", index);
    default:
      return callee->name();
  }
}

const HloComputation* MainCallee(const HloInstruction* caller) {
  if (caller->callees().empty()) return nullptr;
  return caller->opcode() == Opcode::kWhile ? caller->callees().back() : caller->callee();
}

}  // namespace hloscope
