// The library calls that plain HLO cannot express: one factorisation or solve for each matrix.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/eval/eigen/factorizations.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/random_bits.h"
#include "core/ir/library/library_call.h"

namespace hloscope::eval {
namespace {

using Routine = SolverCall::Routine;
using ResultPart = SolverCall::Part;
using ComplexList = std::vector<std::complex<double>>;

// The part of an array that belongs to one of `count` problems.
ComplexList ShareOf(const Literal& array, int64_t problem, int64_t count) {
  ComplexList values(array.element_count() / count);
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = array.GetComplex(problem * values.size() + i);
  return values;
}

// A pivot that is out of range swaps nothing.
Factors Permutation(const ComplexList& pivots, int64_t length) {
  Factors factors;
  for (int64_t i = 0; i < length; ++i) factors.values.emplace_back(i);
  for (size_t j = 0; j < pivots.size(); ++j) {
    const double other = pivots[j].real();
    if (other < 0 || other >= static_cast<double>(length)) continue;
    std::swap(factors.values[j], factors.values[static_cast<size_t>(other)]);
  }
  return factors;
}

// Elimination with row swaps, which fill in a second diagonal above the first.
Factors SolveTridiagonal(const ComplexList& below, ComplexList diagonal, ComplexList above,
                         DenseMatrix b) {
  const int64_t n = b.rows;
  ComplexList second(n);
  above.back() = 0;
  for (int64_t i = 0; i + 1 < n; ++i) {
    std::complex<double> lead = below[i + 1];
    if (std::abs(lead) > std::abs(diagonal[i])) {
      std::swap(diagonal[i], lead);
      std::swap(above[i], diagonal[i + 1]);
      std::swap(second[i], above[i + 1]);
      for (int64_t c = 0; c < b.columns; ++c) std::swap(b.at(i, c), b.at(i + 1, c));
    }
    if (diagonal[i] == 0.0) return {.info = i + 1};
    const std::complex<double> factor = lead / diagonal[i];
    diagonal[i + 1] -= factor * above[i];
    above[i + 1] -= factor * second[i];
    for (int64_t c = 0; c < b.columns; ++c) b.at(i + 1, c) -= factor * b.at(i, c);
  }
  if (diagonal.back() == 0.0) return {.info = n};
  for (int64_t i = n - 1; i >= 0; --i) {
    for (int64_t c = 0; c < b.columns; ++c) {
      if (i + 1 < n) b.at(i, c) -= above[i] * b.at(i + 1, c);
      if (i + 2 < n) b.at(i, c) -= second[i] * b.at(i + 2, c);
      b.at(i, c) /= diagonal[i];
    }
  }
  return {.matrix = std::move(b)};
}

// As a real array holds them: the columns of a conjugate pair are the first one's two parts.
ComplexList PackedPairs(DenseMatrix vectors, const ComplexList& values) {
  for (int64_t j = 0; j + 1 < vectors.columns && j < std::ssize(values); ++j) {
    if (values[j].imag() <= 0) continue;
    for (int64_t i = 0; i < vectors.rows; ++i) vectors.at(i, j + 1) = vectors.at(i, j).imag();
  }
  return std::move(vectors.elements);
}

ComplexList ElementsOfPart(ResultPart part, Factors& factors, bool is_real) {
  ComplexList list;
  switch (part) {
    case ResultPart::kJunk:
      break;
    case ResultPart::kInfo:
      return {static_cast<double>(factors.info)};
    case ResultPart::kMatrix:
      return factors.matrix.elements;
    case ResultPart::kValues:
    case ResultPart::kRealParts:
      return factors.values;
    case ResultPart::kImaginaryParts:
      for (const std::complex<double> value : factors.values) list.emplace_back(value.imag());
      break;
    case ResultPart::kLeftVectors:
    case ResultPart::kRightVectors: {
      const DenseMatrix& vectors = part == ResultPart::kLeftVectors ? factors.left : factors.right;
      return is_real ? PackedPairs(vectors, factors.values) : vectors.elements;
    }
    case ResultPart::kRightVectorsAdjoint:
      for (int64_t j = 0; j < factors.right.columns; ++j) {
        for (int64_t i = 0; i < factors.right.rows; ++i) {
          list.push_back(std::conj(factors.right.at(i, j)));
        }
      }
  }
  return list;
}

class SolverRun {
 public:
  explicit SolverRun(const Op& op)
      : op_(op),
        call_(*ReadLibraryCall(op.instruction)->solver),
        sized_(op.operands[call_.routine == Routine::kTridiagonalSolve ? 3 : 0]) {
    const DimSpan sizes = sized_.shape().dimensions();
    count_ = Product(
        sizes.first(sizes.size() - (call_.routine == Routine::kPivotsToPermutation ? 1 : 2)));
    const Literal zeros = Literal::Zeros(op.shape);
    results_ = op.shape.is_tuple() ? zeros.elements() : std::vector{zeros};
  }

  Literal Run() && {
    const bool has_work =
        sized_.element_count() > 0 || call_.routine == Routine::kPivotsToPermutation;
    for (int64_t problem = 0; has_work && problem < count_ && !op_.cancelled(); ++problem) {
      Factors factors = Solve(problem);
      for (size_t i = 0; i < call_.results.size(); ++i) {
        if (call_.results[i] != ResultPart::kJunk)
          Store(call_.results[i], factors, problem, results_[i]);
      }
    }
    return Bundle(op_.shape, std::move(results_));
  }

