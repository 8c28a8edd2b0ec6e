#include "core/eval/kernels/scalar_function.h"

#include <cstring>
#include <utility>

namespace hloscope::eval {
namespace {

std::optional<Opcode> AssociativeOp(const HloComputation& computation) {
  const HloInstruction* root = computation.root();
  if (computation.instruction_count() != 3 || computation.parameter_count() != 2 ||
      !IsCommutative(root->opcode()) || root->opcode() == Opcode::kMulhi ||
      root->operand(0) == root->operand(1)) {
    return std::nullopt;
  }
  return root->opcode();
}

}  // namespace

ScalarFunction::ScalarFunction(const HloComputation& computation, Interpret interpret)
    : computation_(&computation),
      program_(LaneProgram::ForComputation(computation)),
      interpret_(std::move(interpret)),
      associative_op_(AssociativeOp(computation)) {}

void ScalarFunction::Apply(const void* const* inputs, void* const* outputs, int64_t count) const {
  if (program_) return program_->Run(inputs, outputs, count);
  for (int64_t lane = 0; lane < count; ++lane) {
    std::vector<Literal> arguments;
    for (const HloInstruction* parameter : computation_->parameters()) {
      Literal argument = Literal::Uninitialized(parameter->shape());
      const size_t width = argument.bytes().size();
      std::memcpy(argument.mutable_bytes().data(),
                  static_cast<const std::byte*>(inputs[arguments.size()]) + lane * width, width);
      arguments.push_back(std::move(argument));
    }
    const std::optional<Literal> result = interpret_(std::move(arguments));
    if (!result) return;
    void* const* output = outputs;
    for (const Literal& leaf : result->Arrays()) {
      const size_t width = leaf.bytes().size();
      std::memcpy(static_cast<std::byte*>(*output++) + lane * width, leaf.bytes().data(), width);
    }
  }
}

}  // namespace hloscope::eval
