#include "core/eval/kernels/blocked_product.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "core/base/parallel.h"

namespace hloscope::eval {
namespace {

// A block of the right operand fills half of a small L2 cache.
constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockRowBytes = 1024;
// Six rows of sums, two vectors each, leave four of AVX2's sixteen registers to the operands.
constexpr int kTileRows = 6;
constexpr int64_t kRowsBetweenPolls = int64_t{512} * kTileRows;
constexpr double kLeastWorkOfThread = 4e6;  // In multiplications.

// A matrix in either order.
template <typename T>
struct Strided {
  T* at(int64_t row, int64_t column) const { return data + row * row_step + column * column_step; }
  Strided From(int64_t row, int64_t column) const {
    return {at(row, column), row_step, column_step};
  }

  T* data;
  int64_t row_step;
  int64_t column_step;
};

// What one thread does at a time: a part of the result, no wider than a block, to its full depth.
template <typename T>
struct Panel {
  Strided<const T> lhs;
  Strided<const T> rhs;
  Strided<T> result;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  const Cancellation& cancellation;
};

// Each row of a tile is `kVectors` vectors of `kBytes`.
template <typename T, int kBytes, int kVectors>
struct Tiles {
  using Vector [[gnu::vector_size(kBytes)]] = T;
  static constexpr int64_t kLanes = kBytes / sizeof(T);
  static constexpr int64_t kColumns = kVectors * kLanes;

  // Adds lhs × rhs to one tile of the result. `rhs` has whole rows of a tile, `rhs_step` apart.
  template <int kRows>
  static void MultiplyTile(int64_t rows, Strided<const T> lhs, const T* rhs, int64_t rhs_step,
                           int64_t depth, Strided<T> result, int64_t columns, bool is_first) {
    if constexpr (kRows > 1) {
      if (rows < kRows) {
        return MultiplyTile<kRows - 1>(rows, lhs, rhs, rhs_step, depth, result, columns, is_first);
      }
    }
    Vector sums[kRows][kVectors] = {};
#pragma GCC unroll 2
    for (int64_t k = 0; k < depth; ++k) {
      Vector right[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v)
        std::memcpy(&right[v], rhs + k * rhs_step + v * kLanes, kBytes);
#pragma GCC unroll 6
      for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) sums[row][v] += *lhs.at(row, k) * right[v];
      }
    }
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        Store(sums[row][v], result.at(row, v * kLanes), columns - v * kLanes, is_first);
      }
    }
  }

  static void Store(const Vector& sum, T* to, int64_t count, bool is_first) {
    Vector total = {};
    if (count >= kLanes) {
      if (!is_first) std::memcpy(&total, to, kBytes);
      total += sum;
      std::memcpy(to, &total, kBytes);
      return;
    }
    total = sum;
    for (int64_t i = 0; i < count; ++i) to[i] = (is_first ? 0 : to[i]) + total[i];
  }

  // Copies the columns of one tile to rows that follow each other, filled up with zeros.
  static void Pack(Strided<const T> from, int64_t depth, int64_t columns, T* to) {
    if (from.column_step == 1 && columns >= kColumns) {
      for (int64_t k = 0; k < depth; ++k)
        std::memcpy(to + k * kColumns, from.at(k, 0), kColumns * sizeof(T));
      return;
    }
    if (columns < kColumns) std::fill_n(to, depth * kColumns, T{0});
    for (int64_t column = 0; column < std::min(columns, kColumns); ++column) {
      for (int64_t k = 0; k < depth; ++k) to[k * kColumns + column] = *from.at(k, column);
    }
  }

  static void Multiply(const Panel<T>& panel, T* block) {
    std::array<T, kBlockDepth * kTileRows> strip;
    for (int64_t k = 0; k < panel.depth && !panel.cancellation.cancelled(); k += kBlockDepth) {
      const int64_t depth = std::min(kBlockDepth, panel.depth - k);
      // What is read only once is not worth copying.
      const bool is_read_once = panel.rows <= kTileRows && panel.rhs.column_step == 1;
      const int64_t unpacked = is_read_once ? panel.columns / kColumns * kColumns : 0;
      for (int64_t left = unpacked; left < panel.columns; left += kColumns) {
        Pack(panel.rhs.From(k, left), depth, panel.columns - left, block + left * depth);
      }
      for (int64_t top = 0; top < panel.rows; top += kTileRows) {
        const int64_t rows = std::min<int64_t>(kTileRows, panel.rows - top);
        Strided<const T> lhs = panel.lhs.From(top, k);
        if (lhs.column_step != 1 && rows == kTileRows) {
          for (int64_t i = 0; i < depth; ++i)
            std::memcpy(&strip[i * kTileRows], lhs.at(0, i), kTileRows * sizeof(T));
          lhs = {strip.data(), 1, kTileRows};
        }
        for (int64_t left = 0; left < panel.columns; left += kColumns) {
          const bool is_packed = left >= unpacked;
          MultiplyTile<kTileRows>(rows, lhs,
                                  is_packed ? block + left * depth : panel.rhs.at(k, left),
                                  is_packed ? kColumns : panel.rhs.row_step, depth,
                                  panel.result.From(top, left), panel.columns - left, k == 0);
        }
      }
    }
  }
};

