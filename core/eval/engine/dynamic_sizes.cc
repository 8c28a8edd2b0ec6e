#include "core/eval/engine/dynamic_sizes.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/eval/engine/support.h"
#include "core/eval/kernels/strided.h"
#include "core/ir/inference/shape_inference.h"
#include "core/ir/op/custom_calls.h"
#include "core/ir/shape/reshape_groups.h"

namespace hloscope::eval {
namespace {

// The real size of each operand, where dimensions that must agree have the smallest of their sizes.
// One of them is often static, such as that of an iota or of the weights of a dot.
std::vector<Dims> AgreedSizes(const Op& op) {
  std::vector<Dims> sizes;
  for (const Literal& operand : op.operands) sizes.push_back(RealSizes(operand));
  const auto tie = [&](size_t a, DimSpan a_dims, size_t b, DimSpan b_dims) {
    for (size_t i = 0; i < a_dims.size(); ++i) {
      sizes[a][a_dims[i]] = sizes[b][b_dims[i]] =
          std::min(sizes[a][a_dims[i]], sizes[b][b_dims[i]]);
    }
  };
  // Among the operands from `first` up to `last` that are not scalars.
  const auto tie_all = [&](size_t first, size_t last, DimSpan except = {}) {
    while (first < last && sizes[first].empty()) ++first;
    for (int round = 0; round < 2; ++round) {
      for (size_t i = first + 1; i < last; ++i) {
        const Dims dims = OtherDims(sizes[i].size(), except);
        tie(first, dims, i, dims);
      }
    }
  };
  const Opcode opcode = op.instruction.opcode();
  if (opcode == Opcode::kDot) {
    const DotDimensionNumbers& numbers = op.attributes<DotAttributes>().dimensions;
    tie(0, numbers.lhs_batch, 1, numbers.rhs_batch);
    tie(0, numbers.lhs_contracting, 1, numbers.rhs_contracting);
  } else if (opcode == Opcode::kConvolution) {
    const auto& convolution = op.attributes<ConvolutionAttributes>();
    const ConvolutionDimensionNumbers& labels = convolution.dimensions;
    if (convolution.feature_group_count == 1) {
      tie(0, {labels.input_feature}, 1, {labels.kernel_input_feature});
    }
  } else if (opcode == Opcode::kConcatenate) {
    tie_all(0, sizes.size(), {op.attributes<DimensionAttributes>().dimension});
  } else if (opcode == Opcode::kScatter) {
    const auto& scatter = op.attributes<ScatterAttributes>();
    const size_t n = sizes.size() / 2;
    tie_all(0, n);
    tie(0, scatter.input_batching_dims, n, scatter.scatter_indices_batching_dims);
    const Dims spanned = OtherDims(
        sizes[0].size(), Joined({scatter.inserted_window_dims, scatter.input_batching_dims}));
    for (size_t i = 0; i < spanned.size(); ++i) {
      int64_t& window = sizes[n + 1][scatter.update_window_dims[i]];
      window = std::min(window, sizes[0][spanned[i]]);
    }
    tie(n, OtherDims(sizes[n].size(), {scatter.index_vector_dim}), n + 1,
        OtherDims(sizes[n + 1].size(), scatter.update_window_dims));
    tie_all(n + 1, sizes.size());
  } else if (IsElementwise(opcode) ||
             (AppliesToElements(opcode) && opcode != Opcode::kSelectAndScatter)) {
    tie_all(0, sizes.size());
  }
  return sizes;
}

// Between two dynamic dimensions of an elementwise op, a real size of 1 stretches to the other.
void StretchUnitSizes(Literal& array, const Literal& other) {
  if (array.shape().rank() != other.shape().rank()) return;
  Dims sizes = RealSizes(array);
  View view = View::RowMajor(array.shape().dimensions());
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] != 1 || other.dynamic_size(d) <= 1 || !other.shape().is_dynamic_dimension(d)) {
      continue;
    }
    sizes[d] = other.dynamic_size(d);
    view.strides[d] = 0;
  }
  if (sizes != RealSizes(array)) {
    array = PaddedTo(ReadBox(array, view, sizes), array.shape().dimensions());
  }
}

