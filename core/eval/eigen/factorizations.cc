#include "core/eval/eigen/factorizations.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

namespace hloscope::eval {
namespace {

using Complex = std::complex<double>;
using Eigen::Index;
template <typename T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <typename T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

template <typename T>
T Narrowed(Complex value) {
  if constexpr (std::is_same_v<T, double>) return value.real();
  if constexpr (std::is_same_v<T, Complex>) return value;
}

template <typename T>
Matrix<T> ToEigen(const DenseMatrix& from) {
  Matrix<T> to(from.rows, from.columns);
  for (Index i = 0; i < to.size(); ++i)
    to(i / to.cols(), i % to.cols()) = Narrowed<T>(from.elements[i]);
  return to;
}

template <typename T>
DenseMatrix FromEigen(const Matrix<T>& from) {
  DenseMatrix to = {from.rows(), from.cols(), {}, std::is_same_v<T, double>};
  for (Index i = 0; i < from.size(); ++i)
    to.elements.push_back(from(i / from.cols(), i % from.cols()));
  return to;
}

template <typename T>
std::vector<Complex> ListOf(const Vector<T>& values) {
  return {values.data(), values.data() + values.size()};
}

template <typename Solve>
Factors InItsType(const DenseMatrix& a, const Solve& solve) {
  return a.is_real ? solve(ToEigen<double>(a)) : solve(ToEigen<Complex>(a));
}

// Turns each column of `vectors`, and the same column of `partners` with it.
void FixPhases(DenseMatrix& vectors, DenseMatrix* partners = nullptr) {
  for (int64_t j = 0; j < vectors.columns; ++j) {
    Complex largest = 0;
    for (int64_t i = 0; i < vectors.rows; ++i) {
      // Of elements that only rounding tells apart, the first.
      if (std::abs(vectors.at(i, j)) > 1.001 * std::abs(largest)) largest = vectors.at(i, j);
    }
    if (largest == 0.0) continue;
    const Complex turn = std::conj(largest) / std::abs(largest);
    for (DenseMatrix* each : {&vectors, partners}) {
      if (each == nullptr || j >= each->columns) continue;
      for (int64_t i = 0; i < each->rows; ++i) each->at(i, j) *= turn;
    }
  }
}

// Subtracts column j times `row` from what lies below and to the right of element (j, j).
template <typename T>
void Eliminate(Matrix<T>& a, Index j, const Vector<T>& row, bool only_lower) {
  for (Index c = j + 1; c < a.cols(); ++c) {
    const Index height = a.rows() - (only_lower ? c : j + 1);
    a.col(c).tail(height) -= a.col(j).tail(height) * row(c);
  }
}

// Applies I - scale * v * adjoint(v) to the columns from `first` on. Column j of `packed` has v.
template <typename T>
void Reflect(const Matrix<T>& packed, Index j, T scale, Matrix<T>& a, Index first) {
  if (scale == T{0}) return;
  Vector<T> v = packed.col(j).tail(a.rows() - j);
  v(0) = 1;
  for (Index c = first; c < a.cols(); ++c) {
    a.col(c).tail(v.size()) -= v * (scale * v.dot(a.col(c).tail(v.size())));
  }
}

Factors SortedEigenpairs(const Vector<Complex>& values, const Matrix<Complex>& vectors) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return values(i).real(); });
  Factors factors;
  Matrix<Complex> right(vectors.rows(), vectors.cols());
  for (Index j = 0; j < values.size(); ++j) {
    factors.values.push_back(values(order[j]));
    right.col(j) = vectors.col(order[j]).normalized();
  }
  Matrix<Complex> left = right.inverse();
  left.adjointInPlace();
  for (Index j = 0; j < left.cols(); ++j) left.col(j).normalize();
  factors.left = FromEigen(left);
  factors.right = FromEigen(right);
  FixPhases(factors.left);
  FixPhases(factors.right);
  return factors;
}

}  // namespace

// Eigen's LLT and PartialPivLU do not tell which pivot failed, and the second takes only squares.
Factors FactorCholesky(const DenseMatrix& matrix, bool lower) {
  return InItsType(matrix, [&]<typename T>(Matrix<T> a) {
    if (!lower) a.transposeInPlace();
    Factors factors;
    for (Index j = 0; j < a.rows(); ++j) {
      const double pivot = std::real(a(j, j));
      if (!(pivot > 0)) {
        factors.info = j + 1;
        break;
      }
      a(j, j) = std::sqrt(pivot);
      a.col(j).tail(a.rows() - j - 1) /= a(j, j);
      Eliminate<T>(a, j, a.col(j).conjugate(), true);
    }
    if (!lower) a.transposeInPlace();
    factors.matrix = FromEigen(a);
    return factors;
  });
}