#ifdef __x86_64__
template <typename T>
[[gnu::target("avx512f,fma"), gnu::flatten]] void MultiplyWithAvx512(const Panel<T>& panel,
                                                                     T* block) {
  Tiles<T, 64, 4>::Multiply(panel, block);
}

template <typename T>
[[gnu::target("avx2,fma"), gnu::flatten]] void MultiplyWithAvx2(const Panel<T>& panel, T* block) {
  Tiles<T, 32, 2>::Multiply(panel, block);
}
#endif

template <typename T>
void MultiplyPanel(const Panel<T>& panel, [[maybe_unused]] VectorUnit unit) {
  struct alignas(64) Block {
    std::array<T, kBlockDepth * kBlockRowBytes / sizeof(T)> elements;
  };
  thread_local const std::unique_ptr<Block> block = std::make_unique_for_overwrite<Block>();
#ifdef __x86_64__
  // Both give the same bits, and a narrow result would leave most of a wide tile empty.
  const bool is_wide = unit == VectorUnit::kAvx512 && panel.columns * sizeof(T) > 128;
  if (is_wide) return MultiplyWithAvx512(panel, block->elements.data());
  if (unit != VectorUnit::kBaseline) return MultiplyWithAvx2(panel, block->elements.data());
#endif
  Tiles<T, 16, 2>::Multiply(panel, block->elements.data());
}

int64_t PartsOf(int64_t size, int64_t part) { return (size + part - 1) / part; }

template <typename T>
void MultiplyPanels(const MatrixProduct& p, const void* lhs, const void* rhs, void* result,
                    const Cancellation& cancellation, VectorUnit unit) {
  const auto matrix = [](const void* data, int64_t stride, bool is_transposed) {
    return Strided<const T>{static_cast<const T*>(data), is_transposed ? 1 : stride,
                            is_transposed ? stride : 1};
  };
  const Strided<const T> left = matrix(lhs, p.lhs_stride, p.lhs_transposed);
  const Strided<const T> right = matrix(rhs, p.rhs_stride, p.rhs_transposed);
  const Strided<T> sums = {static_cast<T*>(result), p.result_stride, 1};

  const double work = static_cast<double>(p.rows) * static_cast<double>(p.depth * p.columns);
  const int64_t threads = work < 2 * kLeastWorkOfThread ? 1 : AvailableThreads();
  const int64_t width = kBlockRowBytes / sizeof(T);
  const int64_t across = PartsOf(p.columns, width);
  // Rows are shared out too, unless the columns alone divide evenly.
  const int64_t least_down = p.columns % (width * threads) == 0 ? 1 : threads;
  const int64_t down = PartsOf(PartsOf(p.rows, kRowsBetweenPolls), least_down) * least_down;
  const int64_t height = PartsOf(PartsOf(p.rows, down), kTileRows) * kTileRows;
  const auto multiply = [&](int64_t index) {
    const int64_t top = index / across * height;
    const int64_t column = index % across * width;
    MultiplyPanel<T>({left.From(top, 0), right.From(0, column), sums.From(top, column),
                      std::min(height, p.rows - top), p.depth, std::min(width, p.columns - column),
                      cancellation},
                     unit);
  };
  const int64_t count = PartsOf(p.rows, height) * across;
  if (threads > 1) return ParallelFor(count, multiply);
  for (int64_t index = 0; index < count; ++index) multiply(index);
}

}  // namespace

const std::vector<VectorUnit>& AvailableVectorUnits() {
  static const std::vector<VectorUnit> units = [] {
    std::vector found = {VectorUnit::kBaseline};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
      found.push_back(VectorUnit::kAvx2);
    if (__builtin_cpu_supports("avx512f")) found.push_back(VectorUnit::kAvx512);
#endif
    return found;
  }();
  return units;
}

void MultiplyInBlocks(const MatrixProduct& product, const void* lhs, const void* rhs, void* result,
                      const Cancellation& cancellation, VectorUnit unit) {
  const auto multiply =
      product.type == ElementType::kF32 ? MultiplyPanels<float> : MultiplyPanels<double>;
  multiply(product, lhs, rhs, result, cancellation, unit);
}

}  // namespace hloscope::eval