// For ops that index by the bounds, and so run on padded operands: the real sizes of the result.
std::optional<Dims> SizesThatFollow(const Op& op) {
  Dims sizes = op.dimensions();
  const Dims real = RealSizes(op.operands[0]);
  const Dims& bounds = op.operand_dimensions(0);
  const auto follow = [&](int64_t to, int64_t from) {
    if (sizes[to] == bounds[from]) sizes[to] = real[from];
  };
  switch (op.instruction.opcode()) {
    case Opcode::kBroadcast:
      for (size_t d = 0; d < real.size(); ++d) follow(op.instruction.dimensions()[d], d);
      return sizes;
    case Opcode::kBitcastConvert:
    case Opcode::kDynamicSlice:
    case Opcode::kDynamicUpdateSlice:
      for (size_t d = 0; d < std::min(real.size(), sizes.size()); ++d) follow(d, d);
      return sizes;
    case Opcode::kCustomCall:
    case Opcode::kTopK:
      for (size_t d = 0; d + 1 < real.size(); ++d) follow(d, d);
      return sizes;
    case Opcode::kSlice:
      for (size_t d = 0; d < real.size(); ++d) {
        const SliceRange& range = op.attributes<SliceAttributes>().ranges[d];
        // A slice of one element is static, unless that is the whole dimension.
        if (range.limit - range.start == 1 && op.operand_dimensions(0)[d] != 1) continue;
        const int64_t left = real[d] - range.start;
        sizes[d] = left <= 0 ? 0 : std::min(sizes[d], (left - 1) / range.stride + 1);
      }
      return sizes;
    case Opcode::kGather: {
      const auto& gather = op.attributes<GatherAttributes>();
      const Dims kept = OtherDims(
          real.size(), Joined({gather.collapsed_slice_dims, gather.operand_batching_dims}));
      for (size_t i = 0; i < kept.size(); ++i) follow(gather.offset_dims[i], kept[i]);
      const Dims batch = OtherDims(sizes.size(), gather.offset_dims);
      const Dims sources = OtherDims(op.operands[1].shape().rank(), {gather.index_vector_dim});
      for (size_t i = 0; i < batch.size(); ++i) {
        sizes[batch[i]] = op.operands[1].dynamic_size(sources[i]);
      }
      return sizes;
    }
    default:
      return std::nullopt;
  }
}

// One dimension of each group of the result takes up what its group of the operand lacks.
Dims ReshapedSizes(const Op& op) {
  const Dims& bounds = op.operand_dimensions(0);
  const Dims real = RealSizes(op.operands[0]);
  const int64_t inferred = op.attributes<ReshapeAttributes>().inferred_dimension;
  Dims sizes = op.dimensions();
  const auto claim = [&](int64_t d) {
    return std::tuple(d == inferred, op.shape.is_dynamic_dimension(d), sizes[d] > 1);
  };
  for (const auto& [from, to] : ReshapeGroups(bounds, op.dimensions())) {
    const int64_t room = Product(SelectDims(sizes, to));
    const int64_t count = Product(SelectDims(real, from));
    if (to.empty() || room == 0 || count == room) continue;
    const int64_t chosen = *std::ranges::max_element(to, {}, claim);
    sizes[chosen] = count / (room / sizes[chosen]);
  }
  return sizes;
}

absl::StatusOr<Literal> ReshapeTo(const Op& op, const Dims& sizes) {
  const Dims real = RealSizes(op.operands[0]);
  if (Product(real) != Product(sizes)) {
    return Invalid("%s cannot reshape the real sizes [%s] to [%s]", op.instruction.Ref(),
                   absl::StrJoin(real, ","), absl::StrJoin(sizes, ","));
  }
  return PaddedTo(Reshaped(Cropped(std::move(op.operands[0]), real), sizes), op.dimensions());
}

// Applies `change` to an array or to each array of a tuple, with its shape in `shape`.
template <typename Change>
Literal EachResult(Literal value, const Shape& shape, const Change& change) {
  if (!shape.is_tuple()) return change(std::move(value), shape);
  std::vector<Literal> arrays = std::move(value).TakeElements();
  for (size_t i = 0; i < arrays.size(); ++i) arrays[i] = change(arrays[i], shape.element(i));
  return Literal::Tuple(std::move(arrays));
}

absl::StatusOr<int64_t> SizeOperand(const Op& op, size_t operand, int64_t dimension) {
  const int64_t size = op.operands[operand].GetInteger(0);
  const int64_t bound = op.shape.dimension(dimension);
  const bool is_fixed = op.instruction.opcode() == Opcode::kDynamicReshape &&
                        !op.instruction.shape().is_dynamic_dimension(dimension);
  if ((is_fixed ? bound : 0) <= size && size <= bound) return size;
  return Invalid("%s gives dimension %d of %s the size %d", op.instruction.Ref(), dimension,
                 op.shape.ToStringWithoutLayout(), size);
}

}  // namespace

Dims RealSizes(const Literal& array) {
  Dims sizes(array.shape().rank());
  for (size_t d = 0; d < sizes.size(); ++d) sizes[d] = array.dynamic_size(d);
  return sizes;
}

bool IsPadded(const Literal& value) {
  return value.shape().is_dynamic() && RealSizes(value) != value.shape().dimensions();
}

Literal WithRealSizes(Literal array, DimSpan sizes) {
  Shape shape = array.shape();
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (sizes[d] < shape.dimension(d)) shape = shape.WithDynamicDimension(d);
  }
  array = std::move(array).ViewAs(shape);
  for (int64_t d = 0; d < shape.rank(); ++d) array.SetDynamicSize(d, sizes[d]);
  return array;
}

