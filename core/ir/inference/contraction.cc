// Products, convolutions, Fourier transforms and factorisations.

#include <iterator>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/wording.h"
#include "core/ir/inference/op_check.h"

namespace hloscope::inference {
namespace {

// A product may take any two types and accumulate in a third, so the declared one stands.
absl::StatusOr<ElementType> ProductType(const Op& op, const PrecisionConfig& precision) {
  if (precision.operands.size() > op.count()) {
    return Invalid("has %d precisions for %d operands", precision.operands.size(), op.count());
  }
  if (op.declared() && op.declared()->is_array()) return op.declared()->element_type();
  return op.type(BitWidth(op.type(1)) > BitWidth(op.type(0)) ? 1 : 0);
}

// Batch dimensions, then the free ones of each side. `rhs_dropped` are not free either.
absl::StatusOr<Extents> DotExtents(const Op& op, const DotDimensionNumbers& n,
                                   DimSpan rhs_dropped = {}) {
  const Dims lhs_used = Joined({n.lhs_batch, n.lhs_contracting});
  const Dims rhs_used = Joined({n.rhs_batch, n.rhs_contracting, rhs_dropped});
  HLOSCOPE_RETURN_IF_ERROR(
      CheckDimensionList("lhs_batch_dims with lhs_contracting_dims", lhs_used, op[0].rank()));
  HLOSCOPE_RETURN_IF_ERROR(
      CheckDimensionList("rhs_batch_dims with rhs_contracting_dims", rhs_used, op[1].rank()));
  if (n.lhs_contracting.size() != n.rhs_contracting.size()) {
    return Invalid("cannot pair lhs_contracting_dims=%s with rhs_contracting_dims=%s",
                   Braced(n.lhs_contracting), Braced(n.rhs_contracting));
  }
  if (n.lhs_batch.size() != n.rhs_batch.size()) {
    return Invalid("cannot pair lhs_batch_dims=%s with rhs_batch_dims=%s", Braced(n.lhs_batch),
                   Braced(n.rhs_batch));
  }
  for (size_t i = 0; i < n.lhs_contracting.size(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameSize(0, n.lhs_contracting[i], 1, n.rhs_contracting[i],
                                                "contracts dimensions of different sizes"));
  }
  Extents extents;
  for (size_t i = 0; i < n.lhs_batch.size(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameSize(0, n.lhs_batch[i], 1, n.rhs_batch[i],
                                                "pairs batch dimensions of different sizes"));
    extents.push_back(Merge(ExtentOf(op[0], n.lhs_batch[i]), ExtentOf(op[1], n.rhs_batch[i])));
  }
  absl::c_copy(ExtentsOf(op[0], OtherDims(op[0].rank(), lhs_used)), std::back_inserter(extents));
  absl::c_copy(ExtentsOf(op[1], OtherDims(op[1].rank(), rhs_used)), std::back_inserter(extents));
  return extents;
}

Inferred InferDot(const Op& op) {
  const auto& a = op.get<DotAttributes>();
  HLOSCOPE_ASSIGN_OR_RETURN(const ElementType type, ProductType(op, a.precision));
  HLOSCOPE_ASSIGN_OR_RETURN(const Extents extents, DotExtents(op, a.dimensions));
  return ArrayOf(type, extents);
}

// Each scale is a scalar, or has one element for each block of its operand.
Inferred InferScaledDot(const Op& op) {
  for (const int64_t side : {0, 1}) {
    const Shape& scale = op[side + 2];
    bool fits = scale.element_count() == 1 || scale.rank() == op[side].rank();
    for (int64_t i = 0; fits && scale.element_count() != 1 && i < scale.rank(); ++i) {
      fits = scale.dimension(i) <= 0 || op[side].dimension(i) % scale.dimension(i) == 0;
    }
    if (!fits) {
      return Invalid("cannot cut %s into one block for each element of %s", op.Describe(side),
                     op.Describe(side + 2));
    }
  }
  return InferDot(op);
}

Inferred InferRaggedDot(const Op& op) {
  const auto& a = op.get<RaggedDotAttributes>();
  HLOSCOPE_ASSIGN_OR_RETURN(const ElementType type, ProductType(op, a.precision));
  if (a.lhs_ragged_dims.size() != 1) {
    return Invalid("needs one ragged dimension, but has %s", Braced(a.lhs_ragged_dims));
  }
  const int64_t ragged = a.lhs_ragged_dims[0];
  HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(0, ragged));
  if (!IsInteger(op.type(2)) || op[2].is_scalar()) {
    return Invalid("needs an integer array of group sizes, but has %s", op.Describe(2));
  }
  const bool contracted = absl::c_linear_search(a.dimensions.lhs_contracting, ragged);
  const bool free = !contracted && !absl::c_linear_search(a.dimensions.lhs_batch, ragged);
  if (a.rhs_group_dims.size() != (free ? 1 : 0)) {
    return Invalid("has rhs_group_dims=%s, but needs %s", Braced(a.rhs_group_dims),
                   free ? "one, as its ragged dimension is free"
                        : "none, as its ragged dimension is not free");
  }
  HLOSCOPE_ASSIGN_OR_RETURN(Extents extents, DotExtents(op, a.dimensions, a.rhs_group_dims));
  const int64_t groups = op[2].rank() - 1;
  const Dims leading = groups == 0 ? Dims() : a.LeadingDims(op[0].rank());
  if (leading.size() != groups) {
    return Invalid("needs group sizes of rank 1%s, but has %s",
                   leading.empty() ? "" : absl::StrCat(" or ", leading.size() + 1), op.Describe(2));
  }
  for (int64_t d = 0; d < groups; ++d) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameSize(
        0, leading[d], 2, d, "has group sizes that do not fit its left operand"));
  }
  if (free) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameSize(1, a.rhs_group_dims[0], 2, groups,
                                                "does not have one size for each group"));
  }
  if (contracted) extents.insert(extents.begin(), ExtentOf(op[2], groups));
  return ArrayOf(type, extents);
}

