#include "core/passes/lowering/enclosures.h"

namespace hloscope {
namespace {

bool RunsAsKernel(Op op) {
  return op->opcode() == Opcode::kFusion || op->opcode() == Opcode::kAsyncStart;
}

}  // namespace

Enclosures::Enclosures(const HloModule& module) {
  for (const HloComputation* computation : module.CallersFirst()) {
    for (const Op caller : computation->callers()) {
      if (const Op enclosure = RunsAsKernel(caller) ? caller : Of(caller->parent())) {
        enclosures_.emplace(computation, enclosure);
      }
    }
  }
}

Op Enclosures::Of(const HloComputation* computation) const {
  const auto found = enclosures_.find(computation);
  return found == enclosures_.end() ? nullptr : found->second;
}

}  // namespace hloscope
