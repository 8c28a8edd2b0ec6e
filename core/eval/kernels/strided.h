#pragma once

// Moving boxes of elements, whatever their type.

#include <cstddef>
#include <cstdint>

#include <absl/container/inlined_vector.h>

#include "core/ir/instruction.h"
#include "core/ir/literal/literal.h"
#include "core/ir/op/attribute_values.h"

namespace hloscope::eval {

// How many parts of a size it takes to hold the whole.
inline int64_t PartsOf(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

// In elements. All 0 for an empty array, whose other dimensions may be too large to multiply.
Dims RowMajorStrides(DimSpan dimensions);
int64_t Offset(DimSpan index, DimSpan strides);
// Steps to the next index in row-major order. After the last it gives false, and all zeros.
bool NextIndex(DimSpan dimensions, Dims& index);

// Where a box lies in an array: element `index` of the box is at offset + index . strides.
struct View {
  static View RowMajor(DimSpan dimensions) { return {0, RowMajorStrides(dimensions)}; }

  int64_t offset = 0;
  Dims strides;  // 0 repeats an element, and a negative one runs backwards.
};

// How a broadcast reads its operand, which has these dimensions.
View BroadcastView(const HloInstruction& broadcast, DimSpan operand_sizes);

// Boxes of at most `most` elements that follow each other in row-major order, and make up an array
// that has a dimension and an element.
class Runs {
 public:
  struct Box {
    Dims begin;
    Dims sizes;
  };

  Runs(DimSpan dimensions, int64_t most);

  int64_t size() const { return Product(counts_); }
  int64_t longest() const { return Product(sizes_); }
  Box operator[](int64_t index) const;

 private:
  Dims dimensions_;
  Dims sizes_;   // Of a box that is not cut short.
  Dims counts_;  // Of boxes along each dimension.
};

// Copies a box of a fixed size and layout, from and to anywhere. The two must not overlap.
class BoxCopier {
 public:
  BoxCopier(DimSpan sizes, DimSpan from_strides, DimSpan to_strides, int byte_width);

  void Copy(const std::byte* from, int64_t from_offset, std::byte* to, int64_t to_offset) const;

  struct Axis {
    int64_t size;
    int64_t from_stride;  // In bytes.
    int64_t to_stride;
  };

 private:
  using Axes = absl::InlinedVector<Axis, 6>;

  void CopyAlong(const Axes& axes, const std::byte* from, std::byte* to) const;

  int64_t element_count_;
  Axes axes_;  // At least two, or none if the box is empty.
  int byte_width_;
  void (*copy_plane_)(Axis rows, Axis columns, const std::byte* from, std::byte* to) = nullptr;
};

void CopyBox(DimSpan sizes, const Literal& from, const View& from_view, Literal& to,
             const View& to_view);
// A new array of what the view shows.
Literal ReadBox(const Literal& from, const View& view, DimSpan sizes);
// One of `count` equal blocks of the array along a dimension.
Literal BlockOf(const Literal& array, int64_t dimension, int64_t block, int64_t count);
// A new array, all of whose elements are the first of `scalar`.
Literal Filled(const Literal& scalar, DimSpan dimensions);
void Fill(const Literal& scalar, std::byte* to, int64_t count);
// Shares the data if no element has to move.
Literal Transposed(Literal array, DimSpan permutation);
Literal Reshaped(Literal array, DimSpan dimensions);

// Along one dimension, the positions of a window at which one of its taps meets a real element
// rather than padding or a hole of the dilation. They are evenly spaced.
struct TapRange {
  // Among the positions from `begin` up to `end`.
  static TapRange Of(const WindowDimension& window, int64_t tap, int64_t input_size, int64_t begin,
                     int64_t end);

  int64_t count = 0;
  int64_t first_output = 0;
  int64_t output_step = 0;
  int64_t first_input = 0;
  int64_t input_step = 0;
};

// The same along every dimension: a box of positions, and of the elements under the tap there.
struct TapBox {
  // Among the positions from `begin` up to `end`, which `positions` shows.
  static TapBox Of(absl::Span<const WindowDimension> window, DimSpan tap, DimSpan input_sizes,
                   DimSpan begin, DimSpan end, const View& positions);

  Dims sizes;
  View input;
  View positions;
  bool has_gaps = false;  // Whether it leaves out any position.
};

// Copies into `to`, for each position of the window from `begin` up to `end`, the element of
// `input` under one tap. Leaves the rest of `to` alone, and first calls `before_gaps` if there is
// any.
void CopyTap(absl::Span<const WindowDimension> window, DimSpan tap, const Literal& input,
             DimSpan begin, DimSpan end, Literal& to, const View& to_view,
             absl::FunctionRef<void()> before_gaps);

}  // namespace hloscope::eval