absl::Status CheckLabels(const Op& op, const ConvolutionDimensionNumbers& n) {
  const Dims input = Joined({{n.input_batch, n.input_feature}, n.input_spatial});
  const Dims kernel = Joined({{n.kernel_input_feature, n.kernel_output_feature}, n.kernel_spatial});
  const Dims output = Joined({{n.output_batch, n.output_feature}, n.output_spatial});
  HLOSCOPE_RETURN_IF_ERROR(op.RequireOnePerDimension(0, input.size(), "input label"));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireOnePerDimension(1, kernel.size(), "kernel label"));
  if (kernel.size() != input.size() || output.size() != input.size()) {
    return Invalid("labels %d dimensions of its input, %d of its kernel and %d of its result",
                   input.size(), kernel.size(), output.size());
  }
  if (!IsPermutation(input) || !IsPermutation(kernel) || !IsPermutation(output)) {
    return Invalid("does not give each dimension exactly one label");
  }
  return absl::OkStatus();
}

absl::Status CheckGroups(const Op& op, const ConvolutionAttributes& a) {
  const int64_t feature_groups = a.feature_group_count;
  const int64_t batch_groups = a.batch_group_count;
  if (feature_groups < 1 || batch_groups < 1 || (feature_groups > 1 && batch_groups > 1)) {
    return Invalid(
        "has feature_group_count=%d and batch_group_count=%d\n"
        "both must be positive, and only one may be above 1",
        feature_groups, batch_groups);
  }
  const int64_t features = op[0].dimension(a.dimensions.input_feature);
  const int64_t taken = op[1].dimension(a.dimensions.kernel_input_feature);
  // A sparse kernel stores only some of its input features.
  if (features >= 0 && taken >= 0 && a.sparsity_config.text.empty() &&
      absl::int128(taken) * feature_groups != features) {
    return Invalid(
        "has a kernel for another number of input features\n%s has %d, but %s takes %d in each of "
        "%s",
        op.Describe(0), features, op.Describe(1), taken, Count(feature_groups, "group"));
  }
  const int64_t outputs = op[1].dimension(a.dimensions.kernel_output_feature);
  if (outputs >= 0 && outputs % (feature_groups * batch_groups) != 0) {
    return Invalid("cannot share the %d output features of %s among %d groups", outputs,
                   op.Describe(1), feature_groups * batch_groups);
  }
  const int64_t batch = op[0].dimension(a.dimensions.input_batch);
  if (batch >= 0 && batch % batch_groups != 0) {
    return Invalid("cannot share the batch of %d in %s among %d groups", batch, op.Describe(0),
                   batch_groups);
  }
  return absl::OkStatus();
}

