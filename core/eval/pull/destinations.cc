// Follows an element forwards. That only guides the choice of samples, so a guess will do.

#include <algorithm>
#include <optional>

#include "core/eval/array_view.h"
#include "core/eval/pull/index_maps.h"
#include "core/eval/pull/sources.h"

namespace hloscope::eval {
namespace {

// The last place of the window that starts at or before the element.
int64_t PlaceOver(const WindowDimension& window, int64_t index, int64_t places) {
  return std::min((index * window.base_dilation + window.padding_low) / window.stride, places - 1);
}

std::optional<Dims> UpdatedIndex(const HloInstruction& scatter, DimSpan index, OperandReader read) {
  const StartIndices starts(scatter);
  const Dims batch = SelectDims(index, starts.batch_dims());
  Positions vector;
  starts.AppendVector(batch, vector);
  const absl::StatusOr<Literal> values = read(starts.operand(), vector);
  if (!values.ok()) return std::nullopt;
  Dims target = starts.Start(batch, *values, 0);
  for (size_t i = 0; i < starts.window_dims().size(); ++i) {
    int64_t& coordinate = target[starts.spanned_dims()[i]];
    if (coordinate >= scatter.operand(0)->shape().element_count()) return std::nullopt;
    coordinate += index[starts.window_dims()[i]];
  }
  return target;
}

Dims DotIndex(const HloInstruction& op, int64_t operand, DimSpan index) {
  const DotDimensionNumbers& dot = op.attributes<DotAttributes>().dimensions;
  const Dims& batch = operand == 0 ? dot.lhs_batch : dot.rhs_batch;
  const Dims& contracting = operand == 0 ? dot.lhs_contracting : dot.rhs_contracting;
  const Dims free = SelectDims(index, OtherDims(index.size(), Joined({batch, contracting})));
  const Dims others(op.shape().rank() - batch.size() - free.size(), 0);
  return Joined(
      {SelectDims(index, batch), operand == 0 ? free : others, operand == 0 ? others : free});
}

Dims ConvolvedIndex(const HloInstruction& op, int64_t operand, DimSpan index) {
  const auto& convolution = op.attributes<ConvolutionAttributes>();
  const ConvolutionDimensionNumbers& labels = convolution.dimensions;
  const Dims& sizes = op.shape().dimensions();
  Dims target(sizes.size(), 0);
  for (size_t d = 0; d < convolution.window.size(); ++d) {
    const int64_t places = sizes[labels.output_spatial[d]];
    target[labels.output_spatial[d]] =
        operand == 0 ? PlaceOver(convolution.window[d], index[labels.input_spatial[d]], places)
                     : places / 2;
  }
  if (operand == 0) {
    target[labels.output_batch] = index[labels.input_batch] % sizes[labels.output_batch];
    target[labels.output_feature] = index[labels.input_feature] * sizes[labels.output_feature] /
                                    op.operand(0)->shape().dimension(labels.input_feature);
  } else {
    target[labels.output_feature] = index[labels.kernel_output_feature];
  }
  return target;
}

// For ops that move each coordinate of the operand on its own. It may end up outside the result.
std::optional<Dims> MovedIndex(const HloInstruction& op, const Shape& result, int64_t operand,
                               Dims index, OperandReader read) {
  Dims start;
  if (op.opcode() == Opcode::kDynamicSlice || op.opcode() == Opcode::kDynamicUpdateSlice) {
    const absl::StatusOr<Dims> clamped = ClampedStart(op, read);
    if (!clamped.ok()) return std::nullopt;
    start = *clamped;
  }
  for (size_t d = 0; d < index.size(); ++d) {
    if (const auto* slice = op.attributes().get_if<SliceAttributes>()) {
      index[d] = (index[d] - slice->ranges[d].start) / slice->ranges[d].stride;
    } else if (const auto* pad = op.attributes().get_if<PadAttributes>()) {
      index[d] += pad->padding[d].low + index[d] * pad->padding[d].interior;
    } else if (op.opcode() == Opcode::kReduceWindow) {
      index[d] =
          PlaceOver(op.attributes<WindowAttributes>().window[d], index[d], result.dimension(d));
    } else if (op.opcode() == Opcode::kDynamicSlice) {
      index[d] -= start[d];
    } else if (op.opcode() == Opcode::kDynamicUpdateSlice && operand == 1) {
      index[d] += start[d];
    }
  }
  return index;
}

std::optional<Dims> DestinationIndex(const HloInstruction& op, const Shape& result, int64_t operand,
                                     Dims index, OperandReader read) {
  switch (op.opcode()) {
    case Opcode::kBroadcast: {
      Dims target(result.rank(), 0);
      for (size_t d = 0; d < index.size(); ++d) target[op.dimensions()[d]] = index[d];
      return target;
    }
    case Opcode::kConcatenate: {
      const int64_t d = op.attributes<DimensionAttributes>().dimension;
      for (int64_t i = 0; i < operand; ++i) index[d] += op.operand(i)->shape().dimension(d);
      return index;
    }
    case Opcode::kConvolution:
      return ConvolvedIndex(op, operand, index);
    case Opcode::kDot:
      return DotIndex(op, operand, index);
    case Opcode::kGather:
      return std::nullopt;
    case Opcode::kReduce:
      if (operand >= op.operand_count() / 2) return std::nullopt;
      return SelectDims(index, OtherDims(index.size(), op.dimensions()));
    case Opcode::kReverse:
      for (const int64_t d : op.dimensions()) index[d] = result.dimension(d) - 1 - index[d];
      return index;
    case Opcode::kScatter:
      return operand < op.operand_count() / 2 ? index : UpdatedIndex(op, index, read);
    case Opcode::kTranspose:
      return SelectDims(index, op.dimensions());
    default:
      return MovedIndex(op, result, operand, std::move(index), read);
  }
}

}  // namespace

int64_t DestinationOf(const HloInstruction& op, const Shape& result, int64_t operand,
                      int64_t position, OperandReader read) {
  if (DependenceOf(op) == Dependence::kWhole || Steers(op, operand) ||
      result.element_count() == 0) {
    return -1;
  }
  const Shape& source = op.operand(operand)->shape();
  if (op.opcode() == Opcode::kReshape) return position;
  if (op.opcode() == Opcode::kBitcast) return BitcastMap(source, result)(position);
  const std::optional<Dims> index =
      DestinationIndex(op, result, operand, IndexAt(source.dimensions(), position), read);
  const auto is_within = [](int64_t coordinate, int64_t size) {
    return coordinate >= 0 && coordinate < size;
  };
  if (!index || !std::ranges::equal(*index, result.dimensions(), is_within)) return -1;
  return PositionOf(*index, result.dimensions());
}

}  // namespace hloscope::eval
