// The ops that move elements along a dimension, and must leave the valid ones at the front.

#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/passes/dynamic_padder/lowering.h"
#include "core/passes/lowering/editing.h"

namespace hloscope::padder {
namespace {

Op Size(HloBuilder& b, int64_t value) { return b.IntegerScalar(ElementType::kS32, value); }

// `offset` along `dimension`, and 0 along the others.
Instructions StartAt(HloBuilder& b, int64_t rank, int64_t dimension, Op offset) {
  Instructions starts(rank, rank > 1 ? Size(b, 0) : offset);
  starts[dimension] = offset;
  return starts;
}

// With `count` more elements at the end of `dimension`.
Op Extended(HloBuilder& b, Op data, int64_t dimension, int64_t count) {
  std::vector<PaddingDimension> padding(data->shape().rank());
  padding[dimension].high = count;
  return b.Pad(data, b.Constant(Literal::Zeros(Shape::Scalar(data->shape().element_type()))),
               padding);
}

// The size once there are `gap` elements between each two.
Op Spread(HloBuilder& b, Op size, int64_t gap) {
  if (gap == 0) return size;
  const Op gaps = Compute(b, Opcode::kMaximum, Compute(b, Opcode::kAdd, size, -1), int64_t{0});
  return b.Binary(Opcode::kAdd, size, Compute(b, Opcode::kMultiply, gaps, gap));
}

// max(size + change, 0).
Op Changed(HloBuilder& b, Op size, int64_t change) {
  const Op sum = Compute(b, Opcode::kAdd, size, change);
  return change < 0 ? Compute(b, Opcode::kMaximum, sum, int64_t{0}) : sum;
}

void Concatenate(Lowering& l) {
  const int64_t joined = l.op->attributes<DimensionAttributes>().dimension;
  const Shape& shape = l.op->shape();
  const Padded& first = l.operands[0];
  l.result = Extended(l.b, first.data, joined,
                      shape.dimension(joined) - first.data->shape().dimension(joined));
  Op offset = first.SizeOrBound(l.b, joined);
  for (size_t i = 1; i < l.operands.size(); ++i) {
    l.result = l.b.DynamicUpdateSlice(l.result, l.operands[i].data,
                                      StartAt(l.b, shape.rank(), joined, offset));
    offset = l.b.Binary(Opcode::kAdd, offset, l.operands[i].SizeOrBound(l.b, joined));
  }
  l.sizes[joined] = offset;
}

void Reverse(Lowering& l) {
  const Shape& shape = l.op->shape();
  InstructionSpec spec = l.op->Spec();
  spec.operands = l.Data();
  spec.shape = shape.WithoutDynamicDimensions();
  l.result = l.b.Add(std::move(spec));
  for (const int64_t d : l.op->dimensions()) {
    if (l.sizes[d] == nullptr) continue;
    const Op first_valid = l.b.Binary(Opcode::kSubtract, Size(l.b, shape.dimension(d)), l.sizes[d]);
    const Op doubled = Extended(l.b, l.result, d, shape.dimension(d));
    l.result =
        l.b.DynamicSlice(doubled, StartAt(l.b, shape.rank(), d, first_valid), shape.dimensions());
  }
}

void Pad(Lowering& l) {
  const auto& padding = l.op->attributes<PadAttributes>().padding;
  Padded& operand = l.operands[0];
  Dims exposed;
  for (int64_t d = 0; d < padding.size(); ++d) {
    if (operand.sizes[d] == nullptr || l.sizes[d] != nullptr) continue;
    l.sizes[d] = Changed(l.b, Spread(l.b, operand.sizes[d], padding[d].interior),
                         padding[d].low + padding[d].high);
    if (padding[d].high > 0) exposed.push_back(d);
  }
  operand.data = Mask(l.b, operand, exposed, l.operands[1].data);
}

void Slice(Lowering& l) {
  const auto& ranges = l.op->attributes<SliceAttributes>().ranges;
  const Padded& operand = l.operands[0];
  for (size_t d = 0; d < ranges.size(); ++d) {
    const auto [start, limit, stride] = ranges[d];
    Op end = operand.sizes[d];
    if (end == nullptr || l.sizes[d] != nullptr || limit - start == 1) continue;
    if (limit < operand.data->shape().dimension(d))
      end = Compute(l.b, Opcode::kMinimum, end, limit);
    l.sizes[d] = Compute(l.b, Opcode::kDivide, Changed(l.b, end, stride - 1 - start), stride);
  }
}

// Older modules give all the starts as one vector.
Op StartOf(Lowering& l, int64_t dimension) {
  const Op first = l.operands[2].data;
  if (first->shape().is_scalar()) return l.operands[2 + dimension].data;
  return l.b.Reshape(l.b.Slice(first, {{dimension, dimension + 1}}), {});
}

// The start is clamped so that the valid part of the update fits. Its padding may then stick out of
// the base, which therefore grows for as long as it takes.
void UpdateSlice(Lowering& l) {
  const Padded& update = l.operands[1];
  const Dims& window = update.data->shape().dimensions();
  const Dims& bounds = l.op->shape().dimensions();
  Op base = l.operands[0].data;
  Instructions starts;
  std::vector<SliceRange> whole;
  for (size_t d = 0; d < bounds.size(); ++d) {
    Op start = WidenIndices(l.b, StartOf(l, d), *absl::c_max_element(bounds));
    if (update.sizes[d] != nullptr) {
      const ElementType type = start->shape().element_type();
      const Op last = l.b.Binary(Opcode::kSubtract, l.b.IntegerScalar(type, bounds[d]),
                                 ConvertedTo(l.b, update.sizes[d], type));
      start = l.b.Binary(Opcode::kMinimum, start, last);
      base = Extended(l.b, base, d, window[d]);
    }
    starts.push_back(start);
    whole.push_back({0, bounds[d]});
  }
  const Op beneath = l.b.Named("beneath").DynamicSlice(base, starts, window);
  const Op valid = ValidElements(l.b, update, IotaDims(window.size()));
  const Op written = l.b.Select(valid, update.data, beneath);
  l.result = l.b.Slice(l.b.DynamicUpdateSlice(base, written, starts), std::move(whole));
}

// The data, with its first element all along `dimension` if that is the only valid one.
Op RepeatedIfSingle(HloBuilder& b, const Padded& padded, int64_t dimension) {
  const Dims& bounds = padded.data->shape().dimensions();
  if (bounds[dimension] <= 1) return padded.data;
  const Dims others = OtherDims(bounds.size(), {dimension});
  const Op first =
      b.Reshape(b.SliceInDimension(padded.data, dimension, 0, 1), SelectDims(bounds, others));
  const Op repeated = b.Broadcast(first, bounds, others);
  const Op is_single = b.Compare(ComparisonDirection::kEq, padded.sizes[dimension], Size(b, 1));
  return b.Select(b.Broadcast(is_single, bounds), repeated, padded.data);
}

// The dimensions whose sizes the two sides take from different instructions.
Dims DisputedDims(Op binary) {
  const Instructions lhs = SizesAtFrontier(binary->operand(0));
  const Instructions rhs = SizesAtFrontier(binary->operand(1));
  Dims disputed;
  for (size_t d = 0; d < lhs.size(); ++d) {
    if (lhs[d] != nullptr && rhs[d] != nullptr && lhs[d] != rhs[d]) disputed.push_back(d);
  }
  return disputed;
}

void MatchSizes(Lowering& l) {
  for (const int64_t d : DisputedDims(l.op)) {
    const Op is_single = l.b.Compare(ComparisonDirection::kEq, l.sizes[d], Size(l.b, 1));
    const Op larger = l.b.Binary(Opcode::kMaximum, l.operands[0].sizes[d], l.operands[1].sizes[d]);
    l.sizes[d] = l.b.Select(is_single, larger, l.sizes[d]);
    for (Padded& side : l.operands) side.data = RepeatedIfSingle(l.b, side, d);
  }
}

constexpr Method kConcatenate{
    {"concatenate-at-real-offsets"},
    "$0 would leave the padding of $1 in the middle, so each piece is written where the valid data "
    "before it ends.",
    Concatenate};
constexpr Method kReverse{
    {"reverse-and-shift"},
    "$0 would bring the padding of $1 to the front, so the result is shifted back by that much.",
    Reverse};
constexpr Method kPad{
    {"pad-at-real-end"},
    "$0 pads $1 where its valid data ends: the size follows, and any padding that comes into view "
    "gets the padding value.",
    Pad};
constexpr Method kSlice{
    {"slice-to-real-size"},
    "$0 takes the same elements of the static data, and the size of its result is how many of them "
    "are valid in $1.",
    Slice};
constexpr Method kUpdateSlice{{"keep-beneath-padding"},
                              "$0 must write only the valid part of its update, so the padding in "
                              "$1 is first replaced by the "
                              "values beneath it.",
                              UpdateSlice};
constexpr Method kMatchSizes{
    {"match-sizes"},
    "The sizes of $1 may differ at run time. $0 takes the smaller, unless that is 1: then that "
    "side is repeated.",
    MatchSizes};

}  // namespace

Instructions Lowering::Data() const {
  Instructions data;
  for (const Padded& operand : operands) data.push_back(operand.data);
  return data;
}

bool HasDynamic(const Shape& shape, DimSpan dimensions) {
  return absl::c_any_of(dimensions, [&](int64_t d) { return shape.is_dynamic_dimension(d); });
}

Op WindowCount(HloBuilder& b, Op size, const WindowDimension& window) {
  const int64_t reach = (window.size - 1) * window.window_dilation + 1;
  const int64_t slack = window.padding_low + window.padding_high - reach + window.stride;
  return Compute(b, Opcode::kDivide, Changed(b, Spread(b, size, window.base_dilation - 1), slack),
                 window.stride);
}

std::optional<Method> MovementMethod(Op op) {
  switch (op->opcode()) {
    case Opcode::kConcatenate: {
      const int64_t joined = op->attributes<DimensionAttributes>().dimension;
      const auto is_ragged = [&](Op each) { return each->shape().is_dynamic_dimension(joined); };
      return MethodIf(absl::c_any_of(op->operands(), is_ragged), kConcatenate);
    }
    case Opcode::kReverse:
      return MethodIf(HasDynamic(op->operand(0)->shape(), op->dimensions()), kReverse);
    case Opcode::kPad:
      return MethodIf(op->operand(0)->shape().is_dynamic(), kPad);
    case Opcode::kSlice:
      return MethodIf(op->operand(0)->shape().is_dynamic(), kSlice);
    case Opcode::kDynamicUpdateSlice:
      return MethodIf(op->operand(1)->shape().is_dynamic(), kUpdateSlice);
    default:
      return MethodIf(
          IsElementwise(op->opcode()) && op->operand_count() == 2 && !DisputedDims(op).empty(),
          kMatchSizes);
  }
}

}  // namespace hloscope::padder
