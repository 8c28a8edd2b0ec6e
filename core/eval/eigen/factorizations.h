#pragma once

// Factorisations of one matrix, in double precision and with the conventions of LAPACK.
//
// This folder includes nothing else of ours: Eigen's solvers take a minute to compile.

#include <complex>
#include <cstdint>
#include <vector>

namespace hloscope::eval {

struct DenseMatrix {
  std::complex<double>& at(int64_t row, int64_t column) { return elements[row * columns + column]; }

  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<std::complex<double>> elements;  // Row-major.
  bool is_real = true;
};

// Each function sets the members that it names. No matrix may be empty.
struct Factors {
  DenseMatrix matrix;
  std::vector<std::complex<double>> values;
  // Unit columns. The largest element of each right vector is real and positive, so that nearly
  // equal matrices give nearly equal vectors.
  DenseMatrix left;
  DenseMatrix right;
  int64_t info = 0;
};

// `matrix` keeps the other triangle of `a`. `info` is the first pivot that fails, from 1.
Factors FactorCholesky(const DenseMatrix& a, bool lower);
// `matrix` is L and U; `values` are the rows swapped, and `info` the first zero pivot, from 1.
Factors FactorLu(const DenseMatrix& a);
// `matrix` is R and the reflectors; `values` are their scales.
Factors FactorQr(const DenseMatrix& a);
// `matrix` is the first columns of the product of the reflectors.
Factors MultiplyReflectors(const DenseMatrix& packed,
                           const std::vector<std::complex<double>>& scales);

// These give no values or vectors, and an `info` of 1, if `a` is not finite or they do not
// converge.

// Ascending `values`, and `right`.
Factors SolveHermitianEigenproblem(const DenseMatrix& a, bool lower);
// `values` by their real parts, `left` and `right`. Of a conjugate pair, the upper one is first.
Factors SolveEigenproblem(const DenseMatrix& a);
// Descending `values`, and that many columns of `left` and `right`: none, the fewest, or all.
Factors FactorSingularValues(const DenseMatrix& a, int64_t left_columns, int64_t right_columns);

}  // namespace hloscope::eval
