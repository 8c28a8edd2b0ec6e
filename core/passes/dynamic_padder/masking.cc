// The ops that combine elements along a dimension, and so must be kept from seeing its padding.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/passes/dynamic_padder/lowering.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/sentence.h"

namespace hloscope::padder {
namespace {

// The op of a computation that only applies it to its two parameters, in order.
Op SoleBinaryOp(const HloComputation* computation) {
  const Op root = computation->root();
  return root->operand_count() == 2 && absl::c_equal(root->operands(), computation->parameters())
             ? root
             : nullptr;
}

// Whether a reduction that starts from `init` comes to the same however often `init` recurs.
bool MayRepeat(Op init, const HloComputation* reducer) {
  const Op combine = SoleBinaryOp(reducer);
  if (combine == nullptr) return false;
  const Literal* value = init->literal();
  switch (combine->opcode()) {
    case Opcode::kAnd:
    case Opcode::kOr:
      return true;
    case Opcode::kMaximum:
    case Opcode::kMinimum:
      return !IsComplex(init->shape().element_type());
    case Opcode::kAdd:
    case Opcode::kXor:
      return value != nullptr && value->GetComplex(0) == 0.0;
    case Opcode::kMultiply:  // An infinite complex number times 1 has a NaN in it.
      return value != nullptr && !IsComplex(value->element_type()) && value->GetDouble(0) == 1;
    default:
      return false;
  }
}

// Those along which a window can reach from valid data into padding, or from padding into it.
Dims WindowedDims(Op op) {
  const Window& window = op->attributes<WindowAttributes>().window;
  Dims dimensions;
  for (int64_t d = 0; d < window.size(); ++d) {
    if (window[d] != WindowDimension()) dimensions.push_back(d);
  }
  return dimensions;
}

Dims CombinedDims(Op reduction) {
  return reduction->opcode() == Opcode::kReduce ? reduction->dimensions() : WindowedDims(reduction);
}

// The first input of an op whose `count` inputs have the same dimensions, with the sizes of all.
Padded CommonSizes(Lowering& l, int64_t count) {
  Padded common = l.operands[0];
  for (int64_t i = 1; i < count; ++i) {
    for (size_t d = 0; d < common.sizes.size(); ++d) {
      common.sizes[d] = Smaller(l.b, common.sizes[d], l.operands[i].sizes[d]);
    }
  }
  return common;
}

void SizeWindows(Lowering& l, const Padded& input) {
  if (l.op->opcode() != Opcode::kReduceWindow) return;
  const Window& window = l.op->attributes<WindowAttributes>().window;
  for (size_t d = 0; d < window.size(); ++d) {
    if (input.sizes[d] != nullptr && l.sizes[d] == nullptr) {
      l.sizes[d] = WindowCount(l.b, input.sizes[d], window[d]);
    }
  }
}

void MaskWithInit(Lowering& l) {
  SizeWindows(l, l.operands[0]);
  l.operands[0].data = Mask(l.b, l.operands[0], CombinedDims(l.op), l.operands[1].data);
}

// (lhs..., lhs is valid, rhs..., rhs is valid) -> (result..., either is valid).
const HloComputation* ReducerThatSkipsPadding(HloBuilder b, const HloComputation* reducer) {
  const int64_t count = reducer->parameter_count() / 2;
  Instructions values;
  Instructions valid;
  for (const Op parameter : reducer->parameters()) {
    values.push_back(b.Parameter(parameter->shape(), parameter->name()));
    if (values.size() % count == 0) {
      valid.push_back(b.Parameter(Shape::Scalar(ElementType::kPred), "is_valid"));
    }
  }
  const Op combined = b.Call(reducer, values);
  Instructions results;
  for (int64_t i = 0; i < count; ++i) {
    const Op both = combined->shape().is_tuple() ? b.GetTupleElement(combined, i) : combined;
    results.push_back(b.Select(valid[1], b.Select(valid[0], both, values[count + i]), values[i]));
  }
  results.push_back(b.Binary(Opcode::kOr, valid[0], valid[1]));
  return b.Finish(b.Tuple(results));
}

// The result of `op`, from a version of it that has one more output.
Op WithoutLastOutput(HloBuilder& b, Op op, Op longer) {
  if (!op->shape().is_tuple()) return b.GetTupleElement(longer, 0);
  Instructions outputs;
  for (int64_t i = 0; i < op->shape().tuple_size(); ++i)
    outputs.push_back(b.GetTupleElement(longer, i));
  return b.Tuple(outputs);
}

void ReduceValidElements(Lowering& l) {
  const int64_t count = l.op->operand_count() / 2;
  const Padded common = CommonSizes(l, count);
  SizeWindows(l, common);
  Instructions operands = l.Data();
  operands.insert(operands.begin() + count, ValidElements(l.b, common, CombinedDims(l.op)));
  operands.push_back(l.b.IntegerScalar(ElementType::kPred, 1));
  const HloComputation* reducer = ReducerThatSkipsPadding(
      l.b.NewComputation(absl::StrCat(l.op->callee()->name(), "_of_valid")), l.op->callee());
  l.result = WithoutLastOutput(
      l.b, l.op, l.b.Add(l.op->opcode(), operands, l.op->attributes(), {}, {reducer}));
}

// Both sides, because padding may hold a NaN, and zero times that is not zero.
void MaskContraction(Lowering& l, DimSpan lhs_dims, DimSpan rhs_dims, DimSpan more_lhs_dims = {}) {
  Padded& lhs = l.operands[0];
  Padded& rhs = l.operands[1];
  for (size_t i = 0; i < lhs_dims.size(); ++i) {
    lhs.sizes[lhs_dims[i]] = rhs.sizes[rhs_dims[i]] =
        Smaller(l.b, lhs.sizes[lhs_dims[i]], rhs.sizes[rhs_dims[i]]);
  }
  const auto mask = [&](Padded& side, DimSpan dimensions) {
    if (absl::c_none_of(dimensions, [&](int64_t d) { return side.sizes[d] != nullptr; })) return;
    side.data = Mask(l.b, side, dimensions, l.b.Scalar(side.data->shape().element_type(), 0));
  };
  mask(lhs, lhs_dims);
  mask(lhs, more_lhs_dims);
  mask(rhs, rhs_dims);
}

void MaskDot(Lowering& l) {
  const DotDimensionNumbers& dot = l.op->attributes<DotAttributes>().dimensions;
  MaskContraction(l, dot.lhs_contracting, dot.rhs_contracting);
}

void MaskConvolution(Lowering& l) {
  const auto& convolution = l.op->attributes<ConvolutionAttributes>();
  const ConvolutionDimensionNumbers& labels = convolution.dimensions;
  for (size_t i = 0; i < convolution.window.size(); ++i) {
    const Op size = l.operands[0].sizes[labels.input_spatial[i]];
    Op& result_size = l.sizes[labels.output_spatial[i]];
    if (size != nullptr && result_size == nullptr) {
      result_size = WindowCount(l.b, size, convolution.window[i]);
    }
  }
  MaskContraction(l, {labels.input_feature}, {labels.kernel_input_feature}, labels.input_spatial);
}

// Valid elements come before padding, and among themselves as `comparator` has it.
const HloComputation* ComparatorThatPutsPaddingLast(HloBuilder b,
                                                    const HloComputation* comparator) {
  Instructions values;
  for (const Op each : comparator->parameters())
    values.push_back(b.Parameter(each->shape(), each->name()));
  const Op lhs_valid = b.Parameter(Shape::Scalar(ElementType::kPred), "lhs_is_valid");
  const Op rhs_valid = b.Parameter(Shape::Scalar(ElementType::kPred), "rhs_is_valid");
  const Op both_valid = b.Binary(Opcode::kAnd, lhs_valid, rhs_valid);
  return b.Finish(b.Select(both_valid, b.Call(comparator, values), lhs_valid));
}

void SortPaddingLast(Lowering& l) {
  const int64_t dimension = l.op->attributes<SortAttributes>().dimension;
  Instructions operands = l.Data();
  operands.push_back(ValidElements(l.b, {operands[0], l.sizes}, {dimension}));
  const HloComputation* comparator = ComparatorThatPutsPaddingLast(
      l.b.NewComputation(absl::StrCat(l.op->callee()->name(), "_padding_last")), l.op->callee());
  l.result = WithoutLastOutput(
      l.b, l.op, l.b.Add(Opcode::kSort, operands, l.op->attributes(), {}, {comparator}));
}

Literal Lowest(ElementType type) {
  return Literal::Scalar(type, -std::numeric_limits<double>::infinity());
}

// Those along which a window over valid data can overhang into the padding.
Dims OverhangingDims(Op op) {
  const Window& window = op->attributes<WindowAttributes>().window;
  Dims dimensions = WindowedDims(op);
  const auto stays_inside = [&](int64_t d) { return window[d].padding_high <= 0; };
  dimensions.erase(std::remove_if(dimensions.begin(), dimensions.end(), stays_inside),
                   dimensions.end());
  return dimensions;
}

void MaskSelectAndScatter(Lowering& l) {
  Padded& operand = l.operands[0];
  Padded& source = l.operands[1];
  const Window& window = l.op->attributes<WindowAttributes>().window;
  for (const int64_t d : WindowedDims(l.op)) {
    if (operand.sizes[d] != nullptr && source.sizes[d] == nullptr) {
      source.sizes[d] = WindowCount(l.b, operand.sizes[d], window[d]);
    }
  }
  source.data = Mask(l.b, source, IotaDims(window.size()), l.operands[2].data);
  if (HasDynamic(l.op->operand(0)->shape(), OverhangingDims(l.op))) {
    operand.data = Mask(l.b, operand, OverhangingDims(l.op),
                        l.b.Constant(Lowest(operand.data->shape().element_type())));
  }
}

Obstacle SelectAndScatterObstacle(Op op, absl::Span<const Shape> operands) {
  if (!HasDynamic(operands[0], WindowedDims(op)) && !operands[1].is_dynamic()) return std::nullopt;
  if (!MayRepeat(op->operand(2), op->callees()[1])) {
    return Sentence(
        "select-and-scatter $0 starts from $1, which is not known to leave its sums unchanged, so "
        "padding cannot be masked with it.",
        op, op->operand(2));
  }
  const Op select = SoleBinaryOp(op->callees()[0]);
  const bool selects_first_largest =
      select != nullptr && select->opcode() == Opcode::kCompare &&
      select->attributes<CompareAttributes>().direction == ComparisonDirection::kGe &&
      !std::isnan(Lowest(operands[0].element_type()).GetDouble(0));
  if (selects_first_largest || !HasDynamic(operands[0], OverhangingDims(op))) return std::nullopt;
  return Sentence(
      "select-and-scatter $0 does not select by a GE comparison, so no value is known that would "
      "keep padding from being selected.",
      op);
}

// The dimensions of a scatter's indices, and of its updates, that tell one window from the next.
std::pair<Dims, Dims> ScatterDims(Op op) {
  const auto& scatter = op->attributes<ScatterAttributes>();
  return {
      OtherDims(op->operand(op->operand_count() / 2)->shape().rank(), {scatter.index_vector_dim}),
      OtherDims(op->operands().back()->shape().rank(), scatter.update_window_dims)};
}

bool HasDynamicWindowCount(Op op, absl::Span<const Shape> operands) {
  const int64_t count = op->operand_count() / 2;
  const auto [of_indices, of_updates] = ScatterDims(op);
  return HasDynamic(operands[count], of_indices) ||
         absl::c_any_of(operands.last(count),
                        [&](const Shape& updates) { return HasDynamic(updates, of_updates); });
}

void MaskScatterIndices(Lowering& l) {
  const int64_t count = l.op->operand_count() / 2;
  const auto [of_indices, of_updates] = ScatterDims(l.op);
  Padded& indices = l.operands[count];
  for (size_t i = 0; i < of_indices.size(); ++i) {
    for (int64_t u = count + 1; u < l.operands.size(); ++u) {
      Op& size = indices.sizes[of_indices[i]];
      size = Smaller(l.b, size, l.operands[u].sizes[of_updates[i]]);
    }
  }
  // The largest value of a narrow type may be in range, whereas -1 never is.
  indices.data = WidenIndices(l.b, indices.data, 0);
  indices.data =
      Mask(l.b, indices, of_indices, l.b.IntegerScalar(indices.data->shape().element_type(), -1));
  ScatterAttributes attributes = l.op->attributes<ScatterAttributes>();
  attributes.indices_are_sorted = attributes.unique_indices = false;
  l.edit.SetAttributes(l.op, attributes);
}

Obstacle ScatterObstacle(Op op, absl::Span<const Shape> operands) {
  const auto& scatter = op->attributes<ScatterAttributes>();
  const Dims windowed = OtherDims(
      operands[0].rank(), Joined({scatter.inserted_window_dims, scatter.input_batching_dims}));
  for (size_t i = 0; i < windowed.size(); ++i) {
    const int64_t width = operands.back().dimension(scatter.update_window_dims[i]);
    if (operands[0].is_dynamic_dimension(windowed[i]) && width > 1 &&
        width < operands[0].dimension(windowed[i])) {
      return Sentence(
          "scatter $0 has windows that cover part of dimension $1 of $2, which is dynamic, so they "
          "could overhang its real end unnoticed.",
          op, windowed[i], op->operand(0));
    }
  }
  if (scatter.scatter_dims_to_operand_dims.empty() && HasDynamicWindowCount(op, operands)) {
    return Sentence(
        "scatter $0 has empty index vectors, so no index can make it skip the updates that are "
        "padding.",
        op);
  }
  return std::nullopt;
}

constexpr Method kMaskReduction{
    {"mask-reduction"},
    "$0 would combine the padding of $1 too, so that is first filled with the initial value, which "
    "changes nothing however often it recurs.",
    MaskWithInit};
constexpr Method kReduceValid{
    {"reduce-valid-elements"},
    "$0 would combine the padding of $1 too, and its initial value is not known to be harmless as "
    "a "
    "filler. So a mask goes along as one more input, and the reducer skips what it marks.",
    ReduceValidElements};
constexpr Method kMaskDot{
    {"mask-dot"},
    "$0 sums over a dynamic dimension of $1, so the padding on both sides is first set to zero.",
    MaskDot};
constexpr Method kMaskConvolution{
    {"mask-convolution"},
    "The windows of $0 can reach the padding of $1, so that is first set to zero.",
    MaskConvolution};
constexpr Method kSortPaddingLast{
    {"sort-padding-last"},
    "$0 would mix the padding of $1 with its data, so a mask goes along as one more operand, and "
    "the comparator puts what it marks last.",
    SortPaddingLast};
constexpr Method kMaskSelectAndScatter{{"mask-select-and-scatter"},
                                       "$0 must neither select nor scatter the padding of $1, so "
                                       "that is first filled with values that "
                                       "have no effect.",
                                       MaskSelectAndScatter};
constexpr Method kMaskScatter{
    {"mask-scatter"},
    "$0 must not apply the padding of $1, so those indices become -1, which a scatter skips.",
    MaskScatterIndices};

}  // namespace

std::optional<Method> MaskingMethod(Op op) {
  const std::vector<Shape> shapes = op->OperandShapes();
  const auto any_dynamic = [&](DimSpan dimensions, size_t count) {
    return absl::c_any_of(absl::MakeSpan(shapes).first(count),
                          [&](const Shape& shape) { return HasDynamic(shape, dimensions); });
  };
  switch (op->opcode()) {
    case Opcode::kReduce:
    case Opcode::kReduceWindow:
      return MethodIf(
          any_dynamic(CombinedDims(op), shapes.size() / 2),
          MayRepeat(op->operands().back(), op->callee()) ? kMaskReduction : kReduceValid);
    case Opcode::kDot: {
      const DotDimensionNumbers& dot = op->attributes<DotAttributes>().dimensions;
      return MethodIf(
          HasDynamic(shapes[0], dot.lhs_contracting) || HasDynamic(shapes[1], dot.rhs_contracting),
          kMaskDot);
    }
    case Opcode::kConvolution: {
      const auto& labels = op->attributes<ConvolutionAttributes>().dimensions;
      return MethodIf(HasDynamic(shapes[0], OtherDims(shapes[0].rank(), {labels.input_batch})) ||
                          HasDynamic(shapes[1], {labels.kernel_input_feature}),
                      kMaskConvolution);
    }
    case Opcode::kSort:
      return MethodIf(any_dynamic({op->attributes<SortAttributes>().dimension}, shapes.size()),
                      kSortPaddingLast);
    case Opcode::kSelectAndScatter:
      return MethodIf(HasDynamic(shapes[0], WindowedDims(op)) || shapes[1].is_dynamic(),
                      kMaskSelectAndScatter);
    case Opcode::kScatter:
      return MethodIf(HasDynamicWindowCount(op, shapes), kMaskScatter);
    default:
      return std::nullopt;
  }
}

Obstacle MaskingObstacle(Op op, absl::Span<const Shape> operands) {
  if (op->opcode() == Opcode::kSelectAndScatter) return SelectAndScatterObstacle(op, operands);
  return op->opcode() == Opcode::kScatter ? ScatterObstacle(op, operands) : std::nullopt;
}

}  // namespace hloscope::padder
