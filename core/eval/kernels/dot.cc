#include <algorithm>
#include <cstring>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/parallel.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/matrix_product.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

// An operand as a stack of matrices, one per batch.
struct Matrices {
  // Each is `first` by `second`, or the transpose of that if the operand already lies so.
  static Matrices Of(Literal operand, DimSpan batch, DimSpan first, DimSpan second) {
    const Dims straight = Joined({batch, first, second});
    if (absl::c_is_sorted(straight)) return {std::move(operand), false};
    if (absl::c_is_sorted(Joined({batch, second, first}))) return {std::move(operand), true};
    return {Transposed(std::move(operand), straight), false};
  }

  Literal data;
  bool transposed;
};

// Both operands have the same compute type. The result's dimensions are the batch dimensions, the
// free ones of `lhs`, and the free ones of `rhs`.
Literal Contract(const Literal& lhs, const Literal& rhs, const DotDimensionNumbers& numbers,
                 const Cancellation& cancellation) {
  const Dims& lhs_sizes = lhs.shape().dimensions();
  const Dims& rhs_sizes = rhs.shape().dimensions();
  const Dims lhs_free =
      OtherDims(lhs_sizes.size(), Joined({numbers.lhs_batch, numbers.lhs_contracting}));
  const Dims rhs_free =
      OtherDims(rhs_sizes.size(), Joined({numbers.rhs_batch, numbers.rhs_contracting}));
  const Dims batches = SelectDims(lhs_sizes, numbers.lhs_batch);
  const Dims rows = SelectDims(lhs_sizes, lhs_free);
  const Dims columns = SelectDims(rhs_sizes, rhs_free);
  const Shape shape = Shape::Array(lhs.element_type(), Joined({batches, rows, columns}));
  if (lhs.element_count() == 0 || rhs.element_count() == 0) return Literal::Zeros(shape);

  const Matrices left = Matrices::Of(lhs, numbers.lhs_batch, lhs_free, numbers.lhs_contracting);
  const Matrices right = Matrices::Of(rhs, numbers.rhs_batch, numbers.rhs_contracting, rhs_free);
  const MatrixProduct product = {.type = lhs.element_type(),
                                 .rows = Product(rows),
                                 .depth = Product(SelectDims(lhs_sizes, numbers.lhs_contracting)),
                                 .columns = Product(columns),
                                 .lhs_transposed = left.transposed,
                                 .rhs_transposed = right.transposed};
  Literal result = Literal::Uninitialized(shape);
  const int64_t count = Product(batches);
  const auto matrix = [&](auto bytes, int64_t i) {
    return bytes.data() + bytes.size() / count * i;
  };
  const absl::Span<std::byte> sums = result.mutable_bytes();
  const double cost = static_cast<double>(product.rows * product.columns) *
                          static_cast<double>(product.depth) / 40 +
                      100;
  ParallelForBlocks(count, 1, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end && !cancellation.cancelled(); ++i) {
      product.Run(matrix(left.data.bytes(), i), matrix(right.data.bytes(), i), matrix(sums, i),
                  cancellation);
    }
  });
  return result;
}

ElementType ProductTypeOf(const Op& op) {
  return ProductType(op.operands[0].element_type(), op.operands[1].element_type(), op.type());
}

// Multiplies each block of `array` by its element of `scales`.
Literal Scaled(Literal array, const Literal& scales) {
  if (array.element_count() == 0 || scales.element_count() == 0) return array;
  Dims blocks;
  View view;
  const Dims strides = RowMajorStrides(scales.shape().dimensions());
  for (int64_t d = 0; d < array.shape().rank(); ++d) {
    const bool has_dimension = d < scales.shape().rank();
    const int64_t count = has_dimension ? scales.shape().dimension(d) : 1;
    blocks.insert(blocks.end(), {count, array.shape().dimension(d) / count});
    view.strides.insert(view.strides.end(), {has_dimension ? strides[d] : 0, 0});
  }
  const Literal factors = ReadBox(Convert(scales, array.element_type()), view, blocks);
  LaneProgram::ForBinary(Opcode::kMultiply, array.element_type())
      ->RunInto(array.mutable_bytes().data(), factors.bytes().data(), array.element_count());
  return array;
}

