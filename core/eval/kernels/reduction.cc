#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/recycler.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/lanes/scratch.h"

namespace hloscope::eval {
namespace {

// Results are folded into this many at a time.
constexpr int64_t kResultsAtOnce = 4096;

// The n arrays of a reduction, as its reducer takes them, and their running results.
class Accumulators {
 public:
  explicit Accumulators(const Op& op) : op_(op), reducer_(op.functions[0]) {
    const size_t n = op.operands.size() / 2;
    for (size_t i = 0; i < n; ++i) {
      arrays.push_back(Convert(op.operands[i], reducer_.input_type(n + i)));
      const Literal initial = Convert(op.operands[n + i], reducer_.input_type(i));
      results_.push_back(Filled(initial, op.dimensions()));
      totals_.push_back(results_[i].mutable_bytes().data());
    }
  }

  // Folds in the elements from `element` on of the arrays, at the results from `first` on.
  void FoldRun(int64_t element, int64_t first, int64_t count) const {
    Fold(
        count, [&](size_t i) { return TotalAt(i, first); },
        [&](size_t i) { return arrays[i].bytes().data() + element * WidthOf(arrays[i]); });
  }

  // Folds in what is under a tap, at the results from `first` on.
  void FoldTap(const TapBox& tap, int64_t first) const {
    const int64_t count = Product(tap.sizes);
    if (count == 0) return;
    const int64_t bytes = PartsOf(count, 4) * 64;  // Enough for any type.
    const Scratch scratch(2 * std::ssize(arrays) * bytes);
    const Dims packed = RowMajorStrides(tap.sizes);
    const auto under_tap = [&](size_t i) {
      std::byte* const to = scratch.data() + 2 * i * bytes;
      BoxCopier(tap.sizes, tap.input.strides, packed, WidthOf(arrays[i]))
          .Copy(arrays[i].bytes().data(), tap.input.offset, to, 0);
      return to;
    };
    if (!tap.has_gaps) return Fold(count, [&](size_t i) { return TotalAt(i, first); }, under_tap);

    const auto gathered = [&](size_t i) { return scratch.data() + (2 * i + 1) * bytes; };
    for (size_t i = 0; i < arrays.size(); ++i) {
      BoxCopier(tap.sizes, tap.positions.strides, packed, WidthOf(results_[i]))
          .Copy(TotalAt(i, first), tap.positions.offset, gathered(i), 0);
    }
    Fold(count, gathered, under_tap);
    for (size_t i = 0; i < arrays.size(); ++i) {
      BoxCopier(tap.sizes, packed, tap.positions.strides, WidthOf(results_[i]))
          .Copy(gathered(i), 0, TotalAt(i, first), tap.positions.offset);
    }
  }

  Literal Finish() && { return Bundle(op_.shape, std::move(results_)); }

  RecycledVector<Literal> arrays;

 private:
  static int WidthOf(const Literal& array) { return ByteWidth(array.element_type()); }
  std::byte* TotalAt(size_t i, int64_t position) const {
    return totals_[i] + position * WidthOf(results_[i]);
  }

  template <typename Totals, typename Terms>
  void Fold(int64_t count, const Totals& totals_of, const Terms& terms_of) const {
    absl::InlinedVector<void*, 4> totals;
    for (size_t i = 0; i < arrays.size(); ++i) totals.push_back(totals_of(i));
    Addresses inputs(totals.begin(), totals.end());
    for (size_t i = 0; i < arrays.size(); ++i) inputs.push_back(terms_of(i));
    reducer_.Apply(inputs.data(), totals.data(), count);
  }

  const Op& op_;
  const ScalarFunction& reducer_;
  std::vector<Literal> results_ = SpareList();
  RecycledVector<std::byte*> totals_;
};

// The definition: starting from the initial values, fold in the elements in row-major order.
Literal ReduceInOrder(const Op& op) {
  Accumulators accumulators(op);
  if (op.operands[0].element_count() == 0) return std::move(accumulators).Finish();
  Dims reduced = op.instruction.dimensions();
  std::ranges::sort(reduced);
  const Dims order = Joined({reduced, OtherDims(op.operands[0].shape().rank(), reduced)});
  for (Literal& array : accumulators.arrays) array = Transposed(std::move(array), order);
  const int64_t count = Product(op.dimensions());
  const int64_t rows = op.operands[0].element_count() / count;
  const double cost = op.functions[0].cost() * static_cast<double>(rows);
  ParallelForBlocks(count, 256, cost, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kResultsAtOnce) {
      for (int64_t row = 0; row < rows && !op.cancelled(); ++row) {
        accumulators.FoldRun(row * count + begin, begin, std::min(kResultsAtOnce, end - begin));
      }
    }
  });
  return std::move(accumulators).Finish();
}

Dims WindowSizes(const Window& window) {
  Dims sizes;
  for (const WindowDimension& dimension : window) sizes.push_back(dimension.size);
  return sizes;
}

}  // namespace

Literal Reduce(const Op& op) {
  return PairwiseType(op.functions[0], op.operands[0].shape()) ? ReducePairwise(op)
                                                               : ReduceInOrder(op);
}

// For each tap of the window, folds in what lies under it at every position. Padding and the holes
// of a dilation are skipped.
Literal ReduceWindow(const Op& op) {
  const Window& window = op.attributes<WindowAttributes>().window;
  const Dims& sizes = op.dimensions();
  Accumulators accumulators(op);
  if (Product(sizes) == 0) return std::move(accumulators).Finish();
  const Dims taps = WindowSizes(window);
  const Dims strides = RowMajorStrides(sizes);
  const Runs runs(sizes, kResultsAtOnce);
  const double cost = 2 * op.functions[0].cost() * static_cast<double>(runs.longest()) *
                      static_cast<double>(Product(taps));
  ParallelForBlocks(runs.size(), 1, cost, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const Runs::Box box = runs[index];
      Dims box_end = box.begin;
      for (size_t d = 0; d < sizes.size(); ++d) box_end[d] += box.sizes[d];
      Dims tap(window.size(), 0);
      do {
        if (op.cancelled()) return;
        accumulators.FoldTap(
            TapBox::Of(window, tap, op.operand_dimensions(0), box.begin, box_end, {0, strides}),
            Offset(box.begin, strides));
      } while (NextIndex(taps, tap));
    }
  });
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
  RecycledVector<int64_t> chosen_positions(count, -1);
  RecycledVector<uint8_t> keeps(count);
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
    const absl::Span<const int64_t> found = candidate_positions.data<int64_t>();
    ParallelForBlocks(count, 64, 10 * select.cost(), [&](int64_t begin, int64_t end) {
      select.Apply(std::array<const void*, 2>{best + begin * width, next + begin * width}.data(),
                   std::array<void*, 1>{&keeps[begin]}.data(), end - begin);
      for (int64_t i = begin; i < end; ++i) {
        if (found[i] < 0 || (chosen_positions[i] >= 0 && keeps[i])) continue;
        chosen_positions[i] = found[i];
        std::memcpy(best + i * width, next + i * width, width);
      }
    });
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
