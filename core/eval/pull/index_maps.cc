#include "core/eval/pull/index_maps.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "core/eval/array_view.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

int64_t Permuted(int64_t position, DimSpan sizes, DimSpan permutation) {
  return PositionOf(SelectDims(IndexAt(sizes, position), permutation),
                    SelectDims(sizes, permutation));
}

}  // namespace

BitcastMap::BitcastMap(const Shape& from, const Shape& to)
    : from_(from), to_(to), from_tiling_(*Tiling::Of(from)), to_tiling_(*Tiling::Of(to)) {}

int64_t BitcastMap::operator()(int64_t position) const {
  position = Permuted(position, from_.dimensions(), from_tiling_.major_to_minor);
  for (const Tiling::Step& step : from_tiling_.steps) {
    position = PositionOf(IndexAt(step.merged, position), step.padded);
    position = Permuted(position, step.split, step.permutation);
  }
  if (position >= to_tiling_.padded_count) return -1;
  for (auto step = to_tiling_.steps.rbegin(); step != to_tiling_.steps.rend(); ++step) {
    position = Permuted(position, step->TiledSizes(), InversePermutation(step->permutation));
    const Dims index = IndexAt(step->padded, position);
    if (!std::ranges::equal(index, step->merged, std::less())) return -1;
    position = PositionOf(index, step->merged);
  }
  return Permuted(position, SelectDims(to_.dimensions(), to_tiling_.major_to_minor),
                  InversePermutation(to_tiling_.major_to_minor));
}

absl::StatusOr<Dims> ClampedStart(const HloInstruction& op, OperandReader read) {
  const bool updates = op.opcode() == Opcode::kDynamicUpdateSlice;
  const Shape& box = updates ? op.operand(1)->shape() : op.shape();
  const int64_t first = 1 + updates;
  Dims start;
  for (int64_t d = 0; d < box.rank(); ++d) {
    HLOSCOPE_ASSIGN_OR_RETURN(const Literal index, op.operand(first)->shape().is_scalar()
                                                       ? read(first + d, {0})
                                                       : read(first, {d}));
    const int64_t last = op.operand(0)->shape().dimension(d) - box.dimension(d);
    start.push_back(std::clamp<int64_t>(ReadIndex(index, 0), 0, last));
  }
  return start;
}

StartIndices::StartIndices(const HloInstruction& op)
    : operand_(op.operand_count() / 2), rank_(op.operand(0)->shape().rank()) {
  int64_t vector_dim = 0;
  Dims dropped;
  if (const auto* gather = op.attributes().get_if<GatherAttributes>()) {
    vector_dim = gather->index_vector_dim;
    indexed_dims_ = gather->start_index_map;
    batching_dims_ = gather->operand_batching_dims;
    batching_sources_ = gather->start_indices_batching_dims;
    window_dims_ = gather->offset_dims;
    dropped = gather->collapsed_slice_dims;
  } else {
    const auto& scatter = op.attributes<ScatterAttributes>();
    vector_dim = scatter.index_vector_dim;
    indexed_dims_ = scatter.scatter_dims_to_operand_dims;
    batching_dims_ = scatter.input_batching_dims;
    batching_sources_ = scatter.scatter_indices_batching_dims;
    window_dims_ = scatter.update_window_dims;
    dropped = scatter.inserted_window_dims;
  }
  for (int64_t& d : batching_sources_) d -= d > vector_dim;
  const Shape& indices = op.operand(operand_)->shape();
  const Dims strides = RowMajorStrides(indices.dimensions());
  const Dims others = OtherDims(indices.rank(), {vector_dim});
  batch_sizes_ = SelectDims(indices.dimensions(), others);
  batch_strides_ = SelectDims(strides, others);
  if (vector_dim < indices.rank()) component_stride_ = strides[vector_dim];
  batch_dims_ = OtherDims(others.size() + window_dims_.size(), window_dims_);
  spanned_dims_ = OtherDims(rank_, Joined({dropped, batching_dims_}));
}

void StartIndices::AppendVector(DimSpan batch, Positions& positions) const {
  const int64_t first = Offset(batch, batch_strides_);
  for (size_t i = 0; i < vector_size(); ++i) positions.push_back(first + i * component_stride_);
}

Dims StartIndices::Start(DimSpan batch, const Literal& values, int64_t first) const {
  Dims start(rank_, 0);
  for (const int64_t d : indexed_dims_) start[d] = ReadIndex(values, first++);
  for (size_t i = 0; i < batching_dims_.size(); ++i) {
    start[batching_dims_[i]] = batch[batching_sources_[i]];
  }
  return start;
}

int64_t UnderTap(const WindowDimension& window, int64_t place, int64_t tap, int64_t input_size) {
  const int64_t dilated = place * window.stride + tap * window.window_dilation - window.padding_low;
  if (dilated < 0 || dilated % window.base_dilation != 0) return -1;
  return dilated / window.base_dilation < input_size ? dilated / window.base_dilation : -1;
}

}  // namespace hloscope::eval