// Zeroes whatever of `lhs` is outside one group of the ragged dimension. Any leading dimensions of
// `group_sizes` stand for the dimensions `leading` of `lhs`.
Literal OnlyGroup(Literal lhs, int64_t ragged, DimSpan leading, const Literal& group_sizes,
                  int64_t group) {
  if (lhs.element_count() == 0) return lhs;
  const Dims& sizes = lhs.shape().dimensions();
  const Dims strides = RowMajorStrides(group_sizes.shape().dimensions());
  const int width = ByteWidth(lhs.element_type());
  std::byte* element = lhs.mutable_bytes().data();
  Dims index(sizes.size(), 0);
  do {
    int64_t row = 0;
    for (size_t d = 0; d + 1 < strides.size(); ++d) row += index[leading[d]] * strides[d];
    int64_t owner = 0;
    for (int64_t rest = index[ragged]; owner <= group; ++owner) {
      rest -= std::max<int64_t>(ReadIndex(group_sizes, row + owner), 0);
      if (rest < 0) break;
    }
    if (owner != group) std::memset(element, 0, width);
    element += width;
  } while (NextIndex(sizes, index));
  return lhs;
}

}  // namespace

Literal Dot(const Op& op) {
  const ElementType type = ProductTypeOf(op);
  return Contract(Convert(op.operands[0], type), Convert(op.operands[1], type),
                  op.attributes<DotAttributes>().dimensions, op.cancellation);
}

Literal ScaledDot(const Op& op) {
  const ElementType type = ProductTypeOf(op);
  return Contract(Scaled(Convert(op.operands[0], type), op.operands[2]),
                  Scaled(Convert(op.operands[1], type), op.operands[3]),
                  op.attributes<DotAttributes>().dimensions, op.cancellation);
}

// One dot per group. If rows are ragged, each group has its own slice of `rhs` and the results add
// up; if the contracting dimension is, the results are stacked.
Literal RaggedDot(const Op& op) {
  const auto& attributes = op.attributes<RaggedDotAttributes>();
  const DotDimensionNumbers& numbers = attributes.dimensions;
  const ElementType type = ProductTypeOf(op);
  const Literal lhs = Convert(op.operands[0], type);
  const Literal rhs = Convert(op.operands[1], type);
  const int64_t ragged = attributes.lhs_ragged_dims[0];
  if (absl::c_linear_search(numbers.lhs_batch, ragged)) {
    return Contract(lhs, rhs, numbers, op.cancellation);
  }
  const bool stacked = absl::c_linear_search(numbers.lhs_contracting, ragged);
  const Dims leading = attributes.LeadingDims(lhs.shape().rank());

  Literal result = Literal::Zeros(Shape::Array(type, op.dimensions()));
  const LaneProgram add = *LaneProgram::ForBinary(Opcode::kAdd, type);
  for (int64_t group = 0; group < op.operand_dimensions(2).back() && !op.cancelled(); ++group) {
    Dims sizes = rhs.shape().dimensions();
    View view = View::RowMajor(sizes);
    if (!stacked) {
      sizes[attributes.rhs_group_dims[0]] = 1;
      view.offset = group * view.strides[attributes.rhs_group_dims[0]];
    }
    const Literal part = Contract(OnlyGroup(lhs, ragged, leading, op.operands[2], group),
                                  ReadBox(rhs, view, sizes), numbers, op.cancellation);
    void* sums = result.mutable_bytes().data() + (stacked ? group * part.bytes().size() : 0);
    add.RunInto(sums, part.bytes().data(), part.element_count());
  }
  return result;
}

}  // namespace hloscope::eval
