#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/recycler.h"
#include "core/eval/array_view.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

// Walks over the index vectors of a gather or a scatter, in row-major order.
class IndexVectors {
 public:
  IndexVectors(const Literal& indices, int64_t index_vector_dim, DimSpan operand_dims,
               DimSpan operand_batching_dims, DimSpan indices_batching_dims)
      : indices_(indices), operand_dims_(operand_dims), batching_dims_(operand_batching_dims) {
    const Dims& dimensions = indices.shape().dimensions();
    const Dims strides = RowMajorStrides(dimensions);
    const Dims others = OtherDims(indices.shape().rank(), {index_vector_dim});
    sizes_ = SelectDims(dimensions, others);
    strides_ = SelectDims(strides, others);
    if (index_vector_dim < indices.shape().rank()) component_stride_ = strides[index_vector_dim];
    for (const int64_t d : indices_batching_dims)
      batch_sources_.push_back(d - (d > index_vector_dim));
  }

  int64_t size() const { return Product(sizes_); }

  // Calls `visit(batch index, start in the operand)` for those from `begin` up to `end`.
  template <typename Visit>
  void ForEach(const Op& op, int64_t operand_rank, int64_t begin, int64_t end,
               const Visit& visit) const {
    if (begin == end) return;
    Dims batch = IndexAt(sizes_, begin);
    Dims start(operand_rank, 0);
    do {
      const int64_t position = Offset(batch, strides_);
      for (size_t i = 0; i < operand_dims_.size(); ++i) {
        start[operand_dims_[i]] = ReadIndex(indices_, position + i * component_stride_);
      }
      for (size_t i = 0; i < batching_dims_.size(); ++i) {
        start[batching_dims_[i]] = batch[batch_sources_[i]];
      }
      visit(batch, start);
    } while (++begin < end && NextIndex(sizes_, batch) && !op.cancelled());
  }

 private:
  const Literal& indices_;
  DimSpan operand_dims_;
  DimSpan batching_dims_;
  Dims batch_sources_;
  Dims sizes_;
  Dims strides_;
  int64_t component_stride_ = 0;
};

}  // namespace

int64_t ReadIndex(const Literal& indices, int64_t position) {
  if (indices.element_type() == ElementType::kS32) return indices.data<int32_t>()[position];
  const int64_t index = indices.GetInteger(position);
  const bool wrapped = index < 0 && indices.element_type() == ElementType::kU64;
  return wrapped ? std::numeric_limits<int64_t>::max() : index;
}

Literal Gather(const Op& op) {
  const auto& gather = op.attributes<GatherAttributes>();
  const Literal operand = Convert(op.operands[0], op.type());
  if (op.shape.element_count() == 0 || operand.element_count() == 0)
    return Literal::Zeros(op.shape);
  const Dims& bounds = operand.shape().dimensions();
  const Dims operand_strides = RowMajorStrides(bounds);
  const Dims result_strides = RowMajorStrides(op.dimensions());
  const Dims batch_strides =
      SelectDims(result_strides, OtherDims(op.shape.rank(), gather.offset_dims));
  const Dims kept =
      OtherDims(bounds.size(), Joined({gather.collapsed_slice_dims, gather.operand_batching_dims}));
  const BoxCopier slice(SelectDims(gather.slice_sizes, kept), SelectDims(operand_strides, kept),
                        SelectDims(result_strides, gather.offset_dims), ByteWidth(op.type()));

  Literal result = Literal::Uninitialized(op.shape);
  const std::byte* from = operand.bytes().data();
  std::byte* to = result.mutable_bytes().data();
  const IndexVectors indices(op.operands[1], gather.index_vector_dim, gather.start_index_map,
                             gather.operand_batching_dims, gather.start_indices_batching_dims);
  const auto copy = [&](const Dims& batch, const Dims& start) {
    int64_t offset = 0;
    for (size_t d = 0; d < bounds.size(); ++d) {
      const int64_t last_start = bounds[d] - std::max<int64_t>(gather.slice_sizes[d], 1);
      offset += std::clamp<int64_t>(start[d], 0, last_start) * operand_strides[d];
    }
    slice.Copy(from, offset, to, Offset(batch, batch_strides));
  };
  const double cost = 20 + 0.2 * static_cast<double>(Product(gather.slice_sizes));
  ParallelForBlocks(indices.size(), 1, cost, [&](int64_t begin, int64_t end) {
    indices.ForEach(op, bounds.size(), begin, end, copy);
  });
  return result;
}

