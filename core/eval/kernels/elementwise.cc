#include <algorithm>
#include <utility>

#include "core/base/parallel.h"
#include "core/eval/kernels/kernels.h"

namespace hloscope::eval {
namespace {

constexpr int64_t kLanesBetweenPolls = 1 << 15;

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

}  // namespace

Addresses AddressesOf(absl::Span<const Literal> arrays) {
  Addresses addresses;
  for (const Literal& array : arrays) addresses.push_back(array.bytes().data());
  return addresses;
}

Literal Elementwise(const Op& op, const LaneProgram& program) {
  const Addresses inputs = AddressesOf(op.operands);
  Literal result = PlaceForResult(op);
  std::byte* const elements = result.mutable_bytes().data();
  const int width = ByteWidth(op.type());
  const auto run = [&](int64_t begin, int64_t end) {
    for (; begin < end && !op.cancelled(); begin += kLanesBetweenPolls) {
      void* output = elements + begin * width;
      program.Run(inputs.data(), &output, std::min(end - begin, kLanesBetweenPolls), begin);
    }
  };
  ParallelForBlocks(result.element_count(), LaneProgram::kBlockLanes, program.cost(), run);
  return result;
}

Literal Map(const Op& op) {
  const ScalarFunction& function = op.functions[0];
  for (size_t i = 0; i < op.operands.size(); ++i) {
    op.operands[i] = Convert(std::move(op.operands[i]), function.input_type(i));
  }
  const Shape shape =
      op.shape.WithElementType(op.instruction.callee()->root()->shape().element_type());
  if (function.is_compiled()) {
    return Elementwise({op.instruction, shape, op.operands, {}, op.cancellation},
                       function.program());
  }
  Literal result = Literal::Uninitialized(shape);
  void* output = result.mutable_bytes().data();
  function.Apply(AddressesOf(op.operands).data(), &output, shape.element_count());
  return result;
}

}  // namespace hloscope::eval
