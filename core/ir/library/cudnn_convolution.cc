// The window, labels and groups of each of these calls describe the forward convolution x, w -> y.

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_inference.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"

namespace hloscope::library {
namespace {

using enum Opcode;

constexpr absl::string_view kConvolutionSection = "cudnn_conv_backend_config";

absl::StatusOr<ConvolutionAttributes> ForwardAttributes(Expansion& e, const HloInstruction& call) {
  const auto& a = call.attributes<CustomCallAttributes>();
  if (!a.dimensions) return Invalid("has no dim_labels");
  if (call.operand_count() < 2) return Invalid("needs two arrays to convolve");
  if (e.config().Has("reordered_int8_nchw_vect") && e.config().Flag("reordered_int8_nchw_vect")) {
    return Invalid("has reordered_int8_nchw_vect, an order of the kernel that only cuDNN knows");
  }
  return ConvolutionAttributes(a.window, *a.dimensions, a.feature_group_count, a.batch_group_count,
                               {});
}

// After this, every label is a dimension of its array, and the groups divide the features.
absl::Status CheckGradient(ConvolutionAttributes forward, const Shape& x, const Shape& w,
                           const Shape& y) {
  constexpr int64_t kLargest = int64_t{1} << 31;  // So that no padding overflows.
  const auto is_plain = [&](const WindowDimension& d) {
    return d.base_dilation == 1 && d.stride < kLargest && d.window_dilation < kLargest &&
           d.padding_low < kLargest && d.padding_low > -kLargest;
  };
  if (forward.batch_group_count != 1 || !std::ranges::all_of(forward.window, is_plain)) {
    return Invalid("has a window or batch groups whose gradient is not understood");
  }
  const absl::StatusOr<Shape> made = InferShape({.opcode = kConvolution,
                                                 .operands = {x, w},
                                                 .attributes = std::move(forward),
                                                 .declared = y,
                                                 .allow_mixed_float_widths = true});
  if (!made.ok())
    return Invalid("is the gradient of a convolution that %s", made.status().message());
  if (made->rank() != y.rank()) return Invalid("has arrays of different ranks");
  return absl::OkStatus();
}

int64_t Reach(int64_t size, int64_t step) { return size == 0 ? 0 : (size - 1) * step + 1; }

// From [..., i, group * o] to [..., o, group * i], under the labels `n`.
Op SwapGroupedFeatures(Expansion& e, Op w, int64_t groups, ConvolutionDimensionNumbers& n) {
  const Dims spatial = SelectDims(w->shape().dimensions(), n.kernel_spatial);
  const int64_t rank = std::ssize(spatial);
  const int64_t inputs = w->shape().dimension(n.kernel_input_feature);
  const int64_t outputs = w->shape().dimension(n.kernel_output_feature) / groups;
  w = e.Transpose(w, Joined({n.kernel_spatial, {n.kernel_input_feature, n.kernel_output_feature}}));
  w = e.Reshape(w, Joined({spatial, {inputs, groups, outputs}}));
  w = e.Transpose(w, Joined({IotaDims(rank), {rank + 2, rank + 1, rank}}));
  n.kernel_spatial = IotaDims(rank);
  n.kernel_input_feature = rank;
  n.kernel_output_feature = rank + 1;
  return e.Reshape(w, Joined({spatial, {outputs, groups * inputs}}));
}

Activation ActivationMode(Config& config) {
  const absl::string_view mode = config.Choice(
      "activation_mode",
      {"kNone", "kSigmoid", "kRelu", "kRelu6", "", "kTanh", "", "kElu", "kLeakyRelu"});
  if (mode == "kSigmoid") return Activation::kSigmoid;
  if (mode == "kRelu") return Activation::kRelu;
  if (mode == "kRelu6") return Activation::kRelu6;
  if (mode == "kTanh") return Activation::kTanh;
  if (mode == "kElu") return Activation::kElu;
  return mode == "kLeakyRelu" ? Activation::kLeakyRelu : Activation::kNone;
}

// Integers are summed exactly, whatever the type of the result.
Op Convolve(Expansion& e, ConvolutionAttributes attributes, ElementType float_type) {
  e.Describe("convolution");
  const Op x = e.NextOperand("x");
  const Op w = e.NextOperand("w");
  const bool is_exact = IsInteger(x->shape().element_type());
  return e.builder().Convolution(x, w, std::move(attributes),
                                 is_exact ? ElementType::kS32 : float_type);
}

Op Saturate(Expansion& e, Op y) {
  if (e.results()[0].element_type() != ElementType::kS8) return y;
  return e.Apply(kMinimum, e.Apply(kMaximum, y, -128), 127);
}

}  // namespace

Read ConvolutionForward(const HloInstruction& call) {
  Expansion e(call, kConvolutionSection);
  HLOSCOPE_ASSIGN_OR_RETURN(const ConvolutionAttributes forward, ForwardAttributes(e, call));
  return e.Finish({Saturate(e, Convolve(e, forward, e.results()[0].element_type()))});
}

Read ConvolutionWithEpilogue(const HloInstruction& call) {
  Expansion e(call, kConvolutionSection);
  HLOSCOPE_ASSIGN_OR_RETURN(const ConvolutionAttributes forward, ForwardAttributes(e, call));
  Config& config = e.config();
  const Op bias_operand = call.operands()[std::min<int64_t>(2, call.operand_count() - 1)];
  const bool is_wide = bias_operand->shape().element_type() == ElementType::kF64;
  const ElementType type = !IsInteger(e.working_type()) ? e.working_type()
                           : is_wide                    ? ElementType::kF64
                                                        : ElementType::kF32;
  Op z = e.Scale(e.As(Convolve(e, forward, type), type), config.Number("conv_result_scale"));
  e.Describe("bias");
  z = e.Apply(kAdd, z, e.Along(e.NextOperand("bias"), z, {forward.dimensions.output_feature}));
  if (e.operands_left() > 0) {
    e.Describe("side input");
    const Op side = e.As(e.NextOperand("side"), type);
    z = e.Apply(kAdd, z, e.Scale(side, config.Number("side_input_scale")));
  }
  const Activation activation = ActivationMode(config);
  const double slope = activation == Activation::kLeakyRelu ? config.Number("leakyrelu_alpha") : 0;
  return e.Finish({Saturate(e, e.Activate(activation, z, slope))});
}

// dy, spread out by the stride, under the reversed kernel with its features swapped.
Read ConvolutionInputGradient(const HloInstruction& call) {
  Expansion e(call, kConvolutionSection);
  HLOSCOPE_ASSIGN_OR_RETURN(ConvolutionAttributes a, ForwardAttributes(e, call));
  e.Describe("input gradient of convolution");
  const Op dy = e.NextOperand("dy");
  Op w = e.NextOperand("w");
  const Shape& dx = e.results()[0];
  HLOSCOPE_RETURN_IF_ERROR(CheckGradient(a, dx, w->shape(), dy->shape()));

  ConvolutionDimensionNumbers& n = a.dimensions;
  for (size_t i = 0; i < a.window.size(); ++i) {
    WindowDimension& d = a.window[i];
    const int64_t span = Reach(d.size, d.window_dilation) - 1;
    d.base_dilation = std::exchange(d.stride, 1);
    d.padding_low = span - d.padding_low;
    d.padding_high = dx.dimension(n.input_spatial[i]) + span - d.padding_low -
                     Reach(dy->shape().dimension(n.output_spatial[i]), d.base_dilation);
    d.reversed = !d.reversed;
  }
  if (a.feature_group_count > 1) {
    w = SwapGroupedFeatures(e, w, a.feature_group_count, n);
  } else {
    std::swap(n.kernel_input_feature, n.kernel_output_feature);
  }
  std::swap(n.input_batch, n.output_batch);
  std::swap(n.input_feature, n.output_feature);
  std::swap(n.input_spatial, n.output_spatial);
  return e.Finish({e.builder().Convolution(dy, w, a, dx.element_type())});
}

// x under dy as the kernel, with batch and features in each other's parts.
Read ConvolutionKernelGradient(const HloInstruction& call) {
  Expansion e(call, kConvolutionSection);
  HLOSCOPE_ASSIGN_OR_RETURN(ConvolutionAttributes a, ForwardAttributes(e, call));
  e.Describe("kernel gradient of convolution");
  const Op x = e.NextOperand("x");
  const Op dy = e.NextOperand("dy");
  const Shape& dw = e.results()[0];
  HLOSCOPE_RETURN_IF_ERROR(CheckGradient(a, x->shape(), dw, dy->shape()));

  const ConvolutionDimensionNumbers n = a.dimensions;
  Dims reversed;
  for (size_t i = 0; i < a.window.size(); ++i) {
    WindowDimension& d = a.window[i];
    const int64_t taps = std::exchange(d.size, dy->shape().dimension(n.output_spatial[i]));
    std::swap(d.stride, d.window_dilation);
    d.padding_high = Reach(taps, d.stride) - 1 + Reach(d.size, d.window_dilation) - d.padding_low -
                     x->shape().dimension(n.input_spatial[i]);
    if (std::exchange(d.reversed, false)) reversed.push_back(n.kernel_spatial[i]);
  }
  a.dimensions = {n.input_feature,        n.input_batch,           n.input_spatial,
                  n.output_batch,         n.output_feature,        n.output_spatial,
                  n.kernel_input_feature, n.kernel_output_feature, n.kernel_spatial};
  std::swap(a.feature_group_count, a.batch_group_count);
  const Op sums = e.builder().Convolution(x, dy, a, dw.element_type());
  return e.Finish({reversed.empty() ? sums : e.builder().Reverse(sums, reversed)});
}

}  // namespace hloscope::library
