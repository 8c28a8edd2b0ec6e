#include "core/eval/kernels/matrix_product.h"

#include <algorithm>
#include <complex>

#include "core/base/parallel.h"
#include "core/base/recycler.h"
#include "core/eval/kernels/blocked_product.h"
#include "core/eval/lanes/loops.h"

namespace hloscope::eval {
namespace {

constexpr double kLargestPlainProduct = 256;  // In multiplications.
constexpr double kMultiplicationsBetweenPolls = 6e7;

// As a real product of twice the depth and columns, in which each b of the right operand is the
// block {{re b, im b}, {-im b, re b}}.
void MultiplyComplex(const MatrixProduct& p, const void* lhs, const void* rhs, void* result,
                     const Cancellation& cancellation) {
  using Complex = std::complex<double>;
  const auto element = [](const void* matrix, int64_t stride, bool is_transposed, int64_t i,
                          int64_t j) {
    return static_cast<const Complex*>(matrix)[is_transposed ? j * stride + i : i * stride + j];
  };
  RecycledVector<Complex> left(p.rows * p.depth);
  RecycledVector<Complex> right(2 * p.depth * p.columns);
  for (int64_t k = 0; k < p.depth; ++k) {
    for (int64_t row = 0; row < p.rows; ++row) {
      left[row * p.depth + k] = element(lhs, p.lhs_stride, p.lhs_transposed, row, k);
    }
    for (int64_t column = 0; column < p.columns; ++column) {
      const Complex b = element(rhs, p.rhs_stride, p.rhs_transposed, k, column);
      right[2 * k * p.columns + column] = b;
      right[(2 * k + 1) * p.columns + column] = {-b.imag(), b.real()};
    }
  }
  const MatrixProduct real = {.type = ElementType::kF64,
                              .rows = p.rows,
                              .depth = 2 * p.depth,
                              .columns = 2 * p.columns,
                              .result_stride = 2 * p.result_stride};
  MultiplyInBlocks(real, left.data(), right.data(), result, cancellation);
}

template <typename T>
void Multiply(const MatrixProduct& p, const void* lhs, const void* rhs, void* result) {
  const int64_t column_step = p.rhs_transposed ? p.rhs_stride : 1;
  for (int64_t row = 0; row < p.rows; ++row) {
    T* sums = static_cast<T*>(result) + row * p.result_stride;
    std::fill_n(sums, p.columns, T{0});
    for (int64_t k = 0; k < p.depth; ++k) {
      const int64_t position = p.lhs_transposed ? k * p.lhs_stride + row : row * p.lhs_stride + k;
      const T x = static_cast<const T*>(lhs)[position];
      const T* y = static_cast<const T*>(rhs) + (p.rhs_transposed ? k : k * p.rhs_stride);
      for (int64_t column = 0; column < p.columns; ++column) {
        sums[column] += x * y[column * column_step];
      }
    }
  }
}

}  // namespace

ElementType ProductType(ElementType lhs, ElementType rhs, ElementType result) {
  const auto any = [&](auto is) { return is(lhs) || is(rhs) || is(result); };
  if (any(IsComplex)) return ElementType::kC128;
  if (any([](ElementType type) { return type == ElementType::kF64; })) return ElementType::kF64;
  return any(IsFloat) ? ElementType::kF32 : ComputeType(result);
}

void MatrixProduct::Run(const std::byte* lhs, const std::byte* rhs, std::byte* result,
                        const Cancellation& cancellation) const {
  const double row_cost = static_cast<double>(depth) * static_cast<double>(columns);
  if (!IsInteger(type) && row_cost * rows > kLargestPlainProduct) {
    return IsComplex(type) ? MultiplyComplex(*this, lhs, rhs, result, cancellation)
                           : MultiplyInBlocks(*this, lhs, rhs, result, cancellation);
  }
  const auto panel_rows = static_cast<int64_t>(kMultiplicationsBetweenPolls / row_cost) + 1;
  const int width = ByteWidth(type);
  ParallelForBlocks(rows, 1, row_cost / 2, [&](int64_t begin, int64_t end) {
    MatrixProduct panel = *this;
    for (int64_t top = begin; top < end && !cancellation.cancelled(); top += panel_rows) {
      panel.rows = std::min(panel_rows, end - top);
      const std::byte* from = lhs + top * (lhs_transposed ? 1 : lhs_stride) * width;
      panel.RunPlainly(from, rhs, result + top * result_stride * width);
    }
  });
}

void MatrixProduct::RunPlainly(const std::byte* lhs, const std::byte* rhs,
                               std::byte* result) const {
  if (type == ElementType::kF32) return Multiply<float>(*this, lhs, rhs, result);
  if (type == ElementType::kF64) return Multiply<double>(*this, lhs, rhs, result);
  if (IsComplex(type)) return Multiply<std::complex<double>>(*this, lhs, rhs, result);
  if (BitWidth(type) == 32) return Multiply<uint32_t>(*this, lhs, rhs, result);
  Multiply<uint64_t>(*this, lhs, rhs, result);
}

}  // namespace hloscope::eval
