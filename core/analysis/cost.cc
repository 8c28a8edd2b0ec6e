#include "core/analysis/cost.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/base/wording.h"
#include "core/ir/flow/trip_count.h"
#include "core/ir/inference/alike_ops.h"
#include "core/ir/inference/shape_inference.h"
#include "core/ir/op/custom_calls.h"
#include "core/ir/op/work.h"
#include "core/ir/storage/traffic.h"

namespace hloscope {
namespace {

using enum Opcode;

// Null if the op makes no sense.
std::optional<Cost> CostOfWork(const HloInstruction& op, const CostAnalysis& known) {
  // The formulas index operands and dimensions, so they need an instruction that makes sense.
  const OpShapes shapes = OpShapes::Of(op, /*allow_mixed_float_widths=*/true);
  const absl::StatusOr<Shape> inferred = InferShape(shapes);
  if (!inferred.ok() || inferred->rank() != op.shape().rank()) return std::nullopt;
  const OpWork work = WorkOf(op);
  const double each = op.callees().empty() ? 1 : known.Of(*op.callee()).flops;
  return Cost{FlopsOf(op, work.operations, each), work.bytes};
}

std::optional<Cost> CostOf(const HloInstruction& op, const CostAnalysis& known, ValueTracer& tracer,
                           AlikeOps<std::optional<Cost>>& alike) {
  Cost cost;
  if (CostsWhatItCalls(op)) {
    const std::optional<int64_t> trips = MaxTripCount(op, tracer);
    cost.has_unknown_trips = op.opcode() == kWhile && !TripCount(op, tracer);
    for (size_t i = 0; i < op.callees().size(); ++i) {
      const Cost& inner = known.Of(*op.callees()[i]);
      const bool either = op.opcode() == kConditional;
      const double times = TimesCalled(op, i, trips);
      cost.flops = either ? std::max(cost.flops, inner.flops) : cost.flops + times * inner.flops;
      cost.bytes = either ? std::max(cost.bytes, inner.bytes) : cost.bytes + times * inner.bytes;
      cost.has_unknown_trips |= inner.has_unknown_trips;
    }
    return cost;
  }
  if (op.opcode() == kUnknown) return std::nullopt;
  if (Info(op.opcode()).category == OpCategory::kStructure || op.opcode() == kParameter ||
      op.opcode() == kConstant) {
    return Cost{.bytes = BytesTouched(op)};
  }
  // What a custom call does, and which of its results is scratch, takes more than shapes to tell.
  const auto is_custom = [](Op each) { return each->opcode() == kCustomCall; };
  if (is_custom(&op) || absl::c_any_of(op.operands(), is_custom)) return CostOfWork(op, known);
  return alike.FindOrAdd(op, [&] { return CostOfWork(op, known); });
}

// The first of a conditional's branches with the most of something.
size_t DearestBranch(const HloInstruction& conditional, const CostAnalysis& costs,
                     double Cost::* of) {
  const Computations& branches = conditional.callees();
  const auto amount = [&](const HloComputation* branch) { return costs.Of(*branch).*of; };
  return std::ranges::max_element(branches, {}, amount) - branches.begin();
}

}  // namespace

bool CostsWhatItCalls(const HloInstruction& op) {
  return IsControlFlow(&op) || op.opcode() == kAsyncStart;
}

double TimesCalled(const HloInstruction& op, size_t callee, std::optional<int64_t> trips) {
  if (op.opcode() != kWhile) return 1;
  return static_cast<double>(trips.value_or(1)) + (callee == 0 ? 1 : 0);
}

CostAnalysis::CostAnalysis(const HloModule& module)
    : instructions_(module.instruction_id_limit()),
      computations_(module.computation_id_limit()),
      runs_(module.computation_id_limit()),
      counted_runs_(module.computation_id_limit()) {
  ValueTracer tracer;
  AlikeOps<std::optional<Cost>> alike;
  for (const HloComputation* computation : module.PostOrder()) {
    Cost total;
    for (const HloInstruction* op : computation->instructions()) {
      const std::optional<Cost> known = CostOf(*op, *this, tracer, alike);
      if (!known || (op->opcode() == kCustomCall && !FitsItsTarget(*op))) uncounted_.push_back(op);
      const Cost cost = instructions_[ToIndex(op->id())] = known.value_or(Cost());
      total.flops += cost.flops;
      total.bytes += cost.bytes;
      total.has_unknown_trips |= cost.has_unknown_trips;
    }
    computations_[ToIndex(computation->id())] = total;
  }

  if (module.entry() == nullptr) return;
  runs_[ToIndex(module.entry()->id())] = 1;
  counted_runs_[ToIndex(module.entry()->id())] = {.flops = 1, .bytes = 1};
  for (const HloComputation* caller : module.CallersFirst()) CountRuns(*caller, tracer);
  std::erase_if(uncounted_,
                [&](Op op) { return RunsOf(*op->parent()) == 0 && !op->parent()->IsFusionBody(); });
}

void CostAnalysis::CountRuns(const HloComputation& caller, ValueTracer& tracer) {
  const Cost outer = counted_runs_[ToIndex(caller.id())];
  for (const HloInstruction* op : caller.instructions()) {
    if (!CostsWhatItCalls(*op)) continue;
    const std::optional<int64_t> trips = MaxTripCount(*op, tracer);
    for (size_t i = 0; i < op->callees().size(); ++i) {
      runs_[ToIndex(op->callees()[i]->id())] += RunsOf(caller) * TimesCalled(*op, i, trips);
    }
    for (double Cost::* of : {&Cost::flops, &Cost::bytes}) {
      const size_t dearest = DearestBranch(*op, *this, of);
      for (size_t i = 0; i < op->callees().size(); ++i) {
        if (op->opcode() == kConditional && i != dearest) continue;
        counted_runs_[ToIndex(op->callees()[i]->id())].*of +=
            outer.*of * TimesCalled(*op, i, trips);
      }
    }
  }
}

std::string KernelName(const HloInstruction& instruction) {
  const auto* call = instruction.attributes().get_if<CustomCallAttributes>();
  return call != nullptr ? call->target : std::string(instruction.opcode_spelling());
}

std::string DescribeUncounted(const CostAnalysis& costs) {
  if (costs.uncounted().empty()) return "";
  std::map<std::string, int64_t> counts;
  for (const Op op : costs.uncounted()) ++counts[KernelName(*op)];
  std::vector<std::pair<std::string, int64_t>> commonest(counts.begin(), counts.end());
  absl::c_stable_sort(commonest, [](const auto& a, const auto& b) { return a.second > b.second; });
  return absl::StrCat("the flops of ", Count(std::ssize(costs.uncounted()), "kernel"),
                      " cannot be counted: ",
                      absl::StrJoin(commonest, ", ", [](std::string* out, const auto& each) {
                        absl::StrAppend(out, GroupDigits(each.second), " × ", each.first);
                      }));
}

Cost OwnTotalCost(const HloInstruction& instruction, const CostAnalysis& costs) {
  if (CostsWhatItCalls(instruction)) return {};
  const Cost& runs = costs.counted_runs_[ToIndex(instruction.parent()->id())];
  const Cost& once = costs.Of(instruction);
  return {once.flops * runs.flops, once.bytes * runs.bytes};
}

Instructions Costliest(const HloModule& module, const CostAnalysis& costs, Ranking ranking,
                       size_t count) {
  // Negated, so that the last ties go by id.
  std::vector<std::tuple<double, double, InstructionId>> ranked;
  for (const HloInstruction* each : module.instructions()) {
    if (ranking == Ranking::kCopies && Info(each->opcode()).category != OpCategory::kCopy) continue;
    const Cost cost = OwnTotalCost(*each, costs);
    if (cost.flops == 0 && cost.bytes == 0) continue;
    ranked.emplace_back(ranking == Ranking::kFlops ? -cost.flops : 0, -cost.bytes, each->id());
  }
  count = std::min(count, ranked.size());
  absl::c_partial_sort(ranked, ranked.begin() + static_cast<int64_t>(count));
  Instructions dearest;
  for (size_t i = 0; i < count; ++i)
    dearest.push_back(module.Find(std::get<InstructionId>(ranked[i])));
  return dearest;
}

}  // namespace hloscope
