#include "core/eval/kernels/blocked_product.h"

#include <algorithm>
#include <numeric>

#include "core/base/parallel.h"
#include "core/eval/kernels/product_tiles.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/lanes/scratch.h"
#include "core/eval/lanes/vector_unit.h"

namespace hloscope::eval {
namespace {

constexpr int64_t kRowsBetweenPolls = int64_t{512} * kTileRows;
constexpr double kLeastWorkOfThread = 1e6;  // In multiplications.

template <typename T>
void MultiplyPanel(const Panel<T>& panel) {
  constexpr auto kBaseline = Tiles<T, 16, 2>::Multiply;
  constexpr auto kNarrow = Tiles<T, 32, 2>::Multiply;
  constexpr auto kWide = Tiles<T, 64, 4>::Multiply;
  // The two give the same bits, and a narrow result would leave most of a wide tile empty.
  const bool is_narrow =
      VectorUnitInUse() == VectorUnit::kAvx512 && panel.columns * sizeof(T) <= 128;
  const auto multiply =
      is_narrow ? UpToAvx2<kBaseline, kNarrow>() : ForVectorUnit<kBaseline, kNarrow, kWide>();
  const Scratch block(kBlockDepth * kBlockRowBytes);
  multiply(panel, reinterpret_cast<T*>(block.data()));
}

template <typename T>
void MultiplyInPanels(const Panel<T>& whole) {
  const double work =
      static_cast<double>(whole.rows) * static_cast<double>(whole.depth * whole.columns);
  const auto threads =
      static_cast<int64_t>(std::clamp<double>(work / kLeastWorkOfThread, 1, AvailableThreads()));
  const int64_t width = kBlockRowBytes / sizeof(T);
  const int64_t across = PartsOf(whole.columns, width);
  // Rows are shared out too, until the panels divide evenly among the threads.
  const int64_t least_down = threads / (whole.columns % width == 0 ? std::gcd(across, threads) : 1);
  const int64_t down = PartsOf(PartsOf(whole.rows, kRowsBetweenPolls), least_down) * least_down;
  const int64_t height = PartsOf(PartsOf(whole.rows, down), kTileRows) * kTileRows;
  const auto multiply = [&](int64_t index) {
    MultiplyPanel(whole.Part(index / across * height, index % across * width, height, width));
  };
  const int64_t count = PartsOf(whole.rows, height) * across;
  if (threads > 1) return ParallelFor(count, multiply);
  for (int64_t index = 0; index < count; ++index) multiply(index);
}

// Says whether it did, which is if the row and the matrix lie so that it is quick. Memory sets the
// pace, so wider vectors than AVX2's gain nothing.
template <typename T>
bool MultiplyRow(const Panel<T>& whole) {
  using Baseline = RowProduct<T, 16>;
  using Wide = RowProduct<T, 32>;
  constexpr int64_t kLeastRun = 32;
  const bool by_columns =
      whole.rhs.row_step == 1 && whole.lhs.column_step == 1 && whole.depth >= kLeastRun;
  if (!by_columns && (whole.rhs.column_step != 1 || whole.columns < kLeastRun)) return false;
  const auto multiply = by_columns ? UpToAvx2<Baseline::MultiplyColumns, Wide::MultiplyColumns>()
                                   : UpToAvx2<Baseline::AddRows, Wide::AddRows>();
  const auto multiply_range = [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += Wide::kMostColumns) {
      multiply(whole.Part(0, begin, 1, std::min(end - begin, Wide::kMostColumns)));
    }
  };
  ParallelForBlocks(whole.columns, by_columns ? 4 : 512, 0.15 * static_cast<double>(whole.depth),
                    multiply_range);
  return true;
}

template <typename T>
void MultiplyAs(const MatrixProduct& p, const void* lhs, const void* rhs, void* result,
                const Cancellation& cancellation) {
  const auto matrix = [](const void* data, int64_t stride, bool is_transposed) {
    const Strided<const T> stored = {static_cast<const T*>(data), stride, 1};
    return is_transposed ? stored.Transposed() : stored;
  };
  const Panel<T> whole = {.lhs = matrix(lhs, p.lhs_stride, p.lhs_transposed),
                          .rhs = matrix(rhs, p.rhs_stride, p.rhs_transposed),
                          .result = {static_cast<T*>(result), p.result_stride, 1},
                          .rows = p.rows,
                          .depth = p.depth,
                          .columns = p.columns,
                          .cancellation = cancellation};
  if (p.rows == 1 && MultiplyRow(whole)) return;
  if (p.columns == 1 && MultiplyRow(whole.Transposed())) return;
  MultiplyInPanels(whole);
}

}  // namespace

void MultiplyInBlocks(const MatrixProduct& product, const void* lhs, const void* rhs, void* result,
                      const Cancellation& cancellation) {
  const auto multiply = product.type == ElementType::kF32 ? MultiplyAs<float> : MultiplyAs<double>;
  multiply(product, lhs, rhs, result, cancellation);
}

}  // namespace hloscope::eval
