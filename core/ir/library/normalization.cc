// Layer norms and softmax. A norm works on its array as [rows, features].

#include <bit>

#include "core/base/status_macros.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"

namespace hloscope::library {
namespace {

using enum Opcode;

class Rows {
 public:
  // The dimensions from `first_feature` on are the features.
  Rows(Expansion& e, const Shape& x, int64_t first_feature)
      : e_(e),
        rows_(Product(DimSpan(x.dimensions()).first(first_feature))),
        features_(Product(DimSpan(x.dimensions()).subspan(first_feature))) {}

  // Each takes the next operand, and gives it as [rows, features].
  Op Next(absl::string_view name) { return Take(name, {rows_, features_}); }
  Op NextByRow(absl::string_view name, Op like) { return e_.Along(Take(name, {rows_}), like, {0}); }
  Op NextByFeature(absl::string_view name, Op like) {
    return e_.Along(Take(name, {features_}), like, {1});
  }

  Op Mean(Op x) {
    return e_.Apply(kDivide, e_.Reduce(kAdd, x, {1}), static_cast<double>(features_));
  }

  // The result, the mean and the reciprocal of the standard deviation.
  Instructions Normalize(double epsilon) {
    const Op x = Next("x");
    const Op mean = Mean(x);
    const Op centred = e_.Apply(kSubtract, x, e_.Along(mean, x, {0}));
    const Op variance = Mean(e_.Apply(kMultiply, centred, centred));
    const Op factor = e_.builder().Unary(kRsqrt, e_.Apply(kAdd, variance, epsilon));
    const Op normal = e_.Apply(kMultiply, centred, e_.Along(factor, x, {0}));
    const Op scaled = e_.Apply(kMultiply, normal, NextByFeature("scale", x));
    return {e_.Apply(kAdd, scaled, NextByFeature("bias", x)), mean, factor};
  }

  // Those of x, the scale and the bias.
  Instructions Gradients() {
    const Op x = Next("x");
    const Op scale = NextByFeature("scale", x);
    const Op dy = Next("dy");
    const Op centred = e_.Apply(kSubtract, x, NextByRow("mean", x));
    const Op factor = NextByRow("factor", x);
    const Op normal = e_.Apply(kMultiply, centred, factor);
    const Op d_normal = e_.Apply(kMultiply, dy, scale);
    const Op slope = e_.Along(Mean(e_.Apply(kMultiply, d_normal, normal)), x, {0});
    const Op level = e_.Apply(kSubtract, d_normal, e_.Along(Mean(d_normal), x, {0}));
    const Op rest = e_.Apply(kSubtract, level, e_.Apply(kMultiply, normal, slope));
    return {e_.Apply(kMultiply, rest, factor),
            e_.Reduce(kAdd, e_.Apply(kMultiply, dy, normal), {0}), e_.Reduce(kAdd, dy, {0})};
  }

  Read Finish(Instructions results) {
    for (size_t i = 0; i < std::min(results.size(), e_.results().size()); ++i) {
      results[i] = e_.Reshape(results[i], e_.results()[i].dimensions());
    }
    return e_.Finish(results);
  }

 private:
  Op Take(absl::string_view name, DimSpan sizes) {
    return e_.As(e_.Reshape(e_.NextOperand(name), sizes), e_.working_type());
  }

  Expansion& e_;
  int64_t rows_;
  int64_t features_;
};

}  // namespace

Read CudnnNorm(const HloInstruction& call) {
  Expansion e(call, "cudnn_norm_backend_config");
  if (e.results()[0].rank() == 0) return Invalid("has no rows to normalise");
  Rows rows(e, e.results()[0], 1);
  const absl::string_view kind =
      e.config().Choice("kind", {"LAYER_FWD_INFER", "LAYER_FWD_TRAIN", "LAYER_BWD"});
  e.Describe(kind == "LAYER_BWD" ? "layer norm gradients" : "layer norm");
  if (kind == "LAYER_BWD") return rows.Finish(rows.Gradients());
  Instructions results = rows.Normalize(e.config().Number("epsilon"));
  if (kind == "LAYER_FWD_INFER") results.resize(1);
  return rows.Finish(results);
}

Read OneDnnLayerNorm(const HloInstruction& call) {
  Expansion e(call, "onednn_layer_norm_config");
  if (e.results()[0].rank() == 0) return Invalid("has no rows to normalise");
  if (!e.config().Names("fusions.ops").empty()) return Invalid("has ops fused into a norm");
  Rows rows(e, e.results()[0], e.results()[0].rank() - 1);
  e.Describe("layer norm");
  const auto bits = static_cast<int32_t>(e.config().Integer("epsilon_typecast"));
  return rows.Finish({rows.Normalize(std::bit_cast<float>(bits))[0]});
}

Read OneDnnSoftmax(const HloInstruction& call) {
  Expansion e(call, "onednn_softmax_config");
  e.Describe("softmax");
  const Op x = e.As(e.NextOperand("x"), e.working_type());
  const int64_t rank = x->shape().rank();
  // Before there was a config, it was always the last dimension.
  const int64_t written =
      call.annotations().backend_config.empty() ? -1 : e.config().Integer("softmax_axis");
  const int64_t axis = written < 0 ? written + rank : written;
  const Dims others = OtherDims(rank, {axis});
  const Op largest = e.Along(e.Reduce(kMaximum, x, {axis}), x, others);
  const Op powers = e.builder().Unary(kExp, e.Apply(kSubtract, x, largest));
  return e.Finish({e.Apply(kDivide, powers, e.Along(e.Reduce(kAdd, powers, {axis}), x, others))});
}

}  // namespace hloscope::library