 private:
  Factors Solve(int64_t problem) const {
    const auto operand = [&](size_t i) { return ShareOf(op_.operands[i], problem, count_); };
    const auto matrix = [&] {
      const Dims& sizes = sized_.shape().dimensions();
      return DenseMatrix{sizes.end()[-2], sizes.back(), ShareOf(sized_, problem, count_),
                         !IsComplex(sized_.element_type())};
    };
    switch (call_.routine) {
      case Routine::kCholesky:
        return FactorCholesky(matrix(), call_.lower);
      case Routine::kLu:
        return FactorLu(matrix());
      case Routine::kPivotsToPermutation:
        return Permutation(operand(0), op_.dimensions().back());
      case Routine::kQr:
        return FactorQr(matrix());
      case Routine::kHouseholderProduct:
        return MultiplyReflectors(matrix(), operand(1));
      case Routine::kHermitianEigen:
        return SolveHermitianEigenproblem(matrix(), call_.lower);
      case Routine::kSvd:
        return FactorSingularValues(matrix(), VectorCount(ResultPart::kLeftVectors, 1),
                                    VectorCount(ResultPart::kRightVectors, 1) +
                                        VectorCount(ResultPart::kRightVectorsAdjoint, 2));
      case Routine::kEigen:
        return SolveEigenproblem(matrix());
      case Routine::kTridiagonalSolve:
        return SolveTridiagonal(operand(0), operand(1), operand(2), matrix());
    }
    return {};
  }

  int64_t VectorCount(ResultPart part, int64_t dimension_from_end) const {
    const size_t i = std::ranges::find(call_.results, part) - call_.results.begin();
    return i == call_.results.size() ? 0
                                     : results_[i].shape().dimensions().end()[-dimension_from_end];
  }

  // What a failed routine did not make is NaN.
  void Store(ResultPart part, Factors& factors, int64_t problem, Literal& result) const {
    const bool is_real = !IsComplex(result.element_type());
    ComplexList values = ElementsOfPart(part, factors, is_real);
    values.resize(result.element_count() / count_, std::numeric_limits<double>::quiet_NaN());
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t position = problem * values.size() + i;
      is_real ? result.SetDouble(position, values[i].real())
              : result.SetComplex(position, values[i]);
    }
  }

  const Op& op_;
  SolverCall call_;
  const Literal& sized_;  // The operand that has the batch and the size of one problem.
  int64_t count_;
  std::vector<Literal> results_;
};

bool HoldsVectors(ResultPart part) {
  return part == ResultPart::kLeftVectors || part == ResultPart::kRightVectors ||
         part == ResultPart::kRightVectorsAdjoint;
}

// Turns each vector by the phase that `key` gives its number, or all by one.
void TurnVectors(ResultPart part, uint64_t key, bool all_alike, Literal& array) {
  const bool as_rows = part == ResultPart::kRightVectorsAdjoint;
  const Dims& sizes = array.shape().dimensions();
  for (int64_t i = 0; i < array.element_count(); ++i) {
    const int64_t vector = as_rows ? i / sizes.back() % sizes.end()[-2] : i % sizes.back();
    const uint64_t bits = RandomBits(key, all_alike ? 0 : vector);
    if (!IsComplex(array.element_type())) {
      // More often than not, so that a few draws leave no vector as it was.
      if (bits % 4 != 0) array.SetDouble(i, -array.GetDouble(i));
      continue;
    }
    const auto angle = static_cast<double>(bits % 1000);
    array.SetComplex(i, array.GetComplex(i) * std::polar(1.0, as_rows ? -angle : angle));
  }
}

void RotateRows(uint64_t by, Literal& array) {
  const int64_t length = array.shape().dimensions().back();
  const int64_t width = ByteWidth(array.element_type());
  const absl::Span<std::byte> bytes = array.mutable_bytes();
  for (std::byte* row = bytes.begin(); row != bytes.end(); row += length * width) {
    std::rotate(row, row + by % length * width, row + length * width);
  }
}

}  // namespace

bool ChooseOtherwise(const HloInstruction& call, uint64_t key, Literal& results) {
  const absl::StatusOr<LibraryCall> read = ReadLibraryCall(call);
  if (!read.ok() || !read->solver || !results.shape().is_tuple()) return false;
  const std::vector<ResultPart>& parts = read->solver->results;
  std::vector<Literal> arrays = std::move(results).TakeElements();
  const bool is_general = read->solver->routine == Routine::kEigen;
  // The two real columns of a conjugate pair must stay together.
  bool has_pairs = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    has_pairs |= is_general && HoldsVectors(parts[i]) && !IsComplex(arrays[i].element_type());
  }
  bool has_choice = is_general;
  for (size_t i = 0; i < parts.size(); ++i) {
    has_choice |= parts[i] == ResultPart::kJunk || HoldsVectors(parts[i]);
    if (parts[i] == ResultPart::kJunk) {
      for (int64_t at = 0; at < arrays[i].element_count(); ++at) arrays[i].SetDouble(at, 1);
      continue;
    }
    if (HoldsVectors(parts[i])) TurnVectors(parts[i], key, has_pairs, arrays[i]);
    if (is_general && !has_pairs && parts[i] != ResultPart::kInfo) RotateRows(key, arrays[i]);
  }
  results = Literal::Tuple(std::move(arrays));
  return has_choice;
}

Literal Solver(const Op& op) { return SolverRun(op).Run(); }

}  // namespace hloscope::eval
