#pragma once

// The innermost loops of products of real matrices, for any width of vector.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "core/base/cancellation.h"
#include "core/eval/lanes/vector_unit.h"

namespace hloscope::eval {

// A block of the right operand fills half of a small L2 cache.
inline constexpr int64_t kBlockDepth = 256;
inline constexpr int64_t kBlockRowBytes = 1024;
// Six rows of sums, two vectors each, leave four of AVX2's sixteen registers to the operands.
inline constexpr int kTileRows = 6;

// A matrix in either order.
template <typename T>
struct Strided {
  T* at(int64_t row, int64_t column) const { return data + row * row_step + column * column_step; }
  Strided From(int64_t row, int64_t column) const {
    return {at(row, column), row_step, column_step};
  }
  Strided Transposed() const { return {data, column_step, row_step}; }

  T* data;
  int64_t row_step;
  int64_t column_step;
};

// A product, or the part of it that one thread does at a time, to its full depth.
template <typename T>
struct Panel {
  // At most `height` by `width` of the result.
  Panel Part(int64_t top, int64_t left, int64_t height, int64_t width) const {
    return {lhs.From(top, 0),
            rhs.From(0, left),
            result.From(top, left),
            std::min(height, rows - top),
            depth,
            std::min(width, columns - left),
            cancellation};
  }
  Panel Transposed() const {
    return {rhs.Transposed(), lhs.Transposed(), result.Transposed(), columns, depth, rows,
            cancellation};
  }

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
  using Vector = typename VectorOf<T, kBytes>::Type;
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

  // The panel is no wider than a block, for which `block` has room.
  static void Multiply(const Panel<T>& panel, T* block) {
    std::array<T, kBlockDepth * kTileRows> strip;
    for (int64_t k = 0; k < panel.depth && !panel.cancellation.cancelled(); k += kBlockDepth) {
      const int64_t depth = std::min(kBlockDepth, panel.depth - k);
      // What is read only once, or is small enough to stay in the first cache, is not worth
      // copying.
      const bool is_small = depth * panel.rhs.row_step * sizeof(T) <= 16 << 10;
      const bool stays = panel.rhs.column_step == 1 && (panel.rows <= kTileRows || is_small);
      const int64_t unpacked = stays ? panel.columns / kColumns * kColumns : 0;
      for (int64_t left = unpacked; left < panel.columns; left += kColumns) {
        Pack(panel.rhs.From(k, left), depth, panel.columns - left, block + left * depth);
      }
      for (int64_t top = 0, rows = 0; top < panel.rows; top += rows) {
        // The last two tiles share their rows evenly: too few sums would wait for each other.
        const int64_t rest = panel.rows - top;
        rows = rest <= kTileRows ? rest : std::min<int64_t>(kTileRows, (rest + 1) / 2);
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

// A row times a matrix. It reads each element of the matrix once, in the order of memory.
template <typename T, int kBytes>
struct RowProduct {
  using Vector = typename VectorOf<T, kBytes>::Type;
  static constexpr int64_t kLanes = kBytes / sizeof(T);
  static constexpr int64_t kMostColumns = 1024;

  // The matrix's rows are contiguous.
  static void AddRows(const Panel<T>& panel) {
    constexpr int kAtOnce = 4;
    std::array<T, kMostColumns> sums;
    for (int64_t first = 0; first < panel.depth && !panel.cancellation.cancelled();
         first += kBlockDepth) {
      const int64_t end = std::min(first + kBlockDepth, panel.depth);
      std::fill_n(sums.begin(), panel.columns, T{0});
      int64_t k = first;
      for (; k + kAtOnce <= end; k += kAtOnce) AddScaled<kAtOnce>(panel, k, sums.data());
      for (; k < end; ++k) AddScaled<1>(panel, k, sums.data());
      for (int64_t i = 0; i < panel.columns; ++i) AddTo(panel, i, sums[i], first == 0);
    }
  }

  // The matrix's columns are contiguous, and so is the row.
  static void MultiplyColumns(const Panel<T>& panel) {
    constexpr int kAtOnce = 4;
    int64_t column = 0;
    for (; column + kAtOnce <= panel.columns; column += kAtOnce) Dot<kAtOnce>(panel, column);
    for (; column < panel.columns; ++column) Dot<1>(panel, column);
  }

 private:
  static void AddTo(const Panel<T>& panel, int64_t column, T sum, bool is_first) {
    T& total = *panel.result.at(0, column);
    total = (is_first ? 0 : total) + sum;
  }

  template <int kRows>
  static void AddScaled(const Panel<T>& panel, int64_t k, T* sums) {
    const Strided<const T> rows = panel.rhs.From(k, 0);
    const int64_t columns = panel.columns;
    T factors[kRows];
    for (int row = 0; row < kRows; ++row) factors[row] = *panel.lhs.at(0, k + row);
    int64_t i = 0;
    for (; i + kLanes <= columns; i += kLanes) {
      Vector sum, term;
      std::memcpy(&sum, sums + i, kBytes);
#pragma GCC unroll 4
      for (int row = 0; row < kRows; ++row) {
        std::memcpy(&term, rows.at(row, 0) + i, kBytes);
        sum += factors[row] * term;
      }
      std::memcpy(sums + i, &sum, kBytes);
    }
    for (; i < columns; ++i) {
      for (int row = 0; row < kRows; ++row) sums[i] += factors[row] * *rows.at(row, i);
    }
  }

  template <int kColumns>
  static void Dot(const Panel<T>& panel, int64_t left) {
    constexpr int64_t kRun = kBlockDepth * kLanes;
    const T* const row = panel.lhs.data;
    const Strided<const T> columns = panel.rhs.From(0, left);
    for (int64_t first = 0; first < panel.depth && !panel.cancellation.cancelled(); first += kRun) {
      const int64_t end = std::min(first + kRun, panel.depth);
      Vector sums[kColumns] = {};
      int64_t k = first;
      for (; k + kLanes <= end; k += kLanes) {
        Vector x, y;
        std::memcpy(&x, row + k, kBytes);
#pragma GCC unroll 4
        for (int i = 0; i < kColumns; ++i) {
          std::memcpy(&y, columns.at(0, i) + k, kBytes);
          sums[i] += x * y;
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < kColumns; ++i) {
        const Vector lanes = sums[i];
        T sum = 0;
        for (int lane = 0; lane < kLanes; ++lane) sum += lanes[lane];
        for (int64_t rest = k; rest < end; ++rest) sum += row[rest] * *columns.at(rest, i);
        AddTo(panel, left + i, sum, first == 0);
      }
    }
  }
};

}  // namespace hloscope::eval
