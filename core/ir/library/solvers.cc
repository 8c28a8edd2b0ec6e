// LAPACK, whose attributes are letters, and the solvers of the GPUs, whose attributes are flags.

#include <algorithm>

#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"

namespace hloscope::library {
namespace {

using Routine = SolverCall::Routine;
using enum SolverCall::Part;

// Lists what each result is, and checks the shapes against that. A size of the call that is missing
// is 0 here, and Finish reports it.
class Signature {
 public:
  // The last `rank` dimensions of the operand `sized_by` are the m by n of one problem.
  Signature(const HloInstruction& call, int64_t operands, int64_t sized_by, int64_t rank = 2)
      : config(call), call_(call), results_(ResultsOf(call)) {
    if (call.operand_count() != operands || call.operand(sized_by)->shape().rank() < rank) {
      status_ = Invalid("needs %s with enough dimensions", Count(operands, "operand"));
      return;
    }
    const Shape& shape = call.operand(sized_by)->shape();
    batch_.assign(shape.dimensions().begin(), shape.dimensions().end() - rank);
    m = shape.dimension(shape.rank() - rank);
    n = shape.dimensions().back();
    k = std::min(m, n);
    is_complex = IsComplex(shape.element_type());
    Require(
        rank == 1 ? IsInteger(shape.element_type()) : is_complex || IsFloat(shape.element_type()),
        "has operands of the wrong type");
  }

  void Require(bool holds, absl::string_view otherwise) {
    if (!holds) status_.Update(absl::InvalidArgumentError(otherwise));
  }
  void Takes(int64_t operand, DimSpan sizes) {
    if (status_.ok()) Expect(call_.operand(operand)->shape(), sizes, "operand", operand);
  }
  void Gives(SolverCall::Part part, DimSpan sizes = {}) {
    if (part != kJunk && parts_.size() < results_.size()) {
      Expect(results_[parts_.size()], sizes, "result", parts_.size());
    }
    parts_.push_back(part);
  }
  int64_t result_count() const { return std::ssize(results_); }
  // Of the result that comes next, counting from its last dimension, which is 1.
  int64_t NextSize(int64_t from_end) const {
    if (parts_.size() >= results_.size() || results_[parts_.size()].rank() < from_end) return 0;
    return results_[parts_.size()].dimensions().end()[-from_end];
  }
  bool ReadLower() {
    return config.Has("uplo") ? config.Letter("uplo", "LU") == 'L' : config.Flag("lower");
  }
  double volume() const { return 1.0 * m * n * k; }

  // `operations` is for one problem.
  Read Finish(absl::string_view summary, Routine routine, double operations, bool lower = false) {
    HLOSCOPE_RETURN_IF_ERROR(config.status());
    if (status_.ok() && parts_.size() != results_.size()) {
      return Invalid("has %s, but %s gives %d", Count(results_.size(), "result"), summary,
                     parts_.size());
    }
    HLOSCOPE_RETURN_IF_ERROR(status_);
    return LibraryCall{.summary = std::string(summary),
                       .settings = config.settings(),
                       .operations = operations * static_cast<double>(Product(batch_)),
                       .solver = SolverCall{routine, parts_, lower}};
  }

  Config config;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;  // The smaller of the two.
  bool is_complex = false;

 private:
  void Expect(const Shape& shape, DimSpan sizes, absl::string_view what, int64_t index) {
    const Dims expected = Joined({batch_, sizes});
    if (shape.dimensions() == expected) return;
    status_.Update(Invalid("needs %s %d to be [%s], but it is %s", what, index,
                           absl::StrJoin(expected, ","), shape.ToStringWithoutLayout()));
  }

