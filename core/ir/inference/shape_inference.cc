#include "core/ir/inference/shape_inference.h"

#include "core/base/wording.h"
#include "core/ir/computation.h"
#include "core/ir/inference/op_check.h"

namespace hloscope {
namespace {

OpShapes Gather(Opcode opcode, const Shape& shape, InstructionSpan operands,
                const Attributes& attributes, const Computations& callees) {
  OpShapes op{.opcode = opcode,
              .attributes = attributes,
              .declared = shape,
              .operand_instructions = operands};
  op.operands.reserve(operands.size());
  for (const HloInstruction* operand : operands) op.operands.push_back(operand->shape());
  for (const HloComputation* callee : callees) op.callees.push_back(callee->Signature());
  return op;
}

absl::Status CheckCounts(const OpShapes& op) {
  const Arity arity = Info(op.opcode).arity;
  if (!arity.Allows(std::ssize(op.operands))) {
    return Invalid("takes %s%s, but has %d", arity.min == arity.max ? "" : "at least ",
                   Count(arity.min, "operand"), op.operands.size());
  }
  if (const std::optional<int64_t> count = CalleeCount(op.opcode);
      count && *count != op.callees.size()) {
    return Invalid("calls %s, but names %d", Count(*count, "computation"), op.callees.size());
  }
  return op.attributes.Suits(op.opcode) ? absl::OkStatus() : Invalid("lacks its attributes");
}

}  // namespace

OpShapes OpShapes::Of(const HloInstruction& instruction, bool allow_mixed_float_widths) {
  OpShapes shapes = Gather(instruction.opcode(), instruction.shape(), instruction.operands(),
                           instruction.attributes(), instruction.callees());
  shapes.allow_mixed_float_widths = allow_mixed_float_widths;
  return shapes;
}

OpShapes OpShapes::Of(const InstructionSpec& spec) {
  return Gather(spec.opcode, spec.shape, spec.operands, spec.attributes, spec.callees);
}

absl::StatusOr<Shape> InferShape(const OpShapes& shapes) {
  HLOSCOPE_RETURN_IF_ERROR(CheckCounts(shapes));
  const inference::Op op(shapes);
  if (shapes.opcode == Opcode::kDynamicUpdateSlice && op[0].is_buffer()) {
    OpShapes of_array = shapes;
    of_array.operands[0] = op[0].element(0);
    HLOSCOPE_RETURN_IF_ERROR(InferShape(of_array).status());
    return op[0];
  }
  if (shapes.opcode == Opcode::kGather) return InferGather(op);
  if (shapes.opcode == Opcode::kScatter) return InferScatter(op);
  switch (Info(shapes.opcode).category) {
    case OpCategory::kElementwise:
      return InferElementwise(op);
    case OpCategory::kMovement:
      return InferMovement(op);
    case OpCategory::kContraction:
      return InferContraction(op);
    case OpCategory::kReduction:
      return InferReduction(op);
    case OpCategory::kCommunication:
      return InferCommunication(op);
    case OpCategory::kParameter:
    case OpCategory::kConstant:
    case OpCategory::kCopy:
    case OpCategory::kStructure:
    case OpCategory::kCall:
    case OpCategory::kFusion:
      break;
  }
  return InferStructure(op);
}

}  // namespace hloscope
