#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

#include "core/base/parallel.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

// The running results of a reduction of n arrays, into which rows of elements are folded.
class Accumulators {
 public:
  explicit Accumulators(const Op& op)
      : op_(op), n_(op.operands.size() / 2), inputs_(2 * n_), outputs_(n_) {
    for (size_t i = 0; i < n_; ++i) {
      const Literal initial = Convert(op.operands[n_ + i], op.functions[0].input_type(i));
      results_.push_back(Filled(initial, op.dimensions()));
      inputs_[i] = outputs_[i] = results_[i].mutable_bytes().data();
    }
  }

  size_t array_count() const { return n_; }
  // An array to reduce, as the reducer takes it.
  Literal Input(size_t index) const {
    return Convert(op_.operands[index], op_.functions[0].input_type(n_ + index));
  }

  // Each of `arrays` is made of rows of the size of the result.
  void Fold(const std::vector<Literal>& arrays, int64_t row) {
    const int64_t count = results_[0].element_count();
    for (size_t i = 0; i < n_; ++i) {
      inputs_[n_ + i] =
          arrays[i].bytes().data() + row * count * ByteWidth(arrays[i].element_type());
    }
    op_.functions[0].Apply(inputs_.data(), outputs_.data(), count);
  }

  // Folds into a box of the results only. `arrays` begin with its elements, and `scratch` has
  // arrays like the results.
  void FoldInto(DimSpan sizes, const View& place, const std::vector<Literal>& arrays,
                std::vector<Literal>& scratch) {
    const View packed = View::RowMajor(sizes);
    std::vector<const void*> inputs(2 * n_);
    std::vector<void*> outputs(n_);
    for (size_t i = 0; i < n_; ++i) {
      CopyBox(sizes, results_[i], place, scratch[i], packed);
      inputs[i] = outputs[i] = scratch[i].mutable_bytes().data();
      inputs[n_ + i] = arrays[i].bytes().data();
    }
    op_.functions[0].Apply(inputs.data(), outputs.data(), Product(sizes));
    for (size_t i = 0; i < n_; ++i) CopyBox(sizes, scratch[i], packed, results_[i], place);
  }

  Literal Finish() && { return Bundle(op_.shape, std::move(results_)); }

 private:
  const Op& op_;
  size_t n_;
  std::vector<Literal> results_;
  std::vector<const void*> inputs_;
  std::vector<void*> outputs_;
};

// The definition: starting from the initial values, fold in the elements in row-major order.
Literal ReduceInOrder(const Op& op, DimSpan reduced, DimSpan kept) {
  Accumulators accumulators(op);
  std::vector<Literal> rows;
  for (size_t i = 0; i < accumulators.array_count(); ++i) {
    rows.push_back(Transposed(accumulators.Input(i), Joined({reduced, kept})));
  }
  const int64_t row_count =
      rows[0].element_count() == 0 ? 0 : Product(SelectDims(op.operand_dimensions(0), reduced));
  for (int64_t row = 0; row < row_count && !op.cancelled(); ++row) accumulators.Fold(rows, row);
  return std::move(accumulators).Finish();
}

// For one associative op: folds the second half of the rows onto the first until one is left. That
// vectorises whichever dimensions are reduced, and rounds far less than a running sum.
Literal ReducePairwise(const Op& op, Opcode opcode, DimSpan reduced, DimSpan kept) {
  const Dims sizes = op.operand_dimensions(0);
  ElementType type = op.functions[0].input_type(0);
  if (IsFloat(type)) type = ComputeType(type);
  const LaneProgram program = *LaneProgram::ForBinary(opcode, type);
  const auto combine = [&](const std::byte* x, const std::byte* y, void* result, int64_t count) {
    program.Run(std::array<const void*, 2>{x, y}.data(), &result, count);
  };

  // As `blocks` blocks of `rows` rows of `columns` elements.
  Literal input = Convert(std::move(op.operands[0]), type);
  const int64_t rows = Product(SelectDims(sizes, reduced));
  int64_t columns = Product(DimSpan(sizes).subspan(reduced.back() + 1));
  const bool adjacent = reduced.back() - reduced.front() + 1 == std::ssize(reduced);
  constexpr int64_t kShortBlock = 64;
  if (!adjacent || rows * columns < kShortBlock) {
    input = Transposed(std::move(input), Joined({reduced, kept}));
    columns = op.shape.element_count();
  }
  const int64_t blocks = op.shape.element_count() / columns;
  const int64_t row_bytes = columns * ByteWidth(type);

  Literal result = Filled(Convert(op.operands[1], type), op.dimensions());
  std::byte* const totals = result.mutable_bytes().data();
  ParallelForRanges(
      blocks, 0.3 * static_cast<double>(rows * columns), [&](int64_t begin, int64_t end) {
        Literal scratch = Literal::Uninitialized(Shape::Array(type, {rows / 2, columns}));
        std::byte* halves = scratch.mutable_bytes().data();
        for (int64_t block = begin; block < end; ++block) {
          const std::byte* from = input.bytes().data() + block * rows * row_bytes;
          std::byte* total = totals + block * row_bytes;
          for (int64_t left = rows; left > 0 && !op.cancelled(); left /= 2) {
            if (left % 2 == 1) combine(total, from + (left - 1) * row_bytes, total, columns);
            combine(from, from + left / 2 * row_bytes, halves, left / 2 * columns);
            from = halves;
          }
        }
      });
  return result;
}

