#include "core/ir/op/work.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/ir/op/custom_calls.h"
#include "core/ir/storage/traffic.h"

namespace hloscope {
namespace {

double Elements(const HloInstruction* instruction) { return ElementsOf(instruction->shape()); }

// A `?` counts as 1, as it does among a shape's elements.
double Size(const HloInstruction* array, int64_t dimension) {
  const int64_t size = array->shape().dimension(dimension);
  return size == Shape::kUnbounded ? 1 : static_cast<double>(size);
}

double WindowSize(const HloInstruction& op) {
  double size = 1;
  for (const WindowDimension& dimension : op.attributes<WindowAttributes>().window) {
    size *= static_cast<double>(dimension.size);
  }
  return size;
}

double Log2(double size) { return std::ceil(std::log2(std::max(size, 1.0))); }

double TopKDepth(int64_t k) { return Log2(static_cast<double>(k) + 1); }

double DotFlops(const HloInstruction& dot, const DotDimensionNumbers& numbers) {
  double terms = 1;
  for (const int64_t dimension : numbers.lhs_contracting) terms *= Size(dot.operand(0), dimension);
  return 2 * Elements(&dot) * terms;
}

double ContractionFlops(const HloInstruction& op) {
  const HloInstruction* lhs = op.operand(0);
  switch (op.opcode()) {
    case Opcode::kDot:
    case Opcode::kScaledDot:
      return DotFlops(op, op.attributes<DotAttributes>().dimensions);
    case Opcode::kRaggedDot: {
      // Groups that share out the contraction add a dimension to the result, but no work.
      const auto& a = op.attributes<RaggedDotAttributes>();
      const bool shared = std::ranges::count(a.dimensions.lhs_contracting, a.lhs_ragged_dims[0]);
      return DotFlops(op, a.dimensions) / (shared ? std::max(Size(&op, 0), 1.0) : 1);
    }
    case Opcode::kConvolution: {
      const int64_t outputs =
          op.attributes<ConvolutionAttributes>().dimensions.kernel_output_feature;
      return 2 * Elements(&op) * Elements(op.operand(1)) /
             std::max(Size(op.operand(1), outputs), 1.0);
    }
    case Opcode::kFft: {
      double levels = 1;  // XLA multiplies those of the dimensions, and we keep to its figure.
      for (const int64_t length : op.attributes<FftAttributes>().length) {
        levels *= std::floor(std::log2(std::max<double>(length, 2)));
      }
      return 8 * Elements(lhs) * levels;  // A complex multiply-add at each level.
    }
    case Opcode::kCholesky:
      return Elements(lhs) * Size(lhs, lhs->shape().rank() - 1) / 3;
    default:  // triangular-solve, counted as XLA does: like a product with the whole matrix.
      return 2 * Elements(&op) * Size(lhs, lhs->shape().rank() - 1);
  }
}

// How often it applies its scalar computation, or if it has none, one operation.
double Applications(const HloInstruction& op) {
  switch (op.opcode()) {
    case Opcode::kReduce:
    case Opcode::kMap:
      return Elements(op.operand(0));
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
    case Opcode::kReduceScatter: {
      double elements = 0;
      for (const HloInstruction* operand : op.operands()) elements += Elements(operand);
      return elements;
    }
    case Opcode::kRng:
    case Opcode::kBitcastConvert:
      return Elements(&op);
    case Opcode::kRngBitGenerator:
      return ElementsOf(op.shape().is_tuple() ? op.shape().elements().back() : op.shape());
    case Opcode::kReduceWindow:
      return Elements(&op) * WindowSize(op);
    case Opcode::kSelectAndScatter:
      return Elements(op.operand(1)) * WindowSize(op);
    case Opcode::kScatter:
      return Elements(op.operands().back());
    case Opcode::kScan:
      return Size(op.operand(0), op.attributes<ScanAttributes>().dimension);
    case Opcode::kSort:
      return Elements(&op) * Log2(Size(op.operand(0), op.attributes<SortAttributes>().dimension));
    case Opcode::kTopK:
      return Elements(op.operand(0)) * TopKDepth(op.attributes<TopKAttributes>().k);
    case Opcode::kFusion:
      return 1;
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormTraining:
    case Opcode::kBatchNormGrad:
      return 4 * Elements(&op);  // Subtract, divide, scale and shift.
    default:
      return IsElementwise(op.opcode()) ? Elements(&op) : 0;
  }
}

// How many pairs of a place of the window and a tap of it meet an element of the input, rather
// than padding or a hole between dilated elements.
double TapsOnData(const WindowDimension& window, int64_t input, int64_t output) {
  const double all = static_cast<double>(window.size) * static_cast<double>(output);
  constexpr int64_t kMostSteps = 1 << 20;
  constexpr int64_t kMostFactor = 1 << 30;
  for (const int64_t factor : {input, output, window.size, window.stride, window.window_dilation,
                               window.base_dilation, window.padding_low}) {
    if (factor > kMostFactor || factor < -kMostFactor) return all;
  }
  // Taps and places play the same part, so the fewer are walked and the others are counted.
  std::pair walked(window.size, window.window_dilation);
  std::pair counted(output, window.stride);
  if (walked.first > counted.first) std::swap(walked, counted);
  const auto [count, step] = counted;
  const int64_t period = window.base_dilation / std::gcd(step, window.base_dilation);
  if (walked.first * period > kMostSteps) return all;
  const int64_t end = (input - 1) * window.base_dilation;
  double taps = 0;
  for (int64_t i = 0; i < walked.first; ++i) {
    const int64_t start = i * walked.second - window.padding_low;
    if (start > end) break;
    int64_t first = start >= 0 ? 0 : (step - 1 - start) / step;
    const int64_t last = std::min(count - 1, (end - start) / step);
    const int64_t give_up = first + period;
    while (first < give_up && (start + first * step) % window.base_dilation != 0) ++first;
    const auto count = first < give_up && first <= last ? 1 + (last - first) / period : 0;
    taps += static_cast<double>(count);
  }
  return taps;
}

double ShareOnData(const HloInstruction& convolution) {
  const auto& a = convolution.attributes<ConvolutionAttributes>();
  double share = 1;
  for (size_t d = 0; d < a.window.size(); ++d) {
    const int64_t input = convolution.operand(0)->shape().dimension(a.dimensions.input_spatial[d]);
    const int64_t output = convolution.shape().dimension(a.dimensions.output_spatial[d]);
    if (output <= 0 || a.window[d].size <= 0) continue;
    share *= TapsOnData(a.window[d], input, output) /
             (static_cast<double>(a.window[d].size) * static_cast<double>(output));
  }
  return share;
}

}  // namespace

OpWork WorkOf(const HloInstruction& instruction) {
  if (FitsItsTarget(instruction)) {
    const auto operations = FindCustomCall(instruction)->operations;
    return operations == nullptr ? OpWork{}
                                 : OpWork{operations(instruction), BytesTouched(instruction)};
  }
  const bool contracts = IsContraction(instruction.opcode());
  return {contracts ? ContractionFlops(instruction) : Applications(instruction),
          BytesTouched(instruction)};
}

double FlopsOf(const HloInstruction& op, double operations, double flops_each) {
  switch (op.opcode()) {
    case Opcode::kConvolution:
      return std::round(operations * ShareOnData(op));
    case Opcode::kReduce:
    case Opcode::kReduceWindow:
      return std::max(operations - Elements(&op), 0.0) * flops_each;
    case Opcode::kReduceScatter:  // Each element of the result starts as one of the operand's.
      return std::round(operations * (1 - Elements(&op) / std::max(Elements(op.operand(0)), 1.0))) *
             flops_each;
    case Opcode::kSort:
      return Elements(&op) * Log2(Elements(&op));
    default:
      return operations * flops_each;
  }
}

double ElementsOf(const Shape& shape) {
  if (!shape.is_tuple()) return static_cast<double>(shape.element_count());
  return shape.tuple_size() == 0 ? 0 : ElementsOf(shape.element(0));
}

double TopKOperations(const HloInstruction& call) {
  return Elements(call.operand(0)) * TopKDepth(call.shape().element(0).dimensions().back());
}

}  // namespace hloscope
