// A product, and then the list of ops that is fused into it.

#include <algorithm>
#include <bit>
#include <utility>

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"

namespace hloscope::library {
namespace {

using enum Opcode;

constexpr std::pair<absl::string_view, Activation> kFusedActivations[] = {
    {"RELU", Activation::kRelu},        {"RELU6", Activation::kRelu6},
    {"ELU", Activation::kElu},          {"TANH", Activation::kTanh},
    {"SIGMOID", Activation::kSigmoid},  {"SWISH", Activation::kSilu},
    {"GELU_ERF", Activation::kGeluErf}, {"GELU_TANH", Activation::kGeluTanh},
};

// A vector that is added lies along `features`.
Read FinishWithFusedOps(Expansion& e, Op z, int64_t features) {
  Config& config = e.config();
  if (config.Flag("optimization_config.weights_prepacked")) {
    return Invalid("has weights_prepacked, an order of the weights that only oneDNN knows");
  }
  std::vector<double> factors = config.Numbers("fusions.alpha");
  for (const int64_t bits : config.Integers("fusions.alpha_typecast")) {
    factors.push_back(std::bit_cast<float>(static_cast<int32_t>(bits)));
  }
  size_t factors_used = 0;
  for (const std::string& name : config.Names("fusions.ops")) {
    const auto* activation = std::ranges::find(kFusedActivations, absl::string_view(name),
                                               [](const auto& row) { return row.first; });
    if (activation != std::end(kFusedActivations)) {
      z = e.Activate(activation->second, z);
    } else if (name == "BIAS" || name == "BINARY_ADD" || name == "SUM") {
      e.Describe(name == "BIAS" ? "bias" : "add");
      const Op term = e.NextOperand("term");
      const bool is_vector = term->shape().rank() == 1 && term->shape().dimension(0) != 1;
      z = e.Apply(kAdd, z, is_vector ? e.Along(term, z, {features}) : e.Stretch(term, z));
    } else if (name == "LINEAR" && factors_used < factors.size()) {
      e.Describe("scale");
      z = e.Scale(z, factors[factors_used++]);
    } else {
      return Invalid("has the fused op %s, which is not understood", absl::Utf8SafeCEscape(name));
    }
  }
  return e.Finish({z});
}

// Each number in a convolution's lists is written one too high, so that none is zero.
Dims OneLess(Config& config, absl::string_view key) {
  Dims numbers = config.Integers(key);
  for (int64_t& number : numbers) --number;
  return numbers;
}

}  // namespace

Read OneDnnMatmul(const HloInstruction& call) {
  Expansion e(call, "onednn_matmul_config");
  e.Describe("matmul");
  const Op a = e.NextOperand("a");
  const Op b = e.NextOperand("b");
  const int64_t rank = a->shape().rank();
  if (rank < 2 || b->shape().rank() != rank) return Invalid("needs matrices of one rank");
  const Dims batch = IotaDims(rank - 2);
  const DotDimensionNumbers n = {batch,
                                 {rank - (e.config().Flag("transpose_a") ? 2 : 1)},
                                 batch,
                                 {rank - (e.config().Flag("transpose_b") ? 1 : 2)}};
  return FinishWithFusedOps(e, e.builder().Dot(a, b, DotAttributes(n, {}), e.working_type()),
                            rank - 1);
}

Read OneDnnConvolution(const HloInstruction& call) {
  Expansion e(call, "onednn_conv_config");
  Config& config = e.config();
  e.Describe("convolution");
  const Op x = e.NextOperand("x");
  const Op w = e.NextOperand("w");
  const ConvolutionDimensionNumbers n = {config.Integer("input.data.batch_dim"),
                                         config.Integer("input.data.feature_dim"),
                                         OneLess(config, "input.data.spatial_dims"),
                                         config.Integer("kernel.filter.input_feature_dim"),
                                         config.Integer("kernel.filter.output_feature_dim"),
                                         OneLess(config, "kernel.filter.spatial_dims"),
                                         config.Integer("output.data.batch_dim"),
                                         config.Integer("output.data.feature_dim"),
                                         OneLess(config, "output.data.spatial_dims")};
  Window window;
  for (const int64_t d : n.kernel_spatial) {
    if (d < 0 || d >= w->shape().rank()) return Invalid("has a kernel without dimension %d", d);
    window.push_back({.size = w->shape().dimension(d)});
  }
  for (const auto& [key, field] :
       {std::pair("strides", &WindowDimension::stride),
        std::pair("pad_left", &WindowDimension::padding_low),
        std::pair("pad_right", &WindowDimension::padding_high),
        std::pair("window_dilations", &WindowDimension::window_dilation)}) {
    const Dims numbers = OneLess(config, absl::StrCat("window.", key));
    if (numbers.size() != window.size())
      return Invalid("has %s of another rank than its kernel", key);
    for (size_t i = 0; i < window.size(); ++i) window[i].*field = numbers[i];
  }
  const int64_t groups = std::max<int64_t>(config.Integer("feature_groups"), 1);
  const Op y = e.builder().Convolution(x, w, {window, n, groups, 1, {}}, e.working_type());
  return FinishWithFusedOps(e, y, n.output_feature);
}

}  // namespace hloscope::library
