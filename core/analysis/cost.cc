#include "core/analysis/cost.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include <absl/algorithm/container.h>

#include "core/analysis/loops/trip_count.h"
#include "core/ir/inference/shape_inference.h"

namespace hloscope {
namespace {

using enum Opcode;

// Of the first array, if it is a tuple.
double Elements(const Shape& shape) {
  if (!shape.is_tuple()) return static_cast<double>(shape.element_count());
  return shape.tuple_size() == 0 ? 0 : Elements(shape.element(0));
}
double Elements(const HloInstruction* instruction) { return Elements(instruction->shape()); }
double Bytes(const HloInstruction* instruction) {
  return static_cast<double>(instruction->shape().ByteSize());
}

// A `?` counts as 1, as it does among a shape's elements.
double Size(const HloInstruction* array, int64_t dimension) {
  const int64_t size = array->shape().dimension(dimension);
  return size == Shape::kUnbounded ? 1 : static_cast<double>(size);
}

double WindowSize(const HloInstruction& op) {
  double size = 1;
  for (const WindowDimension& dimension : op.attributes<WindowAttributes>().window) {
    size *= static_cast<double>(dimension.size);
  }
  return size;
}

double Log2(double size) { return std::ceil(std::log2(std::max(size, 1.0))); }

double DotFlops(const HloInstruction& dot, const DotDimensionNumbers& numbers) {
  double terms = 1;
  for (const int64_t dimension : numbers.lhs_contracting) terms *= Size(dot.operand(0), dimension);
  return 2 * Elements(&dot) * terms;
}

double ContractionFlops(const HloInstruction& op) {
  const HloInstruction* lhs = op.operand(0);
  switch (op.opcode()) {
    case kDot:
    case kScaledDot:
      return DotFlops(op, op.attributes<DotAttributes>().dimensions);
    case kRaggedDot: {
      // Groups that share out the contraction add a dimension to the result, but no work.
      const auto& a = op.attributes<RaggedDotAttributes>();
      const bool shared = std::ranges::count(a.dimensions.lhs_contracting, a.lhs_ragged_dims[0]);
      return DotFlops(op, a.dimensions) / (shared ? std::max(Size(&op, 0), 1.0) : 1);
    }
    case kConvolution: {
      const int64_t outputs =
          op.attributes<ConvolutionAttributes>().dimensions.kernel_output_feature;
      return 2 * Elements(&op) * Elements(op.operand(1)) /
             std::max(Size(op.operand(1), outputs), 1.0);
    }
    case kFft: {
      const double length = static_cast<double>(Product(op.attributes<FftAttributes>().length));
      return 5 * Elements(lhs) * Log2(length);
    }
    case kCholesky:
      return Elements(lhs) * Size(lhs, lhs->shape().rank() - 1) / 3;
    default:  // triangular-solve
      return Elements(&op) * Size(lhs, lhs->shape().rank() - 1);
  }
}

// How often it applies its scalar computation, or if it has none, one operation.
double Applications(const HloInstruction& op) {
  switch (op.opcode()) {
    case kReduce:
    case kMap:
    case kAllReduce:
    case kAllReduceStart:
    case kReduceScatter:
      return Elements(op.operand(0));
    case kReduceWindow:
      return Elements(&op) * WindowSize(op);
    case kSelectAndScatter:
      return Elements(op.operand(1)) * WindowSize(op);
    case kScatter:
      return Elements(op.operands().back());
    case kScan:
      return Size(op.operand(0), op.attributes<ScanAttributes>().dimension);
    case kSort:
      return Elements(&op) * Log2(Size(op.operand(0), op.attributes<SortAttributes>().dimension));
    case kTopK:
      return Elements(op.operand(0)) *
             Log2(static_cast<double>(op.attributes<TopKAttributes>().k) + 1);
    case kBatchNormInference:
    case kBatchNormTraining:
    case kBatchNormGrad:
      return 4 * Elements(&op);  // Subtract, divide, scale and shift.
    default:
      return IsElementwise(op.opcode()) ? Elements(&op) : 0;
  }
}

double BytesTouched(const HloInstruction& op) {
  const OpCategory category = Info(op.opcode()).category;
  if (category == OpCategory::kStructure || op.opcode() == kParameter || op.opcode() == kConstant) {
    return 0;
  }
  switch (op.opcode()) {
    case kSlice:
    case kDynamicSlice:
    case kGather:
      return 2 * Bytes(&op);
    case kDynamicUpdateSlice:  // In place.
      return 2 * Bytes(op.operand(1));
    case kScatter:
      return 3 * Bytes(op.operands().back());
    case kCopyDone:
    case kAllReduceDone:
    case kAllGatherDone:
    case kCollectivePermuteDone:
    case kAsyncUpdate:
    case kAsyncDone:
      return 0;
    default:
      double bytes = Bytes(&op);
      for (const HloInstruction* operand : op.operands()) bytes += Bytes(operand);
      return bytes;
  }
}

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
  cost.bytes = BytesTouched(op);
  if (Info(op.opcode()).category == OpCategory::kContraction) {
    cost.flops = ContractionFlops(op);
  } else {
    const double each = op.callees().empty() ? 1 : known.Of(*op.callee()).flops;
    cost.flops = each * (op.opcode() == kFusion ? 1 : Applications(op));
  }
  return cost;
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
