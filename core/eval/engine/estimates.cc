#include "core/eval/engine/estimates.h"

#include <algorithm>
#include <cmath>

#include "core/ir/shape/tiling.h"

namespace hloscope::eval {
namespace {

constexpr double kStepOverhead = 150;
constexpr double kCallOverhead = 8;  // Of one loop of a LaneProgram, however few its lanes.

double Elements(const Shape& shape) {
  return (shape.is_tuple() && shape.tuple_size() > 0 ? shape.element(0) : shape).element_count();
}

double Taps(const Window& window) {
  double taps = 1;
  for (const WindowDimension& dimension : window) taps *= dimension.size;
  return taps;
}

// How often an instruction applies its scalar functions, and to how many elements at a time.
struct Applications {
  double count = 0;
  double lanes = 1;
};

Applications ApplicationsOf(const HloInstruction& instruction) {
  const double results = Elements(instruction.shape());
  const auto operand = [&](int64_t i) { return Elements(instruction.operand(i)->shape()); };
  switch (instruction.opcode()) {
    case Opcode::kReduce:
      return {operand(0), instruction.operand_count() == 2 ? operand(0) : results};
    case Opcode::kReduceWindow:
      return {results * Taps(instruction.attributes<WindowAttributes>().window), results};
    case Opcode::kSelectAndScatter:
      return {operand(1) * Taps(instruction.attributes<WindowAttributes>().window), operand(1)};
    case Opcode::kScatter:
      return {operand(instruction.operand_count() - 1), 4};
    case Opcode::kSort: {
      const int64_t dimension = instruction.attributes<SortAttributes>().dimension;
      return {results * std::log2(1.0 + instruction.operand(0)->shape().dimension(dimension)), 4};
    }
    default:
      return {results, results};
  }
}

double ProductWork(const HloInstruction& instruction, double depth) {
  const bool in_blas = !IsInteger(instruction.shape().element_type());
  return Elements(instruction.shape()) * depth / (in_blas ? 24 : 1);
}

// Beyond reading its operands and writing its result.
double ArithmeticWork(const HloInstruction& instruction) {
  const double results = Elements(instruction.shape());
  const auto depth = [&](const DotDimensionNumbers& numbers) {
    return Product(
        SelectDims(instruction.operand(0)->shape().dimensions(), numbers.lhs_contracting));
  };
  switch (instruction.opcode()) {
    case Opcode::kDot:
    case Opcode::kScaledDot:
      return ProductWork(instruction, depth(instruction.attributes<DotAttributes>().dimensions));
    case Opcode::kRaggedDot:
      return ProductWork(instruction,
                         depth(instruction.attributes<RaggedDotAttributes>().dimensions)) *
             Elements(instruction.operand(2)->shape());
    case Opcode::kConvolution: {
      const auto& convolution = instruction.attributes<ConvolutionAttributes>();
      const Shape& kernel = instruction.operand(1)->shape();
      const double features =
          std::max<double>(1, kernel.dimension(convolution.dimensions.kernel_output_feature));
      const double patch = Elements(kernel) / features;
      const double groups = 1.0 * convolution.feature_group_count * convolution.batch_group_count;
      return ProductWork(instruction, patch) + results / features * groups * patch;
    }
    case Opcode::kCholesky:
    case Opcode::kTriangularSolve:
      return results * instruction.operand(0)->shape().dimensions().back() / 2;
    case Opcode::kFft:
    case Opcode::kTopK:
      return 40 * Elements(instruction.operand(0)->shape());
    case Opcode::kRng:
    case Opcode::kRngBitGenerator:
    case Opcode::kBatchNormTraining:
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormGrad:
      return 5.0 * instruction.shape().ByteSize();
    default:
      const bool calls_library = instruction.attributes().get_if<AccuracyAttributes>() != nullptr ||
                                 instruction.opcode() == Opcode::kPower;
      return calls_library ? 3 * results : 0;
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

double CalleeWork(const Step& step) {
  double sum = 0;
  double most = 0;
  for (size_t i = 0; i < step.callees.size(); ++i) {
    if (!step.functions.empty() && step.functions[i].is_compiled()) continue;
    sum += step.callees[i]->work;
    most = std::max(most, step.callees[i]->work);
  }
  const HloInstruction& instruction = *step.instruction;
  if (!step.functions.empty()) return sum * ApplicationsOf(instruction).count;
  return instruction.opcode() == Opcode::kConditional ? most : sum;
}

}  // namespace

double OwnWork(const Step& step) {
  const HloInstruction& instruction = *step.instruction;
  double work = kStepOverhead + 20.0 * instruction.shape().tuple_size();
  if (OnlyPassesValuesOn(step)) return work;
  const bool in_place = instruction.opcode() == Opcode::kDynamicUpdateSlice;
  work += Elements(in_place ? instruction.operand(1)->shape() : instruction.shape()) / 2;
  if (step.functions.empty()) return work + ArithmeticWork(instruction);
  const auto [count, lanes] = ApplicationsOf(instruction);
  const double loops = step.callees[0]->steps.size() - instruction.callee()->parameter_count();
  return work + count * (1 + loops) * (0.3 + kCallOverhead / std::max(lanes, 1.0));
}

void EstimateTotals(Plan& plan) {
  const auto bytes = [&](int32_t slot) -> double {
    const Step& step = plan.steps[slot];
    return step.stays_scalar ? 0 : step.instruction->shape().ByteSize();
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
    for (const Plan* callee : step.callees) needed = std::max(needed, callee->peak_bytes);
    const bool reuses = OnlyPassesValuesOn(step) || opcode == Opcode::kDynamicUpdateSlice;
    if (const double during = live + needed - (reuses ? freed : 0); during > plan.peak_bytes) {
      plan.peak_bytes = during;
      plan.at_peak = step.instruction;
    }
    live += (step.is_used ? bytes(slot) : 0) - freed;
    for (const Step::Reader& reader : step.readers) live += bytes(reader.slot);
    plan.work += step.work + CalleeWork(step);
  }
}

}  // namespace hloscope::eval