Literal Cropped(Literal array, DimSpan sizes) {
  const Shape bounds = array.shape().WithoutDynamicDimensions();
  if (sizes == DimSpan(bounds.dimensions())) return std::move(array).ViewAs(bounds);
  return ReadBox(array, View::RowMajor(bounds.dimensions()), sizes);
}

Literal PaddedTo(const Literal& array, DimSpan bounds) {
  const Dims& sizes = array.shape().dimensions();
  if (DimSpan(sizes) == bounds) return array;
  Literal padded = Literal::Zeros(Shape::Array(array.element_type(), bounds));
  CopyBox(sizes, array, View::RowMajor(sizes), padded, View::RowMajor(bounds));
  return WithRealSizes(std::move(padded), sizes);
}

absl::StatusOr<Literal> RunOnRealSizes(const Op& op, absl::FunctionRef<Literal(const Op&)> kernel) {
  const Opcode opcode = op.instruction.opcode();
  if (opcode == Opcode::kReshape) return ReshapeTo(op, ReshapedSizes(op));
  const bool is_top_k = opcode == Opcode::kTopK || opcode == Opcode::kCustomCall;
  if (const std::optional<Dims> sizes = SizesThatFollow(op)) {
    if (opcode == Opcode::kDynamicUpdateSlice) {
      op.operands[1] = Cropped(op.operands[1], RealSizes(op.operands[1]));
    }
    if (is_top_k) {  // Padding must not be among the largest.
      Dims candidates = op.operand_dimensions(0);
      candidates.back() = std::max(RealSizes(op.operands[0]).back(), sizes->back());
      op.operands[0] = Cropped(op.operands[0], candidates);
    }
    return EachResult(kernel(op), op.shape, [&](Literal array, const Shape&) {
      return WithRealSizes(std::move(array), *sizes);
    });
  }
  if (opcode == Opcode::kBitcast || opcode == Opcode::kRngBitGenerator) {
    return Refusal(op.instruction, "its operand is smaller than its bounds");
  }
  if (IsElementwise(opcode) && op.operands.size() == 2) {
    StretchUnitSizes(op.operands[0], op.operands[1]);
    StretchUnitSizes(op.operands[1], op.operands[0]);
  }

  const std::vector<Dims> sizes = AgreedSizes(op);
  OpShapes shapes = OpShapes::Of(op.instruction, /*allow_mixed_float_widths=*/true);
  shapes.declared = op.shape.WithoutDynamicDimensions();
  Dims widest;
  for (size_t i = 0; i < sizes.size(); ++i) {
    op.operands[i] = Cropped(std::move(op.operands[i]), sizes[i]);
    shapes.operands[i] = op.operands[i].shape();
    if (!sizes[i].empty()) widest = sizes[i];
  }
  const absl::StatusOr<Shape> real =
      IsElementwise(opcode) ? Shape::Array(op.type(), widest) : InferShape(shapes);
  if (!real.ok()) {
    return Invalid("at its real sizes, %s %s %s", op.instruction.opcode_spelling(),
                   op.instruction.Ref(), real.status().message());
  }
  Literal result = kernel({op.instruction, *real, op.operands, op.functions, op.cancellation});
  return EachResult(std::move(result), op.shape, [](const Literal& array, const Shape& shape) {
    return PaddedTo(array, shape.dimensions());
  });
}

absl::StatusOr<Literal> RunSizeOp(const Op& op) {
  const Opcode opcode = op.instruction.opcode();
  Dims sizes = RealSizes(op.operands[0]);
  if (opcode == Opcode::kGetDimensionSize) {
    return Literal::IntegerScalar(op.type(), sizes[op.attributes<DimensionAttributes>().dimension]);
  }
  if (IsCustomCall(op.instruction, CustomCall::kPadToStatic)) {
    std::vector<Literal> parts = {Cropped(op.operands[0], op.dimensions())};
    for (const int64_t size : sizes)
      parts.push_back(Literal::IntegerScalar(ElementType::kS32, size));
    return Literal::Tuple(std::move(parts));
  }
  if (opcode == Opcode::kSetDimensionSize) {
    const int64_t dimension = op.attributes<DimensionAttributes>().dimension;
    HLOSCOPE_ASSIGN_OR_RETURN(sizes[dimension], SizeOperand(op, 1, dimension));
  } else {
    sizes.resize(op.shape.rank());
    for (size_t d = 0; d < sizes.size(); ++d) {
      HLOSCOPE_ASSIGN_OR_RETURN(sizes[d], SizeOperand(op, 1 + d, d));
    }
    if (opcode == Opcode::kDynamicReshape) return ReshapeTo(op, sizes);
  }
  return WithRealSizes(Convert(std::move(op.operands[0]), op.type()).ViewAs(op.shape), sizes);
}

}  // namespace hloscope::eval
