// softmax(scale * q . k + bias, masked) . v, and its gradients. Inside, every array is
// [batch, head, position, feature], and scores are [batch, head, query, key].

#include <absl/strings/match.h>

#include "core/base/status_macros.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"

namespace hloscope::library {
namespace {

using enum Opcode;
using enum ComparisonDirection;

constexpr absl::string_view kAttentionSection = "cudnn_fmha_backend_config";
constexpr int64_t kHead = 1;
constexpr int64_t kQuery = 2;
constexpr int64_t kKey = 3;
constexpr double kMaskedScore = -1e30;  // Finite, so that a row masked throughout makes no NaN.

struct AttentionConfig {
  double scale;
  bool is_causal;
  bool has_lengths;
  int64_t window;  // How many keys a query sees, itself included. 0 is all.
};

absl::StatusOr<AttentionConfig> ReadAttentionConfig(Config& config, const HloInstruction& call) {
  const absl::string_view mask =
      config.Choice("mask_type", {"NO_MASK", "PADDING", "CAUSAL", "PADDING_CAUSAL"});
  const AttentionConfig attention = {
      .scale = config.Number("fmha_scale"),
      .is_causal = absl::EndsWith(mask, "CAUSAL") || config.Flag("is_causal_mask"),
      .has_lengths = absl::StartsWith(mask, "PADDING"),
      .window = config.Integer("sliding_window_length")};
  HLOSCOPE_RETURN_IF_ERROR(config.status());
  if (config.Number("dropout_rate") != 0)
    return Invalid("has dropout, whose bits only cuDNN knows");
  if (config.Integer("max_seg_per_batch") > 1) return Invalid("has packed sequences");
  if (config.Flag("is_paged_attention")) return Invalid("has paged keys and values");
  if (!call.callees().empty()) return Invalid("has a computation that changes its scores");
  if (attention.window != 0 && !attention.is_causal) {
    return Invalid("has a sliding window without a causal mask");
  }
  return attention;
}

// Which of an operand's two other dimensions a product contracts.
enum class Contracts : bool { kPositions, kFeatures };

absl::StatusOr<Op> Arranged(Expansion& e, Op operand, const Dims& batch, const Dims& contracting,
                            Contracts contracts) {
  const Dims free = OtherDims(4, Joined({batch, contracting}));
  const Dims order = contracts == Contracts::kFeatures ? Joined({batch, free, contracting})
                                                       : Joined({batch, contracting, free});
  if (operand->shape().rank() != 4 || batch.size() != 2 || contracting.size() != 1 ||
      order.size() != 4 || !IsPermutation(order)) {
    return Invalid("needs %s to have a batch, a head, a position and a feature dimension",
                   operand->name());
  }
  return e.As(e.Transpose(operand, order), e.working_type());
}

absl::StatusOr<Op> ArrangedAsRight(Expansion& e, Op operand, const DotDimensionNumbers& n,
                                   Contracts contracts) {
  return Arranged(e, operand, n.rhs_batch, n.rhs_contracting, contracts);
}

// [batch, heads, times, position, feature], for heads that each serve several of the queries'.
Dims GroupedHeads(const Shape& shared, int64_t heads) {
  const Dims& d = shared.dimensions();
  return {d[0], d[kHead], d[kHead] == 0 ? 0 : heads / d[kHead], d[2], d[3]};
}

Op RepeatHeads(Expansion& e, Op shared, Op q) {
  const int64_t heads = q->shape().dimension(kHead);
  if (shared->shape().dimension(kHead) == heads) return shared;
  return e.Reshape(
      e.builder().Broadcast(shared, GroupedHeads(shared->shape(), heads), {0, 1, 3, 4}),
      shared->shape().WithDimension(kHead, heads).dimensions());
}

Op SumHeads(Expansion& e, Op gradient, Op shared, Op q) {
  const int64_t heads = q->shape().dimension(kHead);
  if (shared->shape().dimension(kHead) == heads) return gradient;
  return e.Reduce(kAdd, e.Reshape(gradient, GroupedHeads(shared->shape(), heads)), {2});
}

Op PerHeadDot(Expansion& e, Op lhs, int64_t lhs_summed, Op rhs, int64_t rhs_summed) {
  return e.builder().Dot(lhs, rhs, DotAttributes({{0, 1}, {lhs_summed}, {0, 1}, {rhs_summed}}, {}),
                         e.working_type());
}

Op Scores(Expansion& e, const AttentionConfig& attention, Op q, Op k, Op bias) {
  const Op scores = e.Scale(PerHeadDot(e, q, 3, k, 3), attention.scale);
  if (bias == nullptr) return scores;
  e.Describe("bias");
  return e.Apply(kAdd, scores, e.Stretch(bias, scores));
}

// Where a query sees a key; null if everywhere. It takes the operands that hold the lengths.
Op Visible(Expansion& e, const AttentionConfig& attention, Op scores) {
  if (!attention.is_causal && !attention.has_lengths) return nullptr;
  HloBuilder& b = e.builder();
  const Shape positions = Shape::Array(ElementType::kS32, scores->shape().dimensions());
  const Op query = b.Iota(positions, kQuery);
  const Op key = b.Iota(positions, kKey);
  Op visible = nullptr;
  const auto require = [&](Op condition) {
    visible = visible == nullptr ? condition : b.Binary(kAnd, visible, condition);
  };
  if (attention.is_causal) {
    e.Describe(attention.window == 0 ? "causal mask" : "sliding window");
    require(b.Compare(kLe, key, query));
  }
  if (attention.window != 0) {
    require(b.Compare(kGt, key, e.Apply(kSubtract, query, static_cast<double>(attention.window))));
  }
  if (attention.has_lengths) {
    e.Describe("padding mask");
    require(b.Compare(kLt, query, e.Along(e.NextOperand("query_lengths"), query, {0})));
    require(b.Compare(kLt, key, e.Along(e.NextOperand("key_lengths"), key, {0})));
  }
  return visible;
}

Op Where(Expansion& e, Op visible, Op value, double otherwise) {
  return visible == nullptr ? value : e.builder().Select(visible, value, e.Fill(value, otherwise));
}

Op LessRows(Expansion& e, Op scores, Op by_row) {
  return e.Apply(kSubtract, scores, e.Along(by_row, scores, {0, kHead, kQuery}));
}

// The gradient of a bias that was stretched over the scores.
Op SumLike(Expansion& e, Op gradient, const Shape& bias) {
  Dims stretched;
  for (int64_t d = 0; d < 4; ++d) {
    const int64_t own = d - (4 - bias.rank());
    if (own < 0 || bias.dimension(own) == 1) stretched.push_back(d);
  }
  return e.Reshape(e.Reduce(kAdd, gradient, stretched), bias.dimensions());
}

}  // namespace

Read Attention(const HloInstruction& call) {
  Expansion e(call, kAttentionSection);
  HloBuilder& b = e.builder();
  HLOSCOPE_ASSIGN_OR_RETURN(const AttentionConfig attention, ReadAttentionConfig(e.config(), call));
  const DotDimensionNumbers first = e.config().DotDimensions("bmm1_dot_dimension_numbers");
  const DotDimensionNumbers second = e.config().DotDimensions("bmm2_dot_dimension_numbers");
  e.Describe("attention");
  HLOSCOPE_ASSIGN_OR_RETURN(const Op q, Arranged(e, e.NextOperand("q"), first.lhs_batch,
                                                 first.lhs_contracting, Contracts::kFeatures));
  HLOSCOPE_ASSIGN_OR_RETURN(const Op k,
                            ArrangedAsRight(e, e.NextOperand("k"), first, Contracts::kFeatures));
  HLOSCOPE_ASSIGN_OR_RETURN(const Op v,
                            ArrangedAsRight(e, e.NextOperand("v"), second, Contracts::kPositions));
  const Op bias = e.operands_left() % 2 == 1 ? e.NextOperand("bias") : nullptr;

  Op scores = Scores(e, attention, q, RepeatHeads(e, k, q), bias);
  const Op visible = Visible(e, attention, scores);
  scores = Where(e, visible, scores, kMaskedScore);
  const Op largest = e.Reduce(kMaximum, scores, {kKey});
  const Op powers = b.Unary(kExp, LessRows(e, scores, largest));
  const Op total = e.Reduce(kAdd, powers, {kKey});
  const Op weights = e.Apply(kDivide, powers, e.Along(total, powers, {0, kHead, kQuery}));
  const Op output = PerHeadDot(e, Where(e, visible, weights, 0), kKey, RepeatHeads(e, v, q), 2);
  if (e.results().size() == 1) return e.Finish({output});
  const Op log_sums = e.Apply(kAdd, largest, b.Unary(kLog, total));
  return e.Finish({output, e.Reshape(log_sums, e.results()[1].dimensions())});
}

Read AttentionGradients(const HloInstruction& call) {
  Expansion e(call, kAttentionSection);
  Config& config = e.config();
  HLOSCOPE_ASSIGN_OR_RETURN(const AttentionConfig attention, ReadAttentionConfig(config, call));
  e.Describe("attention gradients");
  const auto next = [&](absl::string_view name, const DotDimensionNumbers& n, Contracts contracts) {
    return ArrangedAsRight(e, e.NextOperand(name), n, contracts);
  };
  const DotDimensionNumbers of_q = config.DotDimensions("bmm1_grad_gemm1_dot_dimension_numbers");
  const DotDimensionNumbers of_k = config.DotDimensions("bmm1_grad_gemm2_dot_dimension_numbers");
  const DotDimensionNumbers of_o = config.DotDimensions("bmm2_grad_gemm1_dot_dimension_numbers");
  const DotDimensionNumbers of_v = config.DotDimensions("bmm2_grad_gemm2_dot_dimension_numbers");
  HLOSCOPE_ASSIGN_OR_RETURN(const Op q, next("q", of_q, Contracts::kPositions));
  HLOSCOPE_ASSIGN_OR_RETURN(const Op k, next("k", of_k, Contracts::kPositions));
  HLOSCOPE_ASSIGN_OR_RETURN(const Op v, next("v", of_v, Contracts::kFeatures));
  const Op log_sums = e.Reshape(e.NextOperand("stats"), DimSpan(q->shape().dimensions()).first(3));
  HLOSCOPE_ASSIGN_OR_RETURN(const Op d_output, next("d_output", of_o, Contracts::kPositions));
  const Op bias = e.operands_left() % 2 == 0 ? e.NextOperand("bias") : nullptr;
  HLOSCOPE_ASSIGN_OR_RETURN(const Op output, next("output", of_o, Contracts::kPositions));

  const Op keys = RepeatHeads(e, k, q);
  const Op scores = Scores(e, attention, q, keys, bias);
  const Op visible = Visible(e, attention, scores);
  const Op weights =
      e.builder().Unary(kExp, Where(e, visible, LessRows(e, scores, log_sums), kMaskedScore));
  const Op d_weights = PerHeadDot(e, d_output, 3, RepeatHeads(e, v, q), 3);
  const Op expected = e.Reduce(kAdd, e.Apply(kMultiply, d_output, output), {3});
  const Op d_scores = e.Apply(kMultiply, weights, LessRows(e, d_weights, expected));
  const Op d_product = e.Scale(d_scores, attention.scale);
  Instructions results = {PerHeadDot(e, d_product, kKey, keys, 2),
                          SumHeads(e, PerHeadDot(e, d_product, kQuery, q, 2), k, q),
                          SumHeads(e, PerHeadDot(e, weights, kQuery, d_output, 2), v, q)};
  if (bias != nullptr && e.results().size() == 4) {
    results.push_back(SumLike(e, d_scores, bias->shape()));
  }
  return e.Finish(results);
}

}  // namespace hloscope::library
