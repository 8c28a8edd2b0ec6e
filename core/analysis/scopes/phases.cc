#include "core/analysis/scopes/phases.h"

#include <algorithm>
#include <ranges>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "core/ir/flow/value_flow.h"

namespace hloscope {

void CompletePhases(const HloComputation& computation, std::vector<Phase>& phases) {
  const auto phase_of = [&](Op op) -> Phase& { return phases[ToIndex(op->id())]; };
  const InstructionList& ops = computation.instructions();
  const auto has = [&](Phase phase) {
    return absl::c_any_of(ops, [&](Op op) { return phase_of(op) == phase; });
  };
  if (!has(Phase::kBackward)) {
    for (const Op op : ops) phase_of(op) = Phase::kNone;
    return;
  }

  // PyTorch marks only the backward pass. What is heavy and does not wait for it is forward, unless
  // it multiplies by the gradient of a sum, with which the backward pass begins.
  const bool marks_forward = has(Phase::kForward);
  absl::flat_hash_map<Op, Phase> latest_read(ops.size());  // Of those that depend on a pass.
  for (const Op op : ops) {
    Phase latest = phase_of(op);
    for (const Op operand : op->operands()) {
      const auto read = latest_read.find(operand);
      if (read != latest_read.end() && latest != Phase::kBackward) latest = read->second;
    }
    if (!marks_forward && latest != Phase::kBackward && IsContraction(op->opcode())) {
      latest = phase_of(op) =
          absl::c_any_of(op->operands(), IsSpreadScalar) ? Phase::kBackward : Phase::kForward;
    }
    if (latest != Phase::kNone) latest_read[op] = latest;
  }

  for (const Op op : std::views::reverse(ops)) {
    if (phase_of(op) != Phase::kNone || op->opcode() == Opcode::kParameter) continue;
    if (op->is_root() && op->opcode() == Opcode::kTuple) continue;
    Phase earliest = Phase::kNone;
    for (const HloInstruction::Use& use : op->uses())
      earliest = std::min(earliest, phase_of(use.user));
    const auto read = latest_read.find(op);
    const bool follows_forward = read != latest_read.end() && read->second == Phase::kForward;
    phase_of(op) = follows_forward && (earliest == Phase::kNone || !marks_forward)
                       ? Phase::kForward
                       : std::min(earliest, Phase::kUpdate);
  }
}

}  // namespace hloscope
