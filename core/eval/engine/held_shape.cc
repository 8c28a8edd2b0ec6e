#include "core/eval/engine/held_shape.h"

#include <optional>
#include <utility>
#include <vector>

#include "core/ir/library/library_call.h"

namespace hloscope::eval {
namespace {

// `declared`, less whatever `source`, from which it gets its value, leaves out.
Shape LeavingOutAs(const Shape& declared, const Shape& source) {
  if (declared.hash() == source.hash()) return declared;
  if (!declared.is_tuple()) return IsLeftOut(source) ? source : declared;
  std::vector<Shape> elements = declared.elements();
  for (int64_t i = 0; i < std::min(declared.tuple_size(), source.tuple_size()); ++i) {
    elements[i] = LeavingOutAs(elements[i], source.element(i));
  }
  return Shape::Tuple(std::move(elements));
}

// The shape of what it gives, if it only passes on its operands.
std::optional<Shape> PassedOn(const HloInstruction& instruction,
                              absl::Span<const Step* const> operands) {
  if (instruction.opcode() == Opcode::kTuple) {
    std::vector<Shape> elements;
    for (const Step* operand : operands) elements.push_back(operand->shape);
    return Shape::Tuple(std::move(elements));
  }
  if (instruction.opcode() == Opcode::kGetTupleElement) {
    return operands[0]->shape.element(instruction.tuple_index());
  }
  if (instruction.opcode() == Opcode::kAsyncDone) return operands[0]->shape.element(1);
  return std::nullopt;
}

}  // namespace

Shape WithoutBuffers(const Shape& shape) {
  if (!shape.HasBuffer()) return shape;
  if (shape.is_buffer()) return shape.element(0);
  std::vector<Shape> elements;
  for (const Shape& element : shape.elements()) elements.push_back(WithoutBuffers(element));
  return Shape::Tuple(std::move(elements));
}

bool IsLeftOut(const Shape& array) {
  return array.rank() == 1 && array.dimension(0) == 0 && IsInteger(array.element_type()) &&
         BitWidth(array.element_type()) == 8;
}

void SetHeldShape(Step& step, absl::Span<const Step* const> operands) {
  const HloInstruction& instruction = *step.instruction;
  const Opcode opcode = instruction.opcode();
  const bool gets_less = std::ranges::any_of(operands, &Step::leaves_out_scratch);
  const Shape declared = WithoutBuffers(instruction.shape());
  step.shape = declared;
  if (gets_less) {
    const std::optional<Shape> passed = PassedOn(instruction, operands);
    step.fills_scratch = !passed;
    if (passed) step.shape = LeavingOutAs(declared, *passed);
  }
  if (HasScratch(instruction)) {
    const int64_t last = declared.tuple_size() - 1;
    step.shape = declared.WithSubshape({last}, declared.element(last).WithDimension(0, 0));
  } else if (opcode == Opcode::kCall || opcode == Opcode::kFusion ||
             opcode == Opcode::kAsyncStart) {
    const Shape& made = step.callees[0]->steps[step.callees[0]->root].shape;
    step.shape = LeavingOutAs(
        declared, opcode == Opcode::kAsyncStart ? declared.WithSubshape({1}, made) : made);
  }
  step.leaves_out_scratch = step.shape.hash() != declared.hash();
}

}  // namespace hloscope::eval
