#include "core/eval/engine/plan.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/eval/engine/estimates.h"
#include "core/eval/engine/held_shape.h"
#include "core/eval/engine/support.h"
#include "core/ir/library/library_call.h"

namespace hloscope::eval {
namespace {

bool CanStayScalar(const HloInstruction& instruction) {
  return instruction.opcode() == Opcode::kBroadcast && !instruction.is_root() &&
         instruction.operand(0)->shape().is_scalar() &&
         instruction.operand(0)->shape().element_type() == instruction.shape().element_type() &&
         absl::c_all_of(instruction.uses(), [](const HloInstruction::Use& use) {
           return IsElementwise(use.user->opcode());
         });
}

void MarkLastUses(Plan& plan) {
  plan.steps[plan.root].is_used = true;
  for (int32_t slot = std::ssize(plan.steps) - 1; slot >= 0; --slot) {
    absl::InlinedVector<Step::Operand, 2>& operands = plan.steps[slot].operands;
    for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
      operand->is_last_use =
          operand->slot == slot || !std::exchange(plan.steps[operand->slot].is_used, true);
    }
  }
}

}  // namespace

absl::Status Planner::Prepare(Step& step, absl::Span<const Step* const> operands, int depth) {
  const HloInstruction& instruction = *step.instruction;
  HLOSCOPE_RETURN_IF_ERROR(CheckSupported(instruction));
  if (instruction.IsElidedConstant() && !options_.has_stand_ins) {
    return Refusal(instruction,
                   "its value was left out of the file, as {...}; XLA keeps it with "
                   "--xla_dump_large_constants");
  }
  step.kernel = step.stays_scalar ? FirstOperand : KernelFor(instruction);
  if (step.kernel == nullptr && IsElementwise(instruction.opcode())) {
    absl::InlinedVector<bool, 3> uniform_operands;
    for (const Step* operand : operands) uniform_operands.push_back(operand->stays_scalar);
    step.program = LaneProgram::ForInstruction(instruction, uniform_operands);
    if (!step.program) {
      return Refusal(instruction,
                     absl::StrCat(instruction.opcode_spelling(), " is not defined from ",
                                  Spelling(instruction.operand(0)->shape().element_type()), " to ",
                                  Spelling(instruction.shape().element_type())));
    }
  }
  const bool applies = AppliesToElements(instruction.opcode());
  if (step.kernel == nullptr && IsLibraryCall(instruction)) {
    HLOSCOPE_ASSIGN_OR_RETURN(LibraryCall call, ReadLibraryCall(instruction));
    plain_hlo_.push_back(std::move(call.plain_hlo));
    HLOSCOPE_ASSIGN_OR_RETURN(const Plan* plan, PlanFor(*plain_hlo_.back()->entry(), depth + 1));
    step.callees.push_back(plan);
  } else if (step.kernel == nullptr || applies) {
    for (const HloComputation* callee : instruction.callees()) {
      if (depth >= kMaxNesting) {
        return Refusal(instruction, absl::StrCat("calls nest more than ", kMaxNesting, " deep"));
      }
      HLOSCOPE_ASSIGN_OR_RETURN(const Plan* plan, PlanFor(*callee, depth + 1));
      step.callees.push_back(plan);
      if (!applies) continue;
      step.functions.emplace_back(*callee, [this, plan](std::vector<Literal> arguments) {
        return options_.interpret(*plan, std::move(arguments));
      });
    }
  }
  SetHeldShape(step, operands);
  step.work = OwnWork(step);
  return absl::OkStatus();
}

absl::StatusOr<const Plan*> Planner::PlanFor(const HloComputation& computation, int depth) {
  if (const auto known = plans_.find(&computation); known != plans_.end()) {
    return known->second.get();
  }
  auto plan = std::make_unique<Plan>();
  plan->steps.reserve(computation.instruction_count());
  absl::flat_hash_map<const HloInstruction*, int32_t> slots;
  for (const HloInstruction* instruction : computation.PostOrder()) {
    const auto slot = static_cast<int32_t>(plan->steps.size());
    slots[instruction] = slot;
    Step& step = plan->steps.emplace_back();
    step.instruction = instruction;
    step.stays_scalar = !options_.keeps_every_value && CanStayScalar(*instruction);
    absl::InlinedVector<const Step*, 3> operands;
    for (const HloInstruction* operand : instruction->operands()) {
      int32_t source = slots.at(operand);
      operands.push_back(&plan->steps[source]);
      if (instruction->opcode() == Opcode::kGetTupleElement) {
        plan->steps[source].readers.push_back(
            {slot, static_cast<int32_t>(instruction->tuple_index())});
        source = slot;
      }
      step.operands.push_back({source, false});
    }
    HLOSCOPE_RETURN_IF_ERROR(Prepare(step, operands, depth));
  }
  plan->root = slots.at(computation.root());
  MarkLastUses(*plan);
  EstimateTotals(*plan);
  return (plans_[&computation] = std::move(plan)).get();
}

absl::StatusOr<Plan> Planner::PlanFor(const HloInstruction& instruction) {
  Plan plan;
  plan.steps.push_back({.instruction = &instruction, .is_used = true});
  HLOSCOPE_RETURN_IF_ERROR(Prepare(plan.steps[0], {}, 0));
  EstimateTotals(plan);
  return plan;
}

}  // namespace hloscope::eval