Dims WindowSizes(const Window& window) {
  Dims sizes;
  for (const WindowDimension& dimension : window) sizes.push_back(dimension.size);
  return sizes;
}

}  // namespace

Literal Reduce(const Op& op) {
  Dims reduced = op.instruction.dimensions();
  std::ranges::sort(reduced);
  const Dims kept = OtherDims(op.operands[0].shape().rank(), reduced);
  const std::optional<Opcode> opcode = op.functions[0].associative_op();
  if (opcode && !reduced.empty() && op.operands[0].element_count() > 0) {
    return ReducePairwise(op, *opcode, reduced, kept);
  }
  return ReduceInOrder(op, reduced, kept);
}

// For each tap of the window, folds in what lies under it at every position. Padding and the holes
// of a dilation are skipped.
Literal ReduceWindow(const Op& op) {
  const Window& window = op.attributes<WindowAttributes>().window;
  const Dims& sizes = op.dimensions();
  Accumulators accumulators(op);
  if (Product(sizes) == 0) return std::move(accumulators).Finish();
  std::vector<Literal> inputs;
  std::vector<Literal> under_tap;
  std::vector<Literal> scratch;
  for (size_t i = 0; i < accumulators.array_count(); ++i) {
    inputs.push_back(accumulators.Input(i));
    under_tap.push_back(Literal::Uninitialized(Shape::Array(inputs[i].element_type(), sizes)));
    scratch.push_back(Literal::Uninitialized(Shape::Array(op.functions[0].input_type(i), sizes)));
  }
  const Dims taps = WindowSizes(window);
  const Dims origin(window.size(), 0);
  const View whole = View::RowMajor(sizes);
  Dims tap = origin;
  do {
    const TapBox box = TapBox::Of(window, tap, op.operand_dimensions(0), origin, sizes, whole);
    if (Product(box.sizes) == 0) continue;
    for (size_t i = 0; i < inputs.size(); ++i) {
      CopyBox(box.sizes, inputs[i], box.input, under_tap[i], View::RowMajor(box.sizes));
    }
    if (box.has_gaps) {
      accumulators.FoldInto(box.sizes, box.positions, under_tap, scratch);
    } else {
      accumulators.Fold(under_tap, 0);
    }
  } while (NextIndex(taps, tap) && !op.cancelled());
  return std::move(accumulators).Finish();
}

// Operands: the array to select in, one source value per window, and the initial value.
Literal SelectAndScatter(const Op& op) {
  const Window& window = op.attributes<WindowAttributes>().window;
  const ScalarFunction& select = op.functions[0];
  const ScalarFunction& scatter = op.functions[1];
  const Literal operand = Convert(op.operands[0], select.input_type(0));
  const Literal source = Convert(op.operands[1], scatter.input_type(1));
  Literal result = Filled(Convert(op.operands[2], scatter.input_type(0)), op.dimensions());
  const Dims& sizes = source.shape().dimensions();
  const int64_t count = source.element_count();
  if (count == 0) return result;

  Literal positions = Literal::Uninitialized(Shape::Array(ElementType::kS64, op.dimensions()));
  std::iota(positions.mutable_data<int64_t>().begin(), positions.mutable_data<int64_t>().end(), 0L);
  const Literal nowhere = Literal::IntegerScalar(ElementType::kS64, -1);

  // Every window keeps its choice so far, unless `select` prefers the element under the next tap.
  Literal chosen = Literal::Zeros(Shape::Array(operand.element_type(), sizes));
  Literal candidate = Literal::Zeros(chosen.shape());
  Literal candidate_positions = Filled(nowhere, sizes);
  std::vector<int64_t> chosen_positions(count, -1);
  std::vector<uint8_t> keeps(count);
  const int width = ByteWidth(operand.element_type());
  const Dims taps = WindowSizes(window);
  const Dims origin(window.size(), 0);
  const View whole = View::RowMajor(sizes);
  Dims tap = origin;
  do {
    CopyTap(window, tap, operand, origin, sizes, candidate, whole, [] {});
    CopyTap(window, tap, positions, origin, sizes, candidate_positions, whole,
            [&] { Fill(nowhere, candidate_positions.mutable_bytes().data(), count); });
    std::byte* best = chosen.mutable_bytes().data();
    const std::byte* next = candidate.bytes().data();
    select.Apply(std::array<const void*, 2>{best, next}.data(),
                 std::array<void*, 1>{keeps.data()}.data(), count);
    const absl::Span<const int64_t> found = candidate_positions.data<int64_t>();
    for (int64_t i = 0; i < count; ++i) {
      if (found[i] < 0 || (chosen_positions[i] >= 0 && keeps[i])) continue;
      chosen_positions[i] = found[i];
      std::memcpy(best + i * width, next + i * width, width);
    }
  } while (NextIndex(taps, tap) && !op.cancelled());

  std::byte* totals = result.mutable_bytes().data();
  const std::byte* values = source.bytes().data();
  for (int64_t i = 0; i < count && !op.cancelled(); ++i) {
    if (chosen_positions[i] < 0) continue;
    void* total = totals + chosen_positions[i] * ByteWidth(result.element_type());
    const std::array<const void*, 2> inputs = {total,
                                               values + i * ByteWidth(source.element_type())};
    scatter.Apply(inputs.data(), &total, 1);
  }
  return result;
}

}  // namespace hloscope::eval
