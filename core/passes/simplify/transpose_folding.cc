// Rewrites dot(transpose(x), y) to dot(x, y) with other dimension numbers, and likewise a
// convolution. The instruction changes in place, so its precision, window and group counts stay.

#include <absl/algorithm/container.h>

#include "core/passes/peephole.h"

namespace hloscope {
namespace {

using namespace peephole;

constexpr Rule kIntoDot = {"transpose-into-dot"};
constexpr Rule kIntoConvolution = {"transpose-into-convolution"};

bool ReadUntransposed(Simplifier& s, const Rule& rule, Op op, int side, Attributes attributes) {
  const Op transpose = op->operand(side);
  Instructions operands(op->operands().begin(), op->operands().end());
  operands[side] = transpose->operand(0);
  return s.Reroute(
      {rule, op, {transpose}}, operands, std::move(attributes),
      Sentence("$0 says which dimension plays which part, so with those renumbered it can "
               "read $2 without the transpose $1.",
               op, transpose, operands[side]));
}

bool FoldIntoDot(Simplifier& s, Op dot, int side) {
  const Op transpose = dot->operand(side);
  DotAttributes attributes = dot->attributes<DotAttributes>();
  DotDimensionNumbers& numbers = attributes.dimensions;
  Dims& batch = side == 0 ? numbers.lhs_batch : numbers.rhs_batch;
  Dims& contracting = side == 0 ? numbers.lhs_contracting : numbers.rhs_contracting;
  const Dims named = Joined({batch, contracting});
  const Dims& source = transpose->dimensions();
  if (!absl::c_is_sorted(SelectDims(source, OtherDims(std::ssize(source), named)))) {
    return s.Decline(
        kIntoDot, dot,
        Sentence("$1 reorders the free dimensions of $0. A dot keeps those in order, so "
                 "its result would need a transpose instead.",
                 dot, transpose));
  }
  batch = SelectDims(source, batch);
  contracting = SelectDims(source, contracting);
  return ReadUntransposed(s, kIntoDot, dot, side, attributes);
}

bool FoldIntoConvolution(Simplifier& s, Op convolution, int side) {
  const Dims& source = convolution->operand(side)->dimensions();
  const auto renumber = [&](int64_t& first, int64_t& second, Dims& spatial) {
    first = source[first];
    second = source[second];
    spatial = SelectDims(source, spatial);
  };
  ConvolutionAttributes attributes = convolution->attributes<ConvolutionAttributes>();
  if (!attributes.sparsity_config.text.empty()) {
    return s.Decline(
        kIntoConvolution, convolution,
        Sentence("The sparsity config of $0 has dimension numbers of its own.", convolution));
  }
  ConvolutionDimensionNumbers& labels = attributes.dimensions;
  if (side == 0) {
    renumber(labels.input_batch, labels.input_feature, labels.input_spatial);
  } else {
    renumber(labels.kernel_input_feature, labels.kernel_output_feature, labels.kernel_spatial);
  }
  return ReadUntransposed(s, kIntoConvolution, convolution, side, attributes);
}

bool FoldOneTranspose(Simplifier& s, Op op) {
  if (op->opcode() != Opcode::kDot && op->opcode() != Opcode::kConvolution) return false;
  const auto fold = op->opcode() == Opcode::kDot ? FoldIntoDot : FoldIntoConvolution;
  for (const int side : {0, 1}) {
    if (s.Is(op->operand(side), Opcode::kTranspose) && fold(s, op, side)) return true;
  }
  return false;
}

}  // namespace

absl::Status FoldTransposes(Rewriter& rewriter) {
  return Sweep(rewriter, Revisit::kYes, FoldOneTranspose);
}

}  // namespace hloscope
