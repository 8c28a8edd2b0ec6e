// Both ops work on the matrices in the last two dimensions, in double precision.

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <utility>

#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

using Complex = std::complex<double>;

double Conjugate(double x) { return x; }
Complex Conjugate(Complex x) { return std::conj(x); }

Literal InDoublePrecision(Literal array) {
  const bool is_complex = IsComplex(array.element_type());
  return Convert(std::move(array), is_complex ? ElementType::kC128 : ElementType::kF64);
}

Literal MatricesTransposed(Literal array) {
  Dims permutation = IotaDims(array.shape().rank());
  std::swap(permutation.end()[-1], permutation.end()[-2]);
  return Transposed(std::move(array), permutation);
}

// Replaces `a` with the lower triangle L for which L * adjoint(L) = a, reading only that triangle.
template <typename T>
void Factor(T* a, int64_t n, const Op& op) {
  for (int64_t i = 0; i < n && !op.cancelled(); ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      T rest = a[i * n + j];
      for (int64_t k = 0; k < j; ++k) rest -= a[i * n + k] * Conjugate(a[j * n + k]);
      if (i == j && !(std::real(rest) > 0)) {  // It is not positive definite.
        std::fill_n(a, n * n, T{std::numeric_limits<double>::quiet_NaN()});
        return;
      }
      a[i * n + j] = i == j ? T{std::sqrt(std::real(rest))} : rest / a[j * n + j];
    }
    std::fill(a + i * n + i + 1, a + (i + 1) * n, T{0});
  }
}

template <typename T>
void FactorEach(Literal& matrices, const Op& op) {
  const int64_t n = matrices.shape().dimensions().back();
  const absl::Span<T> data = matrices.mutable_data<T>();
  for (size_t first = 0; first < data.size(); first += n * n) Factor(&data[first], n, op);
}

// Replaces each `b` with the x for which a * x = b, row by row.
template <typename T>
void SubstituteEach(const Literal& triangles, bool lower, Literal& sides, const Op& op) {
  const auto& solve = op.attributes<TriangularSolveAttributes>();
  const int64_t n = triangles.shape().dimensions().back();
  const int64_t columns = sides.shape().dimensions().back();
  const T* a = triangles.data<T>().data();
  const auto coefficient = [&](int64_t i, int64_t j) {
    return solve.transpose_a == TransposeMode::kAdjoint ? Conjugate(a[i * n + j]) : a[i * n + j];
  };
  const absl::Span<T> data = sides.mutable_data<T>();
  for (T* b = data.begin(); b != data.end(); b += n * columns, a += n * n) {
    for (int64_t solved = 0; solved < n && !op.cancelled(); ++solved) {
      const int64_t i = lower ? solved : n - 1 - solved;
      for (int64_t j = lower ? 0 : i + 1; j < (lower ? i : n); ++j) {
        const T factor = coefficient(i, j);
        for (int64_t c = 0; c < columns; ++c) b[i * columns + c] -= factor * b[j * columns + c];
      }
      if (solve.unit_diagonal) continue;
      for (int64_t c = 0; c < columns; ++c) b[i * columns + c] /= coefficient(i, i);
    }
  }
}

}  // namespace

Literal Cholesky(const Op& op) {
  const bool lower = op.attributes<CholeskyAttributes>().lower;
  Literal matrices = InDoublePrecision(std::move(op.operands[0]));
  if (!lower) matrices = MatricesTransposed(std::move(matrices));
  (IsComplex(op.type()) ? FactorEach<Complex> : FactorEach<double>)(matrices, op);
  return lower ? std::move(matrices) : MatricesTransposed(std::move(matrices));
}

// x * a = b is transpose(a) * transpose(x) = transpose(b).
Literal TriangularSolve(const Op& op) {
  const auto& solve = op.attributes<TriangularSolveAttributes>();
  const bool transposed = (solve.transpose_a != TransposeMode::kNoTranspose) == solve.left_side;
  Literal a = InDoublePrecision(std::move(op.operands[0]));
  Literal b = InDoublePrecision(std::move(op.operands[1]));
  if (transposed) a = MatricesTransposed(std::move(a));
  if (!solve.left_side) b = MatricesTransposed(std::move(b));
  const auto substitute = IsComplex(op.type()) ? SubstituteEach<Complex> : SubstituteEach<double>;
  substitute(a, solve.lower != transposed, b, op);
  return solve.left_side ? std::move(b) : MatricesTransposed(std::move(b));
}

}  // namespace hloscope::eval
