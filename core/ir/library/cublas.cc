// activation(alpha * dot(a, b) + beta * c + bias), and the scales that come with 8-bit floats.

#include <cmath>
#include <complex>

#include <absl/strings/match.h>

#include "core/base/status_macros.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"
#include "core/ir/literal/float_format.h"

namespace hloscope::library {
namespace {

using enum Opcode;

struct GemmConfig {
  explicit GemmConfig(Config& config)
      : alpha{config.Number("alpha_real"), config.Number("alpha_imag")},
        beta(config.Number("beta")),
        dimensions(config.DotDimensions("dot_dimension_numbers")),
        gives_amax(config.Flag("damax_output")) {
    const absl::string_view epilogue =
        config.Choice("epilogue", {"DEFAULT", "BIAS", "RELU", "BIAS_RELU", "GELU", "GELU_AUX",
                                   "BIAS_GELU", "BIAS_GELU_AUX", "SILU", "BIAS_SILU"});
    has_bias = absl::StartsWith(epilogue, "BIAS");
    gives_aux = absl::EndsWith(epilogue, "AUX");
    if (absl::StrContains(epilogue, "RELU")) activation = Activation::kRelu;
    if (absl::StrContains(epilogue, "GELU")) activation = Activation::kGeluTanh;
    if (absl::StrContains(epilogue, "SILU")) activation = Activation::kSilu;
    config.Choice("scale_mode", {"none", "one scale for each array"});
  }

