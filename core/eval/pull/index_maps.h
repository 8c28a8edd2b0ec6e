#pragma once

// The arithmetic of indices that following an element backwards and forwards have in common.

#include <cstdint>

#include "core/eval/pull/sources.h"
#include "core/ir/shape/tiling.h"

namespace hloscope::eval {

// From the elements of one array to those of another that lie at the same place in memory.
class BitcastMap {
 public:
  BitcastMap(const Shape& from, const Shape& to);

  int64_t operator()(int64_t position) const;  // -1 if that is padding.

 private:
  const Shape& from_;
  const Shape& to_;
  Tiling from_tiling_;
  Tiling to_tiling_;
};

// Where the box of a dynamic-slice or a dynamic-update-slice starts, once it is moved back to fit.
absl::StatusOr<Dims> ClampedStart(const HloInstruction& op, OperandReader read);

// The index vectors of a gather or a scatter. A batch index has no index_vector_dim.
class StartIndices {
 public:
  explicit StartIndices(const HloInstruction& op);

  int64_t operand() const { return operand_; }
  const Dims& batch_sizes() const { return batch_sizes_; }
  // The dimensions of the gather's result or the scatter's updates that are the batch index; the
  // others; and those of operand 0 that the others run along.
  const Dims& batch_dims() const { return batch_dims_; }
  const Dims& window_dims() const { return window_dims_; }
  const Dims& spanned_dims() const { return spanned_dims_; }
  size_t vector_size() const { return indexed_dims_.size(); }

  void AppendVector(DimSpan batch, Positions& positions) const;
  // In operand 0, as it is written. The vector's values are those of `values` from `first` on.
  Dims Start(DimSpan batch, const Literal& values, int64_t first) const;

 private:
  int64_t operand_;
  int64_t rank_;
  Dims indexed_dims_;
  Dims batching_dims_;
  Dims batching_sources_;
  Dims batch_sizes_;
  Dims batch_strides_;
  Dims batch_dims_;
  Dims window_dims_;
  Dims spanned_dims_;
  int64_t component_stride_ = 0;
};

// The index of the element under a tap of the window at `place`, or -1 for padding and holes.
int64_t UnderTap(const WindowDimension& window, int64_t place, int64_t tap, int64_t input_size);

}  // namespace hloscope::eval