Inferred InferConvolution(const Op& op) {
  const auto& a = op.get<ConvolutionAttributes>();
  const ConvolutionDimensionNumbers& n = a.dimensions;
  HLOSCOPE_ASSIGN_OR_RETURN(const ElementType type, ProductType(op, a.precision));
  HLOSCOPE_RETURN_IF_ERROR(CheckLabels(op, n));
  HLOSCOPE_RETURN_IF_ERROR(CheckGroups(op, a));
  HLOSCOPE_ASSIGN_OR_RETURN(const Extents positions,
                            WindowPositions(ExtentsOf(op[0], n.input_spatial), a.window));
  Extents extents(op[0].rank());
  for (size_t i = 0; i < positions.size(); ++i) {
    if (!SizesAgree(a.window[i].size, op[1].dimension(n.kernel_spatial[i]))) {
      return Invalid(
          "has a window of another size than its kernel\nthe window has %d, but dimension %d of %s "
          "is %d",
          a.window[i].size, n.kernel_spatial[i], op.Describe(1),
          op[1].dimension(n.kernel_spatial[i]));
    }
    extents[n.output_spatial[i]] = positions[i];
  }
  Extent batch = ExtentOf(op[0], n.input_batch);
  if (!batch.unbounded()) batch.size /= a.batch_group_count;
  extents[n.output_batch] = batch;
  extents[n.output_feature] = ExtentOf(op[1], n.kernel_output_feature);
  return ArrayOf(type, extents);
}

Inferred InferFft(const Op& op) {
  const auto& [kind, length] = op.get<FftAttributes>();
  const int64_t rank = std::ssize(length);
  if (rank < 1 || rank > 3 || rank > op[0].rank() || *absl::c_min_element(length) < 0) {
    return Invalid("has fft_length=%s, but transforms the last 1 to 3 dimensions of %s",
                   Braced(length), op.Describe(0));
  }
  const ElementType from = op.type(0);
  const bool real = from == ElementType::kF32 || from == ElementType::kF64;
  if (kind == FftType::kRfft ? !real : !IsComplex(from)) {
    return op.Needs(absl::StrCat(kind == FftType::kRfft ? "f32 or f64" : "complex", " elements"),
                    0);
  }
  if (kind == FftType::kFft || kind == FftType::kIfft) return op[0].WithoutLayouts();

  // The spectrum of a real signal is symmetric, so only half of its last dimension is kept.
  const int64_t half = length.back() == 0 ? 0 : length.back() / 2 + 1;
  Dims expected = length;
  if (kind == FftType::kIrfft) expected.back() = half;
  Extents extents = ExtentsOf(op[0]);
  const bool empty_spectrum = kind == FftType::kIrfft && extents.back().size <= 1 && half == 0;
  if (empty_spectrum) expected.back() = extents.back().size;
  if (!DimensionsAgree(DimSpan(op[0].dimensions()).last(rank), expected)) {
    return Invalid("has fft_length=%s, so %s should end in %s", Braced(length), op.Describe(0),
                   Braced(expected));
  }
  extents.back() = {kind == FftType::kRfft ? half : length.back()};
  if (kind == FftType::kIrfft) return ArrayOf(ComponentType(from), extents);
  return ArrayOf(from == ElementType::kF32 ? ElementType::kC64 : ElementType::kC128, extents);
}

absl::Status CheckSquareMatrices(const Op& op) {
  if (!(IsFloat(op.type(0)) || IsComplex(op.type(0))) || op[0].rank() < 2) {
    return Invalid("needs floating-point or complex matrices, but has %s", op.Describe(0));
  }
  return op.RequireSameSize(0, op[0].rank() - 2, 0, op[0].rank() - 1, "needs square matrices");
}

Inferred InferTriangularSolve(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(CheckSquareMatrices(op));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireIdenticalType(0, 1));
  const int64_t rank = op[0].rank();
  if (op[1].rank() != rank) return op.Disagree("has operands of different ranks", 0, 1);
  for (int64_t i = 0; i < rank - 2; ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameSize(0, i, 1, i, "has batches of different sizes"));
  }
  const int64_t shared = rank - (op.get<TriangularSolveAttributes>().left_side ? 2 : 1);
  HLOSCOPE_RETURN_IF_ERROR(
      op.RequireSameSize(0, rank - 1, 1, shared, "has a right-hand side of the wrong size"));
  return op[1].WithoutLayouts();
}

}  // namespace

Inferred InferContraction(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  switch (op.opcode()) {
    case Opcode::kDot:
      return InferDot(op);
    case Opcode::kScaledDot:
      return InferScaledDot(op);
    case Opcode::kRaggedDot:
      return InferRaggedDot(op);
    case Opcode::kConvolution:
      return InferConvolution(op);
    case Opcode::kFft:
      return InferFft(op);
    case Opcode::kCholesky:
      HLOSCOPE_RETURN_IF_ERROR(CheckSquareMatrices(op));
      return op[0].WithoutLayouts();
    case Opcode::kTriangularSolve:
      return InferTriangularSolve(op);
    default:
      return absl::InternalError("has no rule of shape inference");
  }
}

}  // namespace hloscope::inference
