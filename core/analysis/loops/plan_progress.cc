#include "core/analysis/loops/plan_progress.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

namespace hloscope {
namespace {

using Results = absl::flat_hash_map<InstructionId, Op>;

// What became of each instruction of `original` in `changed`, which is that or a clone of it.
Results ResultsIn(const HloComputation& original, const HloComputation& changed,
                  AppliedPlan applied) {
  Results results;
  const auto note = [&](InstructionId before, InstructionId after) {
    const Op result = applied.module->Find(after);
    if (result != nullptr && result->parent() == &changed) results.emplace(before, result);
  };
  if (changed.id() == original.id()) {
    for (const Op each : original.instructions()) note(each->id(), each->id());
    for (const auto& [before, after] : applied.rewrite->replacements) note(before, after);
    return results;
  }
  for (const auto& [before, copy] : applied.rewrite->copies) {
    const Op source = original.parent()->Find(before);
    if (source != nullptr && source->parent() == &original) note(before, copy);
  }
  return results;
}

// Null if the callers do not lead there.
const HloComputation* ChangedComputation(const HloComputation& computation,
                                         const Instructions& callers, AppliedPlan applied) {
  if (applied.module == nullptr) return nullptr;
  const HloComputation* changed =
      applied.module->Find((callers.empty() ? &computation : callers[0]->parent())->id());
  for (size_t i = 0; i < callers.size() && changed != nullptr; ++i) {
    const Results results = ResultsIn(*callers[i]->parent(), *changed, applied);
    const Computations& callees = callers[i]->callees();
    const auto callee =
        absl::c_find(callees, i + 1 < callers.size() ? callers[i + 1]->parent() : &computation);
    const auto caller = results.find(callers[i]->id());
    if (caller == results.end() || callee == callees.end()) return nullptr;
    changed = caller->second->callees()[callee - callees.begin()];
  }
  return changed;
}

// Takes those of `values` that are not `known`, and likewise their operands. Operands come first.
Instructions TakeNew(Instructions values, absl::flat_hash_set<Op>& known) {
  Instructions found;
  while (!values.empty()) {
    const Op value = values.back();
    values.pop_back();
    if (!known.insert(value).second) continue;
    found.push_back(value);
    values.insert(values.end(), value->operands().begin(), value->operands().end());
  }
  absl::c_reverse(found);
  return found;
}

}  // namespace

PlanProgress ProgressOf(const WhileShapePlan& plan, int32_t step_count,
                        const HloComputation& computation, const Instructions& callers,
                        AppliedPlan applied) {
  PlanProgress progress;
  absl::flat_hash_set<InstructionId> unfinished;
  absl::flat_hash_set<Op> supplied;  // With an adapter, or a value that was made again.
  for (int32_t i = 0; i < std::ssize(plan.steps); ++i) {
    const PlanStep& step = plan.steps[i];
    const Op op = computation.parent()->Find(step.instruction);
    const bool adapts = step.kind == PlanStep::Kind::kAdapter;
    if (op->parent() != &computation || !(adapts || step.ReshapesItsInstruction()) ||
        !std::ranges::equal(step.callers, callers, {}, {}, &HloInstruction::id)) {
      continue;
    }
    if (i >= step_count) {
      unfinished.insert(op->id());
      continue;
    }
    Shape& shape =
        progress.try_emplace(op->id(), InstructionProgress{op->shape()}).first->second.shape;
    if (adapts) {
      supplied.insert(op);
    } else {
      shape = step.new_shape;
    }
    if (step.kind != PlanStep::Kind::kRemade) continue;
    for (const HloInstruction::Use& use : op->uses()) supplied.insert(use.user);
  }

  const HloComputation* changed = ChangedComputation(computation, callers, applied);
  if (changed == nullptr) return progress;
  const Results results = ResultsIn(computation, *changed, applied);
  absl::flat_hash_set<Op> known;
  absl::flat_hash_map<Op, InstructionId> old_ids;
  for (const Op op : computation.instructions()) {
    if (const auto result = results.find(op->id()); result != results.end()) {
      known.insert(result->second);
      old_ids.emplace(result->second, op->id());
    }
  }
  const auto id_of = [&](Op each) { return old_ids.contains(each) ? old_ids[each] : each->id(); };
  for (const Op op : computation.instructions()) {
    const auto result = results.find(op->id());
    if (result == results.end() || !(supplied.contains(op) || progress.contains(op->id())))
      continue;
    InstructionProgress& entry =
        progress.try_emplace(op->id(), InstructionProgress{op->shape()}).first->second;
    if (!unfinished.contains(op->id())) entry.result = result->second;
    if (!supplied.contains(op)) continue;
    const InstructionSpan operands = result->second->operands();
    entry.added = TakeNew({operands.begin(), operands.end()}, known);
    if (op->is_root()) entry.added_after = TakeNew({changed->root()}, known);
    for (const Instructions& some :
         {Instructions{result->second}, entry.added, entry.added_after}) {
      for (const Op each : some) {
        std::vector<InstructionId>& ids = entry.operands[id_of(each)];
        for (const Op operand : each->operands()) ids.push_back(id_of(operand));
      }
    }
  }
  return progress;
}

}  // namespace hloscope
