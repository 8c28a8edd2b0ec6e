#include "core/analysis/cost.h"

#include <algorithm>
#include <optional>
#include <tuple>

#include <absl/algorithm/container.h>

#include "core/analysis/loops/trip_count.h"
#include "core/ir/inference/shape_inference.h"
#include "core/ir/op/work.h"

namespace hloscope {
namespace {

using enum Opcode;

// How often one run of `op` runs its callee number `callee`.
double Repeats(const HloInstruction& op, size_t callee, std::optional<int64_t> trips) {
  if (op.opcode() != kWhile) return 1;
  return static_cast<double>(trips.value_or(1)) + (callee == 0 ? 1 : 0);
}

Cost CostOf(const HloInstruction& op, const CostAnalysis& known, ValueTracer& tracer) {
  Cost cost;
  if (CostsWhatItCalls(op)) {
    const std::optional<int64_t> trips = TripCount(op, tracer);
    cost.has_unknown_trips = op.opcode() == kWhile && !trips;
    for (size_t i = 0; i < op.callees().size(); ++i) {
      const Cost& inner = known.Of(*op.callees()[i]);
      const bool either = op.opcode() == kConditional;
      const double times = Repeats(op, i, trips);
      cost.flops = either ? std::max(cost.flops, inner.flops) : cost.flops + times * inner.flops;
      cost.bytes = either ? std::max(cost.bytes, inner.bytes) : cost.bytes + times * inner.bytes;
      cost.has_unknown_trips |= inner.has_unknown_trips;
    }
    return cost;
  }
  if (Info(op.opcode()).category == OpCategory::kStructure) return cost;
  // The formulas index operands and dimensions, so they need an instruction that makes sense.
  OpShapes shapes = OpShapes::Of(op);
  shapes.allow_mixed_float_widths = true;
  const absl::StatusOr<Shape> inferred = InferShape(shapes);
  if (!inferred.ok() || inferred->rank() != op.shape().rank()) return cost;
  const OpWork work = WorkOf(op);
  const double each = op.callees().empty() ? 1 : known.Of(*op.callee()).flops;
  return {work.operations * each, work.bytes};
}

}  // namespace

bool CostsWhatItCalls(const HloInstruction& op) {
  return op.opcode() == kWhile || op.opcode() == kCall || op.opcode() == kConditional ||
         op.opcode() == kAsyncStart;
}

CostAnalysis::CostAnalysis(const HloModule& module)
    : instructions_(module.instruction_id_limit()),
      computations_(module.computation_id_limit()),
      runs_(module.computation_id_limit()) {
  ValueTracer tracer;
  const Computations callees_first = module.PostOrder();
  for (const HloComputation* computation : callees_first) {
    Cost total;
    for (const HloInstruction* instruction : computation->instructions()) {
      const Cost cost = instructions_[ToIndex(instruction->id())] =
          CostOf(*instruction, *this, tracer);
      total.flops += cost.flops;
      total.bytes += cost.bytes;
      total.has_unknown_trips |= cost.has_unknown_trips;
    }
    computations_[ToIndex(computation->id())] = total;
  }

  if (module.entry() != nullptr) runs_[ToIndex(module.entry()->id())] = 1;
  for (auto caller = callees_first.rbegin(); caller != callees_first.rend(); ++caller) {
    for (const HloInstruction* op : (*caller)->instructions()) {
      if (!CostsWhatItCalls(*op)) continue;
      const std::optional<int64_t> trips = TripCount(*op, tracer);
      for (size_t i = 0; i < op->callees().size(); ++i) {
        runs_[ToIndex(op->callees()[i]->id())] += RunsOf(**caller) * Repeats(*op, i, trips);
      }
    }
  }
}

Cost OwnTotalCost(const HloInstruction& instruction, const CostAnalysis& costs) {
  if (CostsWhatItCalls(instruction)) return {};
  const double runs = costs.RunsOf(*instruction.parent());
  const Cost& once = costs.Of(instruction);
  return {once.flops * runs, once.bytes * runs};
}

Instructions Costliest(const HloModule& module, const CostAnalysis& costs, Ranking ranking,
                       size_t count) {
  // Negated, so that the last ties go by id.
  std::vector<std::tuple<double, double, InstructionId>> ranked;
  for (const HloComputation* computation : module.computations()) {
    for (const HloInstruction* each : computation->instructions()) {
      if (ranking == Ranking::kCopies && Info(each->opcode()).category != OpCategory::kCopy)
        continue;
      const Cost cost = OwnTotalCost(*each, costs);
      if (cost.flops == 0 && cost.bytes == 0) continue;
      ranked.emplace_back(ranking == Ranking::kFlops ? -cost.flops : 0, -cost.bytes, each->id());
    }
  }
  count = std::min(count, ranked.size());
  absl::c_partial_sort(ranked, ranked.begin() + static_cast<int64_t>(count));
  Instructions dearest;
  for (size_t i = 0; i < count; ++i)
    dearest.push_back(module.Find(std::get<InstructionId>(ranked[i])));
  return dearest;
}

}  // namespace hloscope
