#include "core/eval/kernels/strided.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/parallel.h"
#include "core/eval/array_view.h"
#include "core/eval/lanes/loops.h"

namespace hloscope::eval {
namespace {

using Axis = BoxCopier::Axis;

template <int kWidth>
void CopyPlane(Axis rows, Axis columns, const std::byte* from, std::byte* to) {
  constexpr int64_t kLongRun = 8;
  if (columns.to_stride == kWidth && columns.size >= kLongRun &&
      (columns.from_stride == kWidth || columns.from_stride == 0)) {
    const Loop loop = columns.from_stride == 0 ? FillLoop(kWidth) : CopyLoop(kWidth);
    for (int64_t row = 0; row < rows.size; ++row) {
      const void* source = from + row * rows.from_stride;
      loop(&source, to + row * rows.to_stride, columns.size, {});
    }
    return;
  }
  if (columns.size < std::min(kLongRun, rows.size)) std::swap(rows, columns);
  // In tiles, so that a transpose uses all of each cache line that it touches.
  constexpr int64_t kTile = 32;
  for (int64_t top = 0; top < rows.size; top += kTile) {
    for (int64_t left = 0; left < columns.size; left += kTile) {
      const int64_t right = std::min(left + kTile, columns.size);
      for (int64_t row = top; row < std::min(top + kTile, rows.size); ++row) {
        for (int64_t column = left; column < right; ++column) {
          std::memcpy(to + row * rows.to_stride + column * columns.to_stride,
                      from + row * rows.from_stride + column * columns.from_stride, kWidth);
        }
      }
    }
  }
}

}  // namespace

Dims RowMajorStrides(DimSpan dimensions) {
  Dims strides(dimensions.size());
  int64_t stride = absl::c_linear_search(dimensions, 0) ? 0 : 1;
  for (size_t d = dimensions.size(); d-- > 0;) {
    strides[d] = stride;
    stride *= dimensions[d];
  }
  return strides;
}

int64_t Offset(DimSpan index, DimSpan strides) {
  return absl::c_inner_product(index, strides, int64_t{0});
}

bool NextIndex(DimSpan dimensions, Dims& index) {
  for (size_t d = dimensions.size(); d-- > 0;) {
    if (++index[d] < dimensions[d]) return true;
    index[d] = 0;
  }
  return false;
}

View BroadcastView(const HloInstruction& broadcast, DimSpan operand_sizes) {
  const Dims strides = RowMajorStrides(operand_sizes);
  View view = {0, Dims(broadcast.shape().rank(), 0)};
  for (size_t d = 0; d < operand_sizes.size(); ++d) {
    if (operand_sizes[d] != 1) view.strides[broadcast.dimensions()[d]] = strides[d];
  }
  return view;
}

Runs::Runs(DimSpan dimensions, int64_t most)
    : dimensions_(dimensions.begin(), dimensions.end()), sizes_(dimensions_), counts_(dimensions_) {
  for (size_t d = dimensions.size(); d-- > 0;) {
    sizes_[d] = std::clamp<int64_t>(most, 1, dimensions[d]);
    counts_[d] = PartsOf(dimensions[d], sizes_[d]);
    most /= dimensions[d];
  }
}

Runs::Box Runs::operator[](int64_t index) const {
  Box box = {IndexAt(counts_, index), sizes_};
  for (size_t d = 0; d < sizes_.size(); ++d) {
    box.begin[d] *= sizes_[d];
    box.sizes[d] = std::min(sizes_[d], dimensions_[d] - box.begin[d]);
  }
  return box;
}

BoxCopier::BoxCopier(DimSpan sizes, DimSpan from_strides, DimSpan to_strides, int byte_width)
    : element_count_(Product(sizes)), byte_width_(byte_width) {
  if (absl::c_linear_search(sizes, 0)) return;
  for (size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] == 1) continue;
    const Axis axis = {sizes[d], from_strides[d] * byte_width, to_strides[d] * byte_width};
    if (!axes_.empty() && axes_.back().from_stride == axis.size * axis.from_stride &&
        axes_.back().to_stride == axis.size * axis.to_stride) {
      axes_.back() = {axes_.back().size * axis.size, axis.from_stride, axis.to_stride};
    } else {
      axes_.push_back(axis);
    }
  }
  while (axes_.size() < 2) axes_.insert(axes_.begin(), {1, 0, 0});
  // The plane is the last axis, and the one along which the source is contiguous.
  const auto contiguous = std::find_if(axes_.begin(), axes_.end() - 1, [&](const Axis& axis) {
    return std::abs(axis.from_stride) == byte_width;
  });
  if (contiguous != axes_.end() - 1) std::rotate(contiguous, contiguous + 1, axes_.end() - 1);
  copy_plane_ = ForByteWidth(byte_width, []<int kWidth> { return &CopyPlane<kWidth>; });
}

void BoxCopier::Copy(const std::byte* from, int64_t from_offset, std::byte* to,
                     int64_t to_offset) const {
  if (axes_.empty()) return;
  from += from_offset * byte_width_;
  to += to_offset * byte_width_;
  constexpr int64_t kLargeBox = 1 << 17;
  if (element_count_ < kLargeBox) return CopyAlong(axes_, from, to);
  const size_t outer = axes_[0].size > 1 ? 0 : 1;
  const Axis& split = axes_[outer];
  const double cost = 0.5 * static_cast<double>(element_count_) / static_cast<double>(split.size);
  ParallelForBlocks(split.size, 1, cost, [&](int64_t begin, int64_t end) {
    Axes part = axes_;
    part[outer].size = end - begin;
    CopyAlong(part, from + begin * split.from_stride, to + begin * split.to_stride);
  });
}

