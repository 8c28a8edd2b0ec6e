#include "core/eval/engine/plan.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/engine/chains.h"
#include "core/eval/engine/estimates.h"
#include "core/eval/engine/held_shape.h"
#include "core/eval/engine/support.h"
#include "core/ir/library/library_call.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope::eval {
namespace {

bool HasDynamicShapes(const HloModule& module) {
  return std::ranges::any_of(module.instructions(),
                             [](const HloInstruction* each) { return each->shape().is_dynamic(); });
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

// Unless a schedule says otherwise, whatever can run before a recv-done does: it may be the send.
Instructions OrderOfSteps(const HloComputation& computation) {
  Instructions order = computation.PostOrder();
  const auto receives = [](const HloInstruction* each) {
    return each->opcode() == Opcode::kRecvDone;
  };
  if (computation.parent()->header().is_scheduled || absl::c_none_of(order, receives)) return order;
  absl::flat_hash_map<const HloInstruction*, int64_t> rounds;
  int64_t received = 0;
  for (const HloInstruction* each : order) {
    int64_t round = receives(each) ? ++received : 0;
    for (const InstructionSpan earlier :
         {each->operands(), InstructionSpan(each->control_predecessors())}) {
      for (const HloInstruction* other : earlier) round = std::max(round, rounds.at(other));
    }
    rounds[each] = round;
  }
  std::ranges::stable_sort(order, {}, [&](const HloInstruction* each) { return rounds.at(each); });
  return order;
}

// Once the callees are planned.
absl::Status PrepareForDevices(Step& step) {
  const HloInstruction& instruction = *step.instruction;
  step.involves_devices = DependsOnDevices(instruction);
  if (step.involves_devices && DeviceCount(*instruction.parent()->parent()) > kMaxDevices) {
    return Refusal(instruction,
                   absl::StrCat("at most ", Count(kMaxDevices, "device"), " are simulated"));
  }
  if (Communicates(instruction) ||
      (step.involves_devices && instruction.opcode() == Opcode::kCustomCall)) {
    absl::StatusOr<Exchange> exchange = Exchange::Of(instruction);
    if (!exchange.ok()) {
      return Refusal(instruction, absl::StrCat("this ", instruction.opcode_spelling(), " ",
                                               exchange.status().message()));
    }
    step.exchange = std::make_shared<const Exchange>(*std::move(exchange));
  }
  if (step.involves_devices) step.kernel = nullptr;
  if (absl::c_none_of(step.callees, [](const Plan* callee) { return callee->involves_devices; })) {
    return absl::OkStatus();
  }
  if (!step.functions.empty() || instruction.opcode() == Opcode::kScan ||
      IsLibraryCall(instruction)) {
    return Refusal(instruction, "its computation needs other devices");
  }
  step.involves_devices = true;
  return absl::OkStatus();
}

// Arguments, and arrays that have been joined, are held once for all devices.
void CountCopies(Plan& plan, int64_t devices) {
  for (Step& step : plan.steps) {
    if (step.involves_devices) {
      step.copies =
          IsCustomCall(*step.instruction, CustomCall::kToWhole) ? 1 : static_cast<double>(devices);
    } else {
      for (const Step::Operand& operand : step.operands) {
        step.copies = std::max(step.copies, plan.steps[operand.slot].copies);
      }
    }
    for (const Step::Reader& reader : step.readers) plan.steps[reader.slot].copies = step.copies;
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
  step.kernel = KernelFor(instruction);
  if (step.kernel == nullptr && IsElementwise(instruction.opcode())) {
    step.program = LaneProgram::ForInstruction(instruction);
    if (!step.program) {
      return Refusal(instruction,
                     absl::StrCat(instruction.opcode_spelling(), " is not defined from ",
                                  Spelling(instruction.operand(0)->shape().element_type()), " to ",
                                  Spelling(instruction.shape().element_type())));
    }
  }
  const bool applies =
      AppliesToElements(instruction.opcode()) || IsCollective(instruction.opcode());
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
  HLOSCOPE_RETURN_IF_ERROR(PrepareForDevices(step));
  SetHeldShape(step, operands);
  step.work = OwnWork(step);
  return absl::OkStatus();
}

absl::StatusOr<const Plan*> Planner::PlanFor(const HloModule& module) {
  if (plans_.empty()) merges_chains_ = !options_.keeps_every_value && !HasDynamicShapes(module);
  return PlanFor(*module.entry());
}

absl::StatusOr<const Plan*> Planner::PlanFor(const HloComputation& computation, int depth) {
  if (const auto known = plans_.find(&computation); known != plans_.end()) {
    return known->second.get();
  }
  auto plan = std::make_unique<Plan>();
  plan->steps.reserve(computation.instruction_count());
  absl::flat_hash_map<const HloInstruction*, int32_t> slots;
  for (const HloInstruction* instruction : OrderOfSteps(computation)) {
    const auto slot = static_cast<int32_t>(plan->steps.size());
    slots[instruction] = slot;
    Step& step = plan->steps.emplace_back();
    step.instruction = instruction;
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
    plan->involves_devices |= step.involves_devices;
  }
  plan->root = slots.at(computation.root());
  if (merges_chains_) MergeElementwiseChains(*plan);
  MarkLastUses(*plan);
  if (computation.is_entry()) CountCopies(*plan, DeviceCount(*computation.parent()));
  EstimateTotals(*plan);
  return (plans_[&computation] = std::move(plan)).get();
}

absl::StatusOr<Plan> Planner::PlanFor(const HloInstruction& instruction) {
  Plan plan;
  plan.steps.push_back({.instruction = &instruction, .is_used = true});
  HLOSCOPE_RETURN_IF_ERROR(Prepare(plan.steps[0], {}, 0));
  plan.involves_devices = plan.steps[0].involves_devices;
  if (plan.involves_devices && DeviceCount(*instruction.parent()->parent()) > 1) {
    return Refusal(instruction, "it needs other devices, and so the rest of its module");
  }
  EstimateTotals(plan);
  return plan;
}

}  // namespace hloscope::eval
