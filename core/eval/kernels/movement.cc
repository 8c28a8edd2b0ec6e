#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/recycler.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"
#include "core/ir/shape/tiling.h"

namespace hloscope::eval {
namespace {

// Cut down, or filled up with zeros, at the end of each dimension.
Literal Resized(Literal array, DimSpan sizes) {
  Dims common = array.shape().dimensions();
  if (DimSpan(common) == sizes) return array;
  const View whole = View::RowMajor(common);
  for (size_t d = 0; d < common.size(); ++d) common[d] = std::min(common[d], sizes[d]);
  Literal result = Literal::Zeros(Shape::Array(array.element_type(), sizes));
  CopyBox(common, array, whole, result, View::RowMajor(sizes));
  return result;
}

// The elements as they lie in memory, as a vector.
Literal ToMemoryOrder(Literal array, const Tiling& tiling) {
  array = Transposed(std::move(array), tiling.major_to_minor);
  for (const Tiling::Step& step : tiling.steps) {
    array = Resized(Reshaped(std::move(array), step.merged), step.padded);
    array = Transposed(Reshaped(std::move(array), step.split), step.permutation);
  }
  return Reshaped(std::move(array), {tiling.padded_count});
}

Literal FromMemoryOrder(Literal memory, const Tiling& tiling, DimSpan sizes) {
  for (auto step = tiling.steps.rbegin(); step != tiling.steps.rend(); ++step) {
    memory = Transposed(Reshaped(std::move(memory), step->TiledSizes()),
                        InversePermutation(step->permutation));
    memory = Resized(Reshaped(std::move(memory), step->padded), step->merged);
  }
  return Transposed(Reshaped(std::move(memory), SelectDims(sizes, tiling.major_to_minor)),
                    InversePermutation(tiling.major_to_minor));
}

// The same bits, lowest first, as elements of another type.
Literal Reinterpreted(Literal array, const Shape& shape) {
  const int from_bits = BitWidth(array.element_type());
  const int to_bits = BitWidth(shape.element_type());
  if (array.element_type() == shape.element_type() || std::min(from_bits, to_bits) >= 8) {
    return std::move(array).ViewAs(shape);
  }
  Literal result = Literal::Uninitialized(shape);
  if (array.element_count() == result.element_count()) {
    for (int64_t i = 0; i < result.element_count(); ++i) result.SetBits(i, array.GetBits(i));
    return result;
  }
  for (int64_t i = 0; i < result.element_count(); ++i) {
    uint64_t bits = 0;
    for (int bit = 0; bit < to_bits; ++bit) {
      const int64_t source = i * to_bits + bit;
      bits |= (array.GetBits(source / from_bits) >> (source % from_bits) & 1) << bit;
    }
    result.SetBits(i, bits);
  }
  return result;
}

// The box of `sizes` whose start is given by the operands from `first` on, moved back to fit.
View ClampedBox(const Op& op, size_t first, DimSpan sizes) {
  const Dims& dimensions = op.operand_dimensions(0);
  View view = View::RowMajor(dimensions);
  for (size_t d = 0; d < dimensions.size(); ++d) {
    const int64_t start = op.operands[first].shape().is_scalar()
                              ? ReadIndex(op.operands[first + d], 0)
                              : ReadIndex(op.operands[first], d);
    view.offset += std::clamp<int64_t>(start, 0, dimensions[d] - sizes[d]) * view.strides[d];
  }
  return view;
}

// ReadBox, but with the result's own shape, which saves making one on every trip of a loop.
Literal ReadResult(const Op& op, const View& view) {
  if (op.operands[0].element_type() != op.type()) {
    return ReadBox(op.operands[0], view, op.dimensions());
  }
  Literal result = Literal::Uninitialized(op.shape);
  CopyBox(op.dimensions(), op.operands[0], view, result, View::RowMajor(op.dimensions()));
  return result;
}

}  // namespace

Literal Bitcast(const Op& op) {
  const Tiling from = *Tiling::Of(op.instruction.operand(0)->shape());
  const Tiling to = *Tiling::Of(op.shape);
  Literal memory = ToMemoryOrder(std::move(op.operands[0]), from);
  // The two may differ in how much padding follows the last element.
  if (from.used_count == to.used_count &&
      ByteWidth(memory.element_type()) == ByteWidth(op.type())) {
    memory = Resized(std::move(memory), {to.padded_count});
  }
  memory = Reinterpreted(std::move(memory), Shape::Array(op.type(), {to.padded_count}));
  return FromMemoryOrder(std::move(memory), to, op.dimensions());
}

Literal BitcastConvert(const Op& op) { return Reinterpreted(std::move(op.operands[0]), op.shape); }

Literal Broadcast(const Op& op) {
  const Dims& sizes = op.operand_dimensions(0);
  const Dims& targets = op.instruction.dimensions();
  if (Product(sizes) == op.shape.element_count() && std::ranges::is_sorted(targets)) {
    return Reshape(op);
  }
  return ReadResult(op, BroadcastView(op.instruction, sizes));
}

Literal Concatenate(const Op& op) {
  const int64_t dimension = op.attributes<DimensionAttributes>().dimension;
  Literal result = Literal::Uninitialized(op.shape);
  View place = View::RowMajor(op.dimensions());
  for (const Literal& operand : op.operands) {
    const Dims& sizes = operand.shape().dimensions();
    CopyBox(sizes, Convert(operand, op.type()), View::RowMajor(sizes), result, place);
    place.offset += sizes[dimension] * place.strides[dimension];
  }
  return result;
}

Literal DynamicSlice(const Op& op) { return ReadResult(op, ClampedBox(op, 1, op.dimensions())); }

Literal DynamicUpdateSlice(const Op& op) {
  const Dims& sizes = op.operand_dimensions(1);
  const View place = ClampedBox(op, 2, sizes);
  Literal result = Convert(std::move(op.operands[0]), op.type());
  CopyBox(sizes, Convert(op.operands[1], op.type()), View::RowMajor(sizes), result, place);
  return result;
}

Literal Iota(const Op& op) {
  if (op.shape.element_count() == 0) return Literal::Zeros(op.shape);
  const int64_t dimension = op.attributes<IotaAttributes>().dimension;
  Literal counts =
      Literal::Uninitialized(Shape::Array(ElementType::kS64, {op.shape.dimension(dimension)}));
  const absl::Span<int64_t> numbers = counts.mutable_data<int64_t>();
  std::iota(numbers.begin(), numbers.end(), int64_t{0});
  View view = {0, Dims(op.shape.rank(), 0)};
  view.strides[dimension] = 1;
  return ReadBox(Convert(std::move(counts), op.type()), view, op.dimensions());
}

// Padding is what a window of one element sees.
Literal Pad(const Op& op) {
  RecycledVector<WindowDimension> window;
  for (const PaddingDimension& padding : op.attributes<PadAttributes>().padding) {
    const bool has_interior = op.operand_dimensions(0)[window.size()] > 1;
    window.push_back(
        {.padding_low = padding.low, .base_dilation = has_interior ? padding.interior + 1 : 1});
  }
  Literal result = Filled(Convert(op.operands[1], op.type()), op.dimensions());
  const Dims zeros(window.size(), 0);
  CopyTap(window, zeros, Convert(op.operands[0], op.type()), zeros, op.dimensions(), result,
          View::RowMajor(op.dimensions()), [] {});
  return result;
}

Literal Reshape(const Op& op) {
  return Convert(std::move(op.operands[0]), op.type()).ViewAs(op.shape);
}

Literal Reverse(const Op& op) {
  View view = View::RowMajor(op.dimensions());
  for (const int64_t d : op.instruction.dimensions()) {
    view.offset += (op.shape.dimension(d) - 1) * view.strides[d];
    view.strides[d] = -view.strides[d];
  }
  return ReadResult(op, view);
}

Literal Slice(const Op& op) {
  const std::vector<SliceRange>& ranges = op.attributes<SliceAttributes>().ranges;
  View view = View::RowMajor(op.operand_dimensions(0));
  for (size_t d = 0; d < ranges.size(); ++d) {
    view.offset += ranges[d].start * view.strides[d];
    if (op.shape.dimension(d) > 1) view.strides[d] *= ranges[d].stride;
  }
  return ReadResult(op, view);
}

Literal Transpose(const Op& op) {
  return Transposed(std::move(op.operands[0]), op.instruction.dimensions());
}

}  // namespace hloscope::eval
