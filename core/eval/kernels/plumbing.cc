#include <algorithm>
#include <iterator>
#include <utility>

#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

// What the only participant receives: what it sent, if it sent it to itself.
Literal Received(const Op& op, const Shape& shape) {
  const auto* permute = op.instruction.attributes().get_if<CollectivePermuteAttributes>();
  if (permute != nullptr && permute->source_target_pairs.empty()) return Literal::Zeros(shape);
  if (op.operands.size() == 1 && op.operands[0].shape().is_tuple() == shape.is_tuple()) {
    return op.operands[0];
  }
  return Literal::Tuple({op.operands.begin(), op.operands.end()});
}

}  // namespace

Literal Bundle(const Shape& shape, std::vector<Literal> arrays) {
  return shape.is_tuple() ? Literal::Tuple(std::move(arrays)) : std::move(arrays.front());
}

Literal FirstOperand(const Op& op) { return std::move(op.operands[0]); }

Literal AllOperands(const Op& op) {
  return Bundle(op.shape,
                {std::move_iterator(op.operands.begin()), std::move_iterator(op.operands.end())});
}

Literal ZerosOrToken(const Op& op) { return Literal::Zeros(op.shape); }

Literal CollectivePermute(const Op& op) { return Received(op, op.shape); }

// Operands: input, output, input offsets, send sizes, output offsets and receive sizes.
Literal RaggedAllToAll(const Op& op) {
  const Literal input = Convert(op.operands[0], op.type());
  Literal output = Convert(std::move(op.operands[1]), op.type());
  const Dims strides = RowMajorStrides(op.dimensions());
  const int64_t input_rows = input.shape().dimension(0);
  const int64_t output_rows = op.dimensions()[0];
  Dims sizes = op.dimensions();
  for (int64_t part = 0; part < op.operands[2].element_count(); ++part) {
    const int64_t from = std::clamp<int64_t>(ReadIndex(op.operands[2], part), 0, input_rows);
    const int64_t to = std::clamp<int64_t>(ReadIndex(op.operands[4], part), 0, output_rows);
    sizes[0] = std::clamp<int64_t>(ReadIndex(op.operands[3], part), 0,
                                   std::min(input_rows - from, output_rows - to));
    CopyBox(sizes, input, {from * strides[0], strides}, output, {to * strides[0], strides});
  }
  return output;
}

// The state is the source and the destination, which for a copy are alike, and then context.
Literal StartTransfer(const Op& op) {
  const bool several =
      op.operands.size() > 1 || op.shape.element(0).is_tuple() != op.operands[0].shape().is_tuple();
  std::vector<Literal> state = {
      several ? Literal::Tuple({op.operands.begin(), op.operands.end()}) : op.operands[0],
      Received(op, op.shape.element(1))};
  for (int64_t i = 2; i < op.shape.tuple_size(); ++i) {
    state.push_back(Literal::Zeros(op.shape.element(i)));
  }
  return Literal::Tuple(std::move(state));
}

Literal FinishTransfer(const Op& op) {
  return std::move(op.operands[0]).TakeElements()[op.instruction.opcode() != Opcode::kCopyDone];
}

bool PassesValuesOn(Kernel kernel) {
  return kernel == FirstOperand || kernel == AllOperands || kernel == CollectivePermute ||
         kernel == StartTransfer || kernel == FinishTransfer || kernel == ZerosOrToken;
}

}  // namespace hloscope::eval
