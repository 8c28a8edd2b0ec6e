#include "core/ir/op/work.h"

#include <algorithm>
#include <cmath>

#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

double Elements(const HloInstruction* instruction) { return ElementsOf(instruction->shape()); }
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

double TopKDepth(int64_t k) { return Log2(static_cast<double>(k) + 1); }

double DotFlops(const HloInstruction& dot, const DotDimensionNumbers& numbers) {
  double terms = 1;
  for (const int64_t dimension : numbers.lhs_contracting) terms *= Size(dot.operand(0), dimension);
  return 2 * Elements(&dot) * terms;
}

double ContractionFlops(const HloInstruction& op) {
  const HloInstruction* lhs = op.operand(0);
  switch (op.opcode()) {
    case Opcode::kDot:
    case Opcode::kScaledDot:
      return DotFlops(op, op.attributes<DotAttributes>().dimensions);
    case Opcode::kRaggedDot: {
      // Groups that share out the contraction add a dimension to the result, but no work.
      const auto& a = op.attributes<RaggedDotAttributes>();
      const bool shared = std::ranges::count(a.dimensions.lhs_contracting, a.lhs_ragged_dims[0]);
      return DotFlops(op, a.dimensions) / (shared ? std::max(Size(&op, 0), 1.0) : 1);
    }
    case Opcode::kConvolution: {
      const int64_t outputs =
          op.attributes<ConvolutionAttributes>().dimensions.kernel_output_feature;
      return 2 * Elements(&op) * Elements(op.operand(1)) /
             std::max(Size(op.operand(1), outputs), 1.0);
    }
    case Opcode::kFft: {
      const double length = static_cast<double>(Product(op.attributes<FftAttributes>().length));
      return 5 * Elements(lhs) * Log2(length);
    }
    case Opcode::kCholesky:
      return Elements(lhs) * Size(lhs, lhs->shape().rank() - 1) / 3;
    default:  // triangular-solve
      return Elements(&op) * Size(lhs, lhs->shape().rank() - 1);
  }
}

// How often it applies its scalar computation, or if it has none, one operation.
double Applications(const HloInstruction& op) {
  switch (op.opcode()) {
    case Opcode::kReduce:
    case Opcode::kMap:
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
    case Opcode::kReduceScatter:
      return Elements(op.operand(0));
    case Opcode::kReduceWindow:
      return Elements(&op) * WindowSize(op);
    case Opcode::kSelectAndScatter:
      return Elements(op.operand(1)) * WindowSize(op);
    case Opcode::kScatter:
      return Elements(op.operands().back());
    case Opcode::kScan:
      return Size(op.operand(0), op.attributes<ScanAttributes>().dimension);
    case Opcode::kSort:
      return Elements(&op) * Log2(Size(op.operand(0), op.attributes<SortAttributes>().dimension));
    case Opcode::kTopK:
      return Elements(op.operand(0)) * TopKDepth(op.attributes<TopKAttributes>().k);
    case Opcode::kFusion:
      return 1;
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormTraining:
    case Opcode::kBatchNormGrad:
      return 4 * Elements(&op);  // Subtract, divide, scale and shift.
    default:
      return IsElementwise(op.opcode()) ? Elements(&op) : 0;
  }
}

double BytesTouched(const HloInstruction& op) {
  const OpCategory category = Info(op.opcode()).category;
  if (category == OpCategory::kStructure || op.opcode() == Opcode::kParameter ||
      op.opcode() == Opcode::kConstant || HasTrait(op.opcode(), OpcodeInfo::kWaits)) {
    return 0;
  }
  switch (op.opcode()) {
    case Opcode::kSlice:
    case Opcode::kDynamicSlice:
    case Opcode::kGather:
      return 2 * Bytes(&op);
    case Opcode::kDynamicUpdateSlice:  // In place.
      return 2 * Bytes(op.operand(1));
    case Opcode::kScatter:
      return 3 * Bytes(op.operands().back());
    default:
      double bytes = Bytes(&op);
      for (const HloInstruction* operand : op.operands()) bytes += Bytes(operand);
      return bytes;
  }
}

}  // namespace

OpWork WorkOf(const HloInstruction& instruction) {
  if (FitsItsTarget(instruction)) {
    const auto operations = FindCustomCall(instruction)->operations;
    return operations == nullptr ? OpWork{}
                                 : OpWork{operations(instruction), BytesTouched(instruction)};
  }
  const bool contracts = Info(instruction.opcode()).category == OpCategory::kContraction;
  return {contracts ? ContractionFlops(instruction) : Applications(instruction),
          BytesTouched(instruction)};
}

double ElementsOf(const Shape& shape) {
  if (!shape.is_tuple()) return static_cast<double>(shape.element_count());
  return shape.tuple_size() == 0 ? 0 : ElementsOf(shape.element(0));
}

double TopKOperations(const HloInstruction& call) {
  return Elements(call.operand(0)) * TopKDepth(call.shape().element(0).dimensions().back());
}

}  // namespace hloscope