Factors FactorLu(const DenseMatrix& matrix) {
  return InItsType(matrix, [&]<typename T>(Matrix<T> a) {
    const auto size = [](T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
    Factors factors;
    for (Index j = 0; j < std::min(a.rows(), a.cols()); ++j) {
      Index pivot = j;
      for (Index i = j + 1; i < a.rows(); ++i) {
        if (size(a(i, j)) > size(a(pivot, j))) pivot = i;
      }
      factors.values.emplace_back(pivot + 1);
      a.row(j).swap(a.row(pivot));
      if (a(j, j) != T{0}) {
        a.col(j).tail(a.rows() - j - 1) /= a(j, j);
      } else if (factors.info == 0) {
        factors.info = j + 1;
      }
      Eliminate<T>(a, j, a.row(j).transpose(), false);
    }
    factors.matrix = FromEigen(a);
    return factors;
  });
}

Factors FactorQr(const DenseMatrix& matrix) {
  return InItsType(matrix, [&]<typename T>(Matrix<T> a) {
    Factors factors;
    for (Index j = 0; j < std::min(a.rows(), a.cols()); ++j) {
      T scale;
      double diagonal = 0;
      a.col(j).tail(a.rows() - j).makeHouseholderInPlace(scale, diagonal);
      a(j, j) = diagonal;
      Reflect(a, j, scale, a, j + 1);
      factors.values.push_back(std::conj(Complex(scale)));  // LAPACK's reflector is the adjoint.
    }
    factors.matrix = FromEigen(a);
    return factors;
  });
}

Factors MultiplyReflectors(const DenseMatrix& packed, const std::vector<Complex>& scales) {
  return InItsType(packed, [&]<typename T>(const Matrix<T>& a) {
    Matrix<T> q = Matrix<T>::Identity(a.rows(), a.cols());
    for (Index j = std::ssize(scales) - 1; j >= 0; --j) Reflect(a, j, Narrowed<T>(scales[j]), q, j);
    return Factors{.matrix = FromEigen(q)};
  });
}

Factors SolveHermitianEigenproblem(const DenseMatrix& matrix, bool lower) {
  return InItsType(matrix, [&]<typename T>(Matrix<T> a) {
    if (!lower) a.adjointInPlace();
    a.template triangularView<Eigen::StrictlyUpper>().setZero();
    if (!a.allFinite()) return Factors{.info = 1};
    const Eigen::SelfAdjointEigenSolver<Matrix<T>> solver(a);
    if (solver.info() != Eigen::Success) return Factors{.info = 1};
    Factors factors = {.values = ListOf(solver.eigenvalues()),
                       .right = FromEigen(solver.eigenvectors())};
    FixPhases(factors.right);
    return factors;
  });
}

Factors SolveEigenproblem(const DenseMatrix& matrix) {
  return InItsType(matrix, [&]<typename T>(const Matrix<T>& a) {
    if (!a.allFinite()) return Factors{.info = 1};
    const std::conditional_t<std::is_same_v<T, double>, Eigen::EigenSolver<Matrix<T>>,
                             Eigen::ComplexEigenSolver<Matrix<T>>>
        solver(a);
    if (solver.info() != Eigen::Success) return Factors{.info = 1};
    return SortedEigenpairs(solver.eigenvalues(), solver.eigenvectors());
  });
}

Factors FactorSingularValues(const DenseMatrix& matrix, int64_t left_columns,
                             int64_t right_columns) {
  return InItsType(matrix, [&]<typename T>(const Matrix<T>& a) {
    if (!a.allFinite()) return Factors{.info = 1};
    const Index fewest = std::min(a.rows(), a.cols());
    unsigned wanted = 0;
    if (left_columns + right_columns > 0) {
      wanted = (left_columns > fewest ? Eigen::ComputeFullU : Eigen::ComputeThinU) |
               (right_columns > fewest ? Eigen::ComputeFullV : Eigen::ComputeThinV);
    }
    const Eigen::JacobiSVD<Matrix<T>, Eigen::HouseholderQRPreconditioner> solver(a, wanted);
    Factors factors = {.values = ListOf(solver.singularValues())};
    if (wanted == 0) return factors;
    factors.left = FromEigen(solver.matrixU());
    factors.right = FromEigen(solver.matrixV());
    FixPhases(factors.right, &factors.left);
    return factors;
  });
}

}  // namespace hloscope::eval
