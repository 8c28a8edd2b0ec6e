#include "core/eval/engine/support.h"
#include "core/eval/pull/sources.h"

namespace hloscope::eval {

int64_t PositionOf(DimSpan index, DimSpan dimensions) {
  int64_t position = 0;
  for (size_t d = 0; d < dimensions.size(); ++d) position = position * dimensions[d] + index[d];
  return position;
}

Dependence DependenceOf(const HloInstruction& op) {
  if (!CheckSupported(op).ok() || op.shape().is_dynamic()) return Dependence::kWhole;
  for (const HloInstruction* operand : op.operands()) {
    if (!operand->shape().is_array() || operand->shape().is_dynamic()) return Dependence::kWhole;
  }
  const auto keeps_width = [&] {
    return BitWidth(op.shape().element_type()) == BitWidth(op.operand(0)->shape().element_type());
  };
  switch (op.opcode()) {
    case Opcode::kConstant:
    case Opcode::kIota:
    case Opcode::kParameter:
      return Dependence::kNone;
    case Opcode::kCopy:
    case Opcode::kMap:
      return Dependence::kElementwise;
    case Opcode::kBitcastConvert:
      return keeps_width() ? Dependence::kElementwise : Dependence::kSlabs;
    case Opcode::kBitcast:
      return keeps_width() ? Dependence::kMoves : Dependence::kWhole;
    case Opcode::kBroadcast:
    case Opcode::kConcatenate:
    case Opcode::kDynamicSlice:
    case Opcode::kDynamicUpdateSlice:
    case Opcode::kGather:
    case Opcode::kPad:
    case Opcode::kReshape:
    case Opcode::kReverse:
    case Opcode::kSlice:
    case Opcode::kTranspose:
      return Dependence::kMoves;
    case Opcode::kReduce:
    case Opcode::kReduceWindow:
    case Opcode::kScatter:
    case Opcode::kSelectAndScatter:
      return Dependence::kFolds;
    case Opcode::kConvolution:
    case Opcode::kDot:
      return Dependence::kMultiplies;
    case Opcode::kBatchNormGrad:
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormTraining:
    case Opcode::kCholesky:
    case Opcode::kFft:
    case Opcode::kSort:
    case Opcode::kTriangularSolve:
      return Dependence::kSlabs;
    default:
      if (KernelFor(op) == TopK) return Dependence::kSlabs;
      return IsElementwise(op.opcode()) ? Dependence::kElementwise : Dependence::kWhole;
  }
}

Dims IndependentDims(const HloInstruction& op, const Shape& array) {
  const int64_t rank = op.operand(0)->shape().rank();
  if (const auto* norm = op.attributes().get_if<BatchNormAttributes>()) {
    return {array.rank() == rank ? norm->feature_index : 0};
  }
  switch (op.opcode()) {
    case Opcode::kBitcastConvert:
      return IotaDims(std::min(rank, op.shape().rank()));
    case Opcode::kCholesky:
    case Opcode::kTriangularSolve:
      return IotaDims(rank - 2);
    case Opcode::kFft:
      return IotaDims(rank - std::ssize(op.attributes<FftAttributes>().length));
    case Opcode::kSort:
      return OtherDims(rank, {op.attributes<SortAttributes>().dimension});
    default:
      return IotaDims(rank - 1);
  }
}

bool Steers(const HloInstruction& op, int64_t operand) {
  switch (op.opcode()) {
    case Opcode::kDynamicSlice:
      return operand >= 1;
    case Opcode::kDynamicUpdateSlice:
      return operand >= 2;
    case Opcode::kGather:
    case Opcode::kScatter:
      return operand == op.operand_count() / 2;
    case Opcode::kSelectAndScatter:
      return operand == 0;
    default:
      return false;
  }
}

}  // namespace hloscope::eval