  std::complex<double> alpha;
  double beta;
  DotDimensionNumbers dimensions;
  bool gives_amax;
  bool has_bias = false;
  bool gives_aux = false;
  Activation activation = Activation::kNone;
};

// An operand without batch dimensions serves every batch of the other.
Op RepeatForBatches(Expansion& e, Op operand, Dims& batch, Dims& contracting, const Shape& other,
                    const Dims& other_batch) {
  if (!batch.empty() || other_batch.empty() || !operand->shape().is_array()) return operand;
  const int64_t count = std::ssize(other_batch);
  for (const int64_t d : other_batch) {
    if (d < 0 || d >= other.rank()) return operand;
  }
  batch = IotaDims(count);
  for (int64_t& d : contracting) d += count;
  const Dims sizes =
      Joined({SelectDims(other.dimensions(), other_batch), operand->shape().dimensions()});
  return e.builder().Broadcast(operand, sizes, OtherDims(std::ssize(sizes), batch));
}

Op ScaledProduct(Expansion& e, const GemmConfig& gemm, ElementType type) {
  DotDimensionNumbers n = gemm.dimensions;
  Op a = e.NextOperand("a");
  Op b = e.NextOperand("b");
  a = RepeatForBatches(e, a, n.lhs_batch, n.lhs_contracting, b->shape(), n.rhs_batch);
  b = RepeatForBatches(e, b, n.rhs_batch, n.rhs_contracting, a->shape(), n.lhs_batch);
  const Op product = e.builder().Dot(a, b, DotAttributes(n, {}), type);
  if (!IsComplex(type) || gemm.alpha.imag() == 0) return e.Scale(product, gemm.alpha.real());
  Literal alpha = Literal::Zeros(Shape::Scalar(type));
  alpha.SetComplex(0, gemm.alpha);
  return e.Apply(kMultiply, product, e.builder().Constant(alpha));
}

Op AddMatrix(Expansion& e, const GemmConfig& gemm, Op z, Op c) {
  e.Describe("matrix");
  return e.Apply(kAdd, z, e.Scale(e.As(c, e.working_type()), gemm.beta));
}

// The bias lies along the dimension of the result that is contiguous in memory.
Op AddBias(Expansion& e, Op z) {
  e.Describe("bias");
  const Op bias = e.NextOperand("bias");
  const Dims order = e.results()[0].LayoutOrDefault().minor_to_major;
  if (bias->shape().is_scalar() || order.empty()) return e.Apply(kAdd, z, bias);
  return e.Apply(kAdd, z, e.Along(bias, z, {order[0]}));
}

double LargestFinite(ElementType type) {
  double largest = 0;
  for (uint64_t bits = 0; bits < 256; ++bits) {
    const double value = DecodeFloat(type, bits);
    if (std::isfinite(value)) largest = std::max(largest, value);
  }
  return largest;
}

}  // namespace

Read Matmul(const HloInstruction& call) {
  Expansion e(call, "gemm_backend_config");
  const GemmConfig gemm(e.config());
  e.Describe(gemm.alpha == 1.0 ? "matmul" : "scaled matmul");
  const bool is_bare =
      gemm.alpha == 1.0 && gemm.beta == 0 && !gemm.has_bias && gemm.activation == Activation::kNone;
  Op z = ScaledProduct(e, gemm, is_bare ? e.results()[0].element_type() : e.working_type());
  if (gemm.beta != 0) z = AddMatrix(e, gemm, z, e.NextOperand("c"));
  if (gemm.has_bias) z = AddBias(e, z);
  const Op d = e.Activate(gemm.activation, z);
  return gemm.gives_aux ? e.Finish({d, z}) : e.Finish({d});
}

Read MatmulF8(const HloInstruction& call) {
  Expansion e(call, "gemm_backend_config");
  const GemmConfig gemm(e.config());
  e.Describe("fp8 matmul");
  Op z = ScaledProduct(e, gemm, e.working_type());
  Op c = gemm.beta != 0 ? e.NextOperand("c") : nullptr;
  z = e.Apply(kMultiply, z, e.NextOperand("a_scale"));
  z = e.Apply(kMultiply, z, e.NextOperand("b_scale"));
  Op d_scale = nullptr;
  if (e.operands_left() == 2 + gemm.has_bias) {  // In 2024 all four scales came before the bias.
    const Op c_scale = e.NextOperand("c_scale");
    if (c != nullptr) c = e.Apply(kMultiply, e.As(c, e.working_type()), c_scale);
    d_scale = e.NextOperand("d_scale");
  }
  if (c != nullptr) z = AddMatrix(e, gemm, z, c);
  if (gemm.has_bias) z = AddBias(e, z);
  if (d_scale == nullptr && e.operands_left() > 0) d_scale = e.NextOperand("d_scale");

  const Op activated = e.Activate(gemm.activation, z);
  Op d = d_scale == nullptr ? activated : e.Apply(kMultiply, activated, d_scale);
  if (const ElementType written = WrittenResultType(call);
      IsFloat(written) && BitWidth(written) == 8) {
    const double largest = LargestFinite(written);
    d = e.Apply(kMinimum, e.Apply(kMaximum, d, -largest), largest);
  }
  Instructions results = {d};
  if (gemm.gives_aux) results.push_back(z);
  if (gemm.gives_amax) {
    e.Describe("amax");
    results.push_back(
        e.Reduce(kMaximum, e.builder().Unary(kAbs, activated), IotaDims(d->shape().rank())));
  }
  return e.Finish(results);
}

Read CublasTriangularSolve(const HloInstruction& call) {
  Expansion e(call);
  Config& config = e.config();
  TriangularSolveAttributes solve = {config.Flag("left_side"), config.Flag("lower"),
                                     config.Flag("unit_diagonal")};
  const absl::string_view mode =
      config.Choice("transpose_a", {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"});
  if (mode == "TRANSPOSE") solve.transpose_a = TransposeMode::kTranspose;
  if (mode == "ADJOINT") solve.transpose_a = TransposeMode::kAdjoint;
  if (mode == "TRANSPOSE_INVALID" && config.status().ok()) return Invalid("has no transpose_a");
  e.Describe("triangular solve");
  return e.Finish(
      {e.builder().Add(kTriangularSolve, {e.NextOperand("a"), e.NextOperand("b")}, solve)});
}

}  // namespace hloscope::library