// Operands: n arrays, the indices, and n arrays of updates.
Literal Scatter(const Op& op) {
  const auto& scatter = op.attributes<ScatterAttributes>();
  const ScalarFunction& combine = op.functions[0];
  const size_t n = op.operands.size() / 2;
  const Dims bounds = op.operand_dimensions(0);
  const Dims strides = RowMajorStrides(bounds);
  const Dims update_sizes = op.operand_dimensions(n + 1);

  Dims window(bounds.size(), 1);
  const Dims spanned =
      OtherDims(bounds.size(), Joined({scatter.inserted_window_dims, scatter.input_batching_dims}));
  for (size_t i = 0; i < spanned.size(); ++i) {
    window[spanned[i]] = update_sizes[scatter.update_window_dims[i]];
  }
  const Dims window_strides = RowMajorStrides(window);
  const int64_t window_count = Product(window);
  const Dims windows_last = Joined(
      {OtherDims(update_sizes.size(), scatter.update_window_dims), scatter.update_window_dims});

  struct Target {
    std::byte* data;
    Literal updates;  // One window after another.
    Literal window;   // Where one is combined.
    BoxCopier read;
    BoxCopier write;
  };
  std::vector<Literal> results = SpareList();
  RecycledVector<Target> targets;
  RecycledVector<const void*> inputs(2 * n);
  RecycledVector<void*> outputs(n);
  for (size_t i = 0; i < n; ++i) {
    const ElementType type = combine.input_type(i);
    results.push_back(Convert(std::move(op.operands[i]), type));
    targets.push_back(
        {results[i].mutable_bytes().data(),
         Transposed(Convert(op.operands[n + 1 + i], combine.input_type(n + i)), windows_last),
         Literal::Uninitialized(Shape::Array(type, window)),
         BoxCopier(window, strides, window_strides, ByteWidth(type)),
         BoxCopier(window, window_strides, strides, ByteWidth(type))});
    inputs[i] = outputs[i] = targets[i].window.mutable_bytes().data();
  }
  if (Product(update_sizes) == 0) return Bundle(op.shape, std::move(results));

  int64_t next_update = 0;
  const IndexVectors indices(op.operands[n], scatter.index_vector_dim,
                             scatter.scatter_dims_to_operand_dims, scatter.input_batching_dims,
                             scatter.scatter_indices_batching_dims);
  indices.ForEach(op, bounds.size(), 0, indices.size(), [&](const Dims&, const Dims& start) {
    const int64_t update = std::exchange(next_update, next_update + window_count);
    for (size_t d = 0; d < bounds.size(); ++d) {
      if (start[d] < 0 || start[d] > bounds[d] - window[d]) return;  // The whole window.
    }
    const int64_t offset = Offset(start, strides);
    for (size_t i = 0; i < n; ++i) {
      const Literal& updates = targets[i].updates;
      targets[i].read.Copy(targets[i].data, offset, static_cast<std::byte*>(outputs[i]), 0);
      inputs[n + i] = updates.bytes().data() + update * ByteWidth(updates.element_type());
    }
    combine.Apply(inputs.data(), outputs.data(), window_count);
    for (size_t i = 0; i < n; ++i) {
      targets[i].write.Copy(static_cast<std::byte*>(outputs[i]), 0, targets[i].data, offset);
    }
  });
  return Bundle(op.shape, std::move(results));
}

}  // namespace hloscope::eval