  const HloInstruction& call_;
  std::vector<Shape> results_;
  Dims batch_;
  std::vector<SolverCall::Part> parts_;
  absl::Status status_;
};

// `right` is the form in which it gives the right vectors.
Read Svd(const HloInstruction& call, SolverCall::Part right) {
  Signature s(call, 1, 0);
  const bool has_vectors =
      s.config.Has("mode") ? s.config.Letter("mode", "ASN") != 'N' : s.config.Flag("compute_uv");
  // The shapes say whether it gives all the vectors, or only k of them.
  const auto give = [&](SolverCall::Part part, int64_t length) {
    if (!has_vectors) return s.Gives(kJunk);
    const bool as_rows = part == kRightVectorsAdjoint;
    const int64_t count = s.NextSize(as_rows ? 2 : 1) == length ? length : s.k;
    s.Gives(part, as_rows ? Dims{count, length} : Dims{length, count});
  };
  s.Gives(kJunk);
  s.Gives(kValues, {s.k});
  const bool is_swapped = s.config.Flag("transposed");
  if (is_swapped) give(right, s.n);
  give(kLeftVectors, s.m);
  if (!is_swapped) give(right, s.n);
  s.Gives(kInfo);
  return s.Finish(has_vectors ? "singular value decomposition" : "singular values", Routine::kSvd,
                  (has_vectors ? 21 : 4) * s.volume());
}

}  // namespace

Read Trsm(const HloInstruction& call) {
  Expansion e(call);
  Config& config = e.config();
  TriangularSolveAttributes solve = {.left_side = config.Letter("side", "LR") == 'L',
                                     .lower = config.Letter("uplo", "LU") == 'L',
                                     .unit_diagonal = config.Letter("diag", "NU") == 'U'};
  const char mode = config.Letter("trans_x", "NTC");
  if (mode != 'N')
    solve.transpose_a = mode == 'T' ? TransposeMode::kTranspose : TransposeMode::kAdjoint;
  e.Describe("triangular solve");
  const Op a = e.NextOperand("a");
  Op b = e.NextOperand("b");
  if (e.operands_left() > 0) b = e.Apply(Opcode::kMultiply, b, e.NextOperand("alpha"));
  return e.Finish({e.builder().Add(Opcode::kTriangularSolve, {a, b}, solve)});
}

Read Potrf(const HloInstruction& call) {
  Signature s(call, 1, 0);
  s.Takes(0, {s.n, s.n});
  s.Gives(kMatrix, {s.n, s.n});
  if (s.result_count() == 3) s.Gives(kJunk);  // The workspace of an older call.
  s.Gives(kInfo);
  return s.Finish("Cholesky factorisation", Routine::kCholesky, s.volume() / 3, s.ReadLower());
}

Read Getrf(const HloInstruction& call) {
  Signature s(call, 1, 0);
  s.Gives(kMatrix, {s.m, s.n});
  s.Gives(kValues, {s.k});
  s.Gives(kInfo);
  return s.Finish("LU factorisation", Routine::kLu, s.volume() - 1.0 * s.k * s.k * s.k / 3);
}

Read PivotsToPermutation(const HloInstruction& call) {
  Signature s(call, 1, 0, 1);
  s.Require(s.NextSize(1) >= s.n, "has more pivots than rows");
  s.Gives(kValues, {s.NextSize(1)});
  return s.Finish("pivots to permutation", Routine::kPivotsToPermutation, 0);
}

Read Geqrf(const HloInstruction& call) {
  Signature s(call, 1, 0);
  s.Gives(kMatrix, {s.m, s.n});
  s.Gives(kValues, {s.k});
  return s.Finish("QR factorisation", Routine::kQr, 2 * (s.volume() - 1.0 * s.k * s.k * s.k / 3));
}

Read Orgqr(const HloInstruction& call) {
  Signature s(call, 2, 0);
  const bool has_scales = call.operand_count() == 2 && call.operand(1)->shape().rank() > 0;
  const int64_t reflectors = has_scales ? call.operand(1)->shape().dimensions().back() : 0;
  s.Require(reflectors <= s.n && s.n <= s.m,
            "has more reflectors than columns, or columns than rows");
  s.Takes(1, {reflectors});
  s.Gives(kMatrix, {s.m, s.n});
  return s.Finish("Q of a QR factorisation", Routine::kHouseholderProduct,
                  2.0 * s.m * s.n * reflectors);
}

Read Syevd(const HloInstruction& call) {
  Signature s(call, 1, 0);
  const bool has_vectors = !s.config.Has("mode") || s.config.Letter("mode", "VN") == 'V';
  s.Takes(0, {s.n, s.n});
  s.Gives(has_vectors ? kRightVectors : kJunk, {s.n, s.n});
  s.Gives(kValues, {s.n});
  s.Gives(kInfo);
  return s.Finish(s.is_complex ? "Hermitian eigenproblem" : "symmetric eigenproblem",
                  Routine::kHermitianEigen, 9 * s.volume(), s.ReadLower());
}

Read Gesvd(const HloInstruction& call) { return Svd(call, kRightVectorsAdjoint); }

Read Gesvdj(const HloInstruction& call) { return Svd(call, kRightVectors); }

Read Geev(const HloInstruction& call) {
  Signature s(call, 1, 0);
  const bool is_lapack = s.config.Has("compute_left");
  s.Takes(0, {s.n, s.n});
  if (is_lapack && !s.is_complex) {
    s.Gives(kRealParts, {s.n});
    s.Gives(kImaginaryParts, {s.n});
  } else {
    if (!is_lapack) s.Gives(kJunk);
    s.Gives(kValues, {s.n});
  }
  const bool left =
      is_lapack ? s.config.Letter("compute_left", "VN") == 'V' : s.config.Flag("left");
  const bool right =
      is_lapack ? s.config.Letter("compute_right", "VN") == 'V' : s.config.Flag("right");
  s.Gives(left ? kLeftVectors : kJunk, {s.n, s.n});
  s.Gives(right ? kRightVectors : kJunk, {s.n, s.n});
  s.Gives(kInfo);
  return s.Finish("eigenproblem", Routine::kEigen, 25 * s.volume());
}

Read Gtsv(const HloInstruction& call) {
  Signature s(call, 4, 3);
  const bool is_bare = s.result_count() == 1;
  for (int64_t diagonal = 0; diagonal < 3; ++diagonal) {
    s.Takes(diagonal, {s.m});
    if (!is_bare) s.Gives(kJunk);
  }
  s.Gives(kMatrix, {s.m, s.n});
  if (!is_bare) s.Gives(kInfo);
  return s.Finish("tridiagonal solve", Routine::kTridiagonalSolve, 8.0 * s.m * s.n);
}

}  // namespace hloscope::library
