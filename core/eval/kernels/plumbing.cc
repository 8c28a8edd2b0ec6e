#include <iterator>
#include <utility>

#include "core/eval/kernels/kernels.h"

namespace hloscope::eval {

Literal FirstOperand(const Op& op) { return std::move(op.operands[0]); }

Literal AllOperands(const Op& op) {
  std::vector<Literal> values = SpareList();
  values.assign(std::move_iterator(op.operands.begin()), std::move_iterator(op.operands.end()));
  return Bundle(op.shape, std::move(values));
}

Literal ZerosOrToken(const Op& op) { return Literal::Zeros(op.shape); }

// The state is the destination, the source and then context.
Literal CopyStart(const Op& op) {
  std::vector<Literal> state(2, op.operands[0]);
  for (int64_t i = 2; i < op.shape.tuple_size(); ++i)
    state.push_back(Literal::Zeros(op.shape.element(i)));
  return Literal::Tuple(std::move(state));
}

Literal FinishTransfer(const Op& op) {
  return std::move(op.operands[0]).TakeElements()[op.instruction.opcode() != Opcode::kCopyDone];
}

bool PassesValuesOn(Kernel kernel) {
  return kernel == FirstOperand || kernel == AllOperands || kernel == CopyStart ||
         kernel == FinishTransfer || kernel == ZerosOrToken;
}

}  // namespace hloscope::eval