void BoxCopier::CopyAlong(const Axes& axes, const std::byte* from, std::byte* to) const {
  const size_t outer_rank = axes.size() - 2;
  Dims index(outer_rank);
  while (true) {
    copy_plane_(axes[outer_rank], axes[outer_rank + 1], from, to);
    size_t d = outer_rank;
    for (; d > 0 && index[d - 1] == axes[d - 1].size - 1; --d) {
      from -= index[d - 1] * axes[d - 1].from_stride;
      to -= index[d - 1] * axes[d - 1].to_stride;
      index[d - 1] = 0;
    }
    if (d == 0) return;
    ++index[d - 1];
    from += axes[d - 1].from_stride;
    to += axes[d - 1].to_stride;
  }
}

void CopyBox(DimSpan sizes, const Literal& from, const View& from_view, Literal& to,
             const View& to_view) {
  assert(from.element_type() == to.element_type());
  BoxCopier(sizes, from_view.strides, to_view.strides, ByteWidth(from.element_type()))
      .Copy(from.bytes().data(), from_view.offset, to.mutable_bytes().data(), to_view.offset);
}

Literal ReadBox(const Literal& from, const View& view, DimSpan sizes) {
  Literal box = Literal::Uninitialized(Shape::Array(from.element_type(), sizes));
  CopyBox(sizes, from, view, box, View::RowMajor(sizes));
  return box;
}

Literal BlockOf(const Literal& array, int64_t dimension, int64_t block, int64_t count) {
  if (count == 1) return array;
  Dims sizes = array.shape().dimensions();
  View view = View::RowMajor(sizes);
  sizes[dimension] /= count;
  view.offset = block * sizes[dimension] * view.strides[dimension];
  return ReadBox(array, view, sizes);
}

Literal Filled(const Literal& scalar, DimSpan dimensions) {
  Literal array = Literal::Uninitialized(Shape::Array(scalar.element_type(), dimensions));
  std::byte* const elements = array.mutable_bytes().data();
  ParallelForBlocks(array.element_count(), 64, /*cost=*/0.2, [&](int64_t begin, int64_t end) {
    Fill(scalar, elements + begin * ByteWidth(scalar.element_type()), end - begin);
  });
  return array;
}

void Fill(const Literal& scalar, std::byte* to, int64_t count) {
  const void* element = scalar.bytes().data();
  FillLoop(ByteWidth(scalar.element_type()))(&element, to, count, {});
}

Literal Transposed(Literal array, DimSpan permutation) {
  const Dims& dimensions = array.shape().dimensions();
  const Dims sizes = SelectDims(dimensions, permutation);
  Dims order;
  for (const int64_t d : permutation) {
    if (dimensions[d] != 1) order.push_back(d);
  }
  if (absl::c_is_sorted(order)) return Reshaped(std::move(array), sizes);
  return ReadBox(array, {0, SelectDims(RowMajorStrides(dimensions), permutation)}, sizes);
}

Literal Reshaped(Literal array, DimSpan dimensions) {
  if (DimSpan(array.shape().dimensions()) == dimensions) return array;
  Shape shape = Shape::Array(array.element_type(), dimensions);
  return std::move(array).ViewAs(std::move(shape));
}

TapRange TapRange::Of(const WindowDimension& window, int64_t tap, int64_t input_size, int64_t begin,
                      int64_t end) {
  // At position p the tap is over p * stride + shift of the dilated input.
  using Wide = __int128_t;
  const Wide shift = Wide{tap} * window.window_dilation - window.padding_low;
  const Wide room = Wide{input_size - 1} * window.base_dilation - shift;
  if (input_size == 0 || room < 0) return {};
  const Wide last = std::min<Wide>(end - 1, room / window.stride);
  Wide first = std::max<Wide>(begin, shift >= 0 ? 0 : (window.stride - 1 - shift) / window.stride);
  const int64_t common = std::gcd(window.stride, window.base_dilation);
  if (shift % common != 0) return {};
  while (first <= last && (first * window.stride + shift) % window.base_dilation != 0) ++first;
  if (first > last) return {};
  const int64_t period = window.base_dilation / common;
  const auto count = static_cast<int64_t>((last - first) / period + 1);
  return {
      .count = count,
      .first_output = static_cast<int64_t>(first),
      .output_step = count > 1 ? period : 0,
      .first_input = static_cast<int64_t>((first * window.stride + shift) / window.base_dilation),
      .input_step = count > 1 ? window.stride / common : 0};
}

TapBox TapBox::Of(absl::Span<const WindowDimension> window, DimSpan tap, DimSpan input_sizes,
                  DimSpan begin, DimSpan end, const View& positions) {
  TapBox box = {Dims(window.size()), View::RowMajor(input_sizes), positions};
  for (size_t d = 0; d < window.size(); ++d) {
    const TapRange range = TapRange::Of(window[d], tap[d], input_sizes[d], begin[d], end[d]);
    box.sizes[d] = range.count;
    box.has_gaps |= range.count < end[d] - begin[d];
    box.input.offset += range.first_input * box.input.strides[d];
    box.input.strides[d] *= range.input_step;
    box.positions.offset += (range.first_output - begin[d]) * box.positions.strides[d];
    box.positions.strides[d] *= range.output_step;
  }
  return box;
}

void CopyTap(absl::Span<const WindowDimension> window, DimSpan tap, const Literal& input,
             DimSpan begin, DimSpan end, Literal& to, const View& to_view,
             absl::FunctionRef<void()> before_gaps) {
  const TapBox box = TapBox::Of(window, tap, input.shape().dimensions(), begin, end, to_view);
  if (box.has_gaps) before_gaps();
  CopyBox(box.sizes, input, box.input, to, box.positions);
}

}  // namespace hloscope::eval
