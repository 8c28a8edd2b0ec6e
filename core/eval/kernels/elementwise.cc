#include <algorithm>
#include <array>
#include <utility>

#include "core/eval/kernels/kernels.h"

namespace hloscope::eval {
namespace {

constexpr int64_t kLanesBetweenPolls = 1 << 16;

// Takes over the memory of an operand that nothing else needs, if one fits.
Literal PlaceForResult(const Op& op) {
  for (Literal& operand : op.operands) {
    if (!operand.is_shared() && operand.element_count() == op.shape.element_count() &&
        ByteWidth(operand.element_type()) == ByteWidth(op.type())) {
      return std::move(operand).ViewAs(op.shape);
    }
  }
  return Literal::Uninitialized(op.shape);
}

// Calls `apply(inputs, outputs, count)` over all elements. An operand of one element is repeated.
template <typename Apply>
Literal ApplyToElements(const Op& op, const Apply& apply) {
  absl::InlinedVector<const void*, 3> inputs;
  absl::InlinedVector<int64_t, 3> strides;
  for (const Literal& operand : op.operands) {
    inputs.push_back(operand.bytes().data());
    strides.push_back(operand.element_count() == 1 ? 0 : ByteWidth(operand.element_type()));
  }
  Literal result = PlaceForResult(op);
  std::byte* next = result.mutable_bytes().data();
  for (int64_t left = result.element_count(); left > 0 && !op.cancelled();) {
    const int64_t count = std::min(left, kLanesBetweenPolls);
    void* output = next;
    apply(inputs.data(), &output, count);
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = static_cast<const std::byte*>(inputs[i]) + count * strides[i];
    }
    next += count * ByteWidth(op.type());
    left -= count;
  }
  return result;
}

}  // namespace

Literal Elementwise(const Op& op, const LaneProgram& program) {
  return ApplyToElements(op, [&](auto... arguments) { program.Run(arguments...); });
}

Literal Map(const Op& op) {
  const ScalarFunction& function = op.functions[0];
  for (size_t i = 0; i < op.operands.size(); ++i) {
    op.operands[i] = Convert(std::move(op.operands[i]), function.input_type(i));
  }
  const Shape shape =
      op.shape.WithElementType(op.instruction.callee()->root()->shape().element_type());
  return ApplyToElements({op.instruction, shape, op.operands, {}, op.cancellation},
                         [&](auto... arguments) { function.Apply(arguments...); });
}

}  // namespace hloscope::eval
