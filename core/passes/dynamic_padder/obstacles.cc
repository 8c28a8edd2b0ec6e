#include "core/passes/dynamic_padder/obstacles.h"

#include <limits>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/analysis/dynamic/dimension_flow.h"
#include "core/ir/op/custom_calls.h"
#include "core/passes/dynamic_padder/lowering.h"
#include "core/passes/sentence.h"

namespace hloscope::padder {
namespace {

bool IsVast(Op op) {
  const auto overflows = [](int64_t size) { return size > std::numeric_limits<int32_t>::max(); };
  return op->shape().element_count() > std::numeric_limits<int64_t>::max() / 16 ||
         absl::c_any_of(op->shape().dimensions(), overflows);
}

}  // namespace

bool IsMarked(Op op) {
  return HasDynamicShape(op) || absl::c_any_of(op->operands(), HasDynamicShape) ||
         op->opcode() == Opcode::kSetDimensionSize || op->opcode() == Opcode::kGetDimensionSize ||
         op->opcode() == Opcode::kDynamicReshape || IsCustomCall(*op, CustomCall::kSetBound);
}

Obstacle LoweringObstacle(const Rewriter& rewriter, const DynamicDimensions& dimensions, Op op) {
  const auto is_dynamic = [&](Op each) { return !dimensions.Of(each).empty(); };
  const bool takes_dynamic = absl::c_any_of(op->callees(), [&](const HloComputation* callee) {
    return absl::c_any_of(callee->parameters(), is_dynamic);
  });
  if (!IsMarked(op) && !is_dynamic(op) && !takes_dynamic &&
      absl::c_none_of(op->operands(), is_dynamic)) {
    return std::nullopt;
  }
  const auto sentence = [&](absl::string_view fault) {
    return Sentence("$0 $1 $2.", op->opcode_spelling(), op, fault);
  };
  if (!rewriter.IsSound(op)) return sentence("is broken or unknown");
  if (op->opcode() == Opcode::kFusion) return sentence("has dynamic shapes. Run defuser first");
  if (IsVast(op) || absl::c_any_of(op->operands(), IsVast))
    return sentence("is too large for s32 sizes and masks");
  if (op->opcode() == Opcode::kBitcast &&
      op->shape().ByteSize() != op->operand(0)->shape().ByteSize()) {
    return sentence("changes the size of the padded array");
  }
  const auto lacks_zero = [](Op each) {
    return each->shape().element_type() == ElementType::kF8E8M0FNU;
  };
  if (absl::c_any_of(op->operands(), lacks_zero))
    return sentence("takes f8e8m0fnu, which has no zero to mask with");
  if (IsCustomCall(*op, CustomCall::kSetBound) && !FitsItsTarget(*op)) {
    return sentence("does not have the shape of its one operand");
  }
  if (IsCustomCall(*op, CustomCall::kPadToStatic) && !FitsItsTarget(*op)) {
    return sentence("does not give its one operand and an s32[] per dimension");
  }
  if (op->shape().is_array() && op->shape().element_count() > std::numeric_limits<int32_t>::max() &&
      (op->opcode() == Opcode::kReshape || op->opcode() == Opcode::kDynamicReshape)) {
    return sentence("has more elements than an s32 size can count");
  }
  for (const HloComputation* callee : op->callees()) {
    if (Obstacle obstacle = CopyObstacle(rewriter, callee)) return obstacle;
  }
  if (!HasDimensionFlows(*op)) return std::nullopt;
  std::vector<Shape> operands;
  for (const Op operand : op->operands()) operands.push_back(dimensions.MarkedShape(operand));
  return MaskingObstacle(op, operands);
}

}  // namespace hloscope::padder
