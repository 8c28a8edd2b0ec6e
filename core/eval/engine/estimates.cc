#include "core/eval/engine/estimates.h"

#include <algorithm>

#include "core/ir/op/work.h"
#include "core/ir/shape/tiling.h"

namespace hloscope::eval {
namespace {

constexpr double kStepOverhead = 150;
constexpr double kCallOverhead = 8;  // Of one loop of a LaneProgram, however few its lanes.

// To how many elements at a time its kernel applies a scalar function.
double LanesOf(const HloInstruction& instruction) {
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::kScatter || opcode == Opcode::kSort) return 4;
  if (opcode == Opcode::kSelectAndScatter) return ElementsOf(instruction.operand(1)->shape());
  const bool is_pairwise = opcode == Opcode::kReduce && instruction.operand_count() == 2;
  return ElementsOf(is_pairwise ? instruction.operand(0)->shape() : instruction.shape());
}

// What its operations cost our kernels, beyond reading its operands and writing its result.
double ArithmeticWork(const Step& step) {
  const HloInstruction& instruction = *step.instruction;
  const double operations = WorkOf(instruction).operations;
  const bool is_vectorised = !IsInteger(instruction.shape().element_type());
  const double product = operations / 2 / (is_vectorised ? 24 : 1);
  if (step.kernel == TopK) return 10 * operations;
  if (step.kernel == Solver)
    return 3 * operations + 50 * ElementsOf(instruction.operand(0)->shape());
  switch (instruction.opcode()) {
    case Opcode::kDot:
    case Opcode::kScaledDot:
      return product;
    case Opcode::kRaggedDot:  // A whole product for each group.
      return product * ElementsOf(instruction.operand(2)->shape());
    case Opcode::kConvolution: {  // Each group gathers its patches first.
      const auto& convolution = instruction.attributes<ConvolutionAttributes>();
      const double features = std::max<double>(
          1,
          instruction.operand(1)->shape().dimension(convolution.dimensions.kernel_output_feature));
      const double groups = 1.0 * convolution.feature_group_count * convolution.batch_group_count;
      return product + operations / 2 / features * groups;
    }
    case Opcode::kRng:
    case Opcode::kRngBitGenerator:
      return 5.0 * instruction.shape().ByteSize();
    case Opcode::kBatchNormTraining:
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormGrad:
      return 5 * operations;
    default:
      if (!IsElementwise(instruction.opcode())) return operations;
      return IsTranscendental(instruction) ? 3 * operations : 0;
  }
}

bool OnlyPassesValuesOn(const Step& step) {
  const Opcode opcode = step.instruction->opcode();
  return PassesValuesOn(step.kernel) || step.kernel == Reshape || opcode == Opcode::kParameter ||
         opcode == Opcode::kConstant || (!step.callees.empty() && step.functions.empty());
}

// A bitcast lays out the padding of tiles, which may be far larger than the array.
double TileBytes(const HloInstruction& bitcast) {
  const auto bytes = [](const Shape& shape) {
    const Tiling tiling = *Tiling::Of(shape);
    return tiling.steps.empty() ? 0 : 1.0 * tiling.padded_count * ByteWidth(shape.element_type());
  };
  return bytes(bitcast.shape()) + bytes(bitcast.operand(0)->shape());
}

double OperandBytes(const HloInstruction& instruction) {
  double bytes = 0;
  for (const HloInstruction* operand : instruction.operands()) bytes += operand->shape().ByteSize();
  return bytes;
}

double CalleeWork(const Step& step) {
  double sum = 0;
  double most = 0;
  for (size_t i = 0; i < step.callees.size(); ++i) {
    if (!step.functions.empty() && step.functions[i].is_compiled()) continue;
    sum += step.callees[i]->work;
    most = std::max(most, step.callees[i]->work);
  }
  const HloInstruction& instruction = *step.instruction;
  if (!step.functions.empty()) return sum * WorkOf(instruction).operations;
  return instruction.opcode() == Opcode::kConditional ? most : sum;
}

}  // namespace

double OwnWork(const Step& step) {
  const HloInstruction& instruction = *step.instruction;
  double work = kStepOverhead + 20.0 * instruction.shape().tuple_size();
  if (OnlyPassesValuesOn(step)) return work;
  const bool in_place = instruction.opcode() == Opcode::kDynamicUpdateSlice;
  work += ElementsOf(in_place ? instruction.operand(1)->shape() : instruction.shape()) / 2;
  if (step.functions.empty()) return work + ArithmeticWork(step);
  const double count = WorkOf(instruction).operations;
  const double loops = step.callees[0]->steps.size() - instruction.callee()->parameter_count();
  return work + count * (1 + loops) * (0.3 + kCallOverhead / std::max(LanesOf(instruction), 1.0));
}

void EstimateTotals(Plan& plan) {
  const auto bytes = [&](int32_t slot) -> double {
    const Step& step = plan.steps[slot];
    return step.copies * step.shape.ByteSize();
  };
  double live = 0;
  for (int32_t slot = 0; slot < std::ssize(plan.steps); ++slot) {
    if (plan.steps[slot].instruction->opcode() == Opcode::kParameter) live += bytes(slot);
  }
  for (int32_t slot = 0; slot < std::ssize(plan.steps); ++slot) {
    const Step& step = plan.steps[slot];
    const Opcode opcode = step.instruction->opcode();
    double freed = opcode == Opcode::kParameter ? bytes(slot) : 0;
    for (const Step::Operand& operand : step.operands) {
      if (operand.is_last_use) freed += bytes(operand.slot);
    }
    double needed = bytes(slot) + (opcode == Opcode::kBitcast ? TileBytes(*step.instruction) : 0);
    for (const Plan* callee : step.callees)
      needed = std::max(needed, step.copies * callee->peak_bytes);
    if (step.fills_scratch) needed += OperandBytes(*step.instruction);
    if (step.leaves_out_scratch && slot == plan.root && step.instruction->parent()->is_entry()) {
      needed += static_cast<double>(step.instruction->shape().ByteSize());
    }
    const bool reuses = OnlyPassesValuesOn(step) || opcode == Opcode::kDynamicUpdateSlice;
    if (const double during = live + needed - (reuses ? freed : 0); during > plan.peak_bytes) {
      plan.peak_bytes = during;
      plan.at_peak = step.instruction;
    }
    live += (step.is_used ? bytes(slot) : 0) - freed;
    for (const Step::Reader& reader : step.readers) live += bytes(reader.slot);
    plan.work += step.copies * (step.work + CalleeWork(step));
  }
}

}  // namespace hloscope::eval
