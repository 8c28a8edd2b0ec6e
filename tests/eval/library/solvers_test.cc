#include <complex>
#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "tests/eval/library/calls.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

Literal Matrix(absl::string_view shape, absl::Span<const double> values) {
  return Literal::FromDoubles(ShapeOf(shape), values);
}

std::string AllOf(const std::vector<Literal>& results) { return Flat(Literal::Tuple(results)); }

// left * diagonal(scales) * right, where `right` may first be made its adjoint.
Literal Multiplied(const Literal& left, const Literal* scales, const Literal& right, bool adjoint) {
  const int64_t depth = left.shape().dimension(1);
  const int64_t columns = right.shape().dimension(adjoint ? 0 : 1);
  Literal product =
      Literal::Zeros(Shape::Array(ElementType::kC128, {left.shape().dimension(0), columns}));
  for (int64_t i = 0; i < product.element_count(); ++i) {
    std::complex<double> sum = 0;
    for (int64_t k = 0; k < (scales ? scales->element_count() : depth); ++k) {
      sum += left.GetComplex(i / columns * depth + k) * (scales ? scales->GetComplex(k) : 1) *
             (adjoint ? std::conj(right.GetComplex(i % columns * right.shape().dimension(1) + k))
                      : right.GetComplex(k * columns + i % columns));
    }
    product.SetComplex(i, sum);
  }
  return product;
}

TEST(SolverTest, CholeskyKeepsTheOtherTriangleAndNamesThePivotThatFails) {
  const Literal a = Matrix("f32[2,2,2]", {4, 99, 2, 10, 1, 99, 2, 1});
  const auto lower = Results(
      Call("(f32[2,2,2], s32[2])", "lapack_spotrf_ffi", "backend_config={uplo = 76 : ui8}"), {a});
  EXPECT_THAT(AllOf(lower), ::testing::MatchesRegex("2 99 1 3 .* \\| 0 2"));
  EXPECT_EQ(AllOf(Results(
                Call("(f32[2,2], s32[])", "cusolver_potrf_ffi", "backend_config={lower = false}"),
                {Matrix("f32[2,2]", {4, 2, 99, 10})})),
            "2 1 99 3 | 0");
}

TEST(SolverTest, LuNumbersPivotsFromOneAndGoesOnPastAZero) {
  EXPECT_EQ(AllOf(Results(Call("(f32[2,3], s32[2], s32[])", "lapack_sgetrf_ffi"),
                          {Matrix("f32[2,3]", {1, 2, 3, 2, 4, 8})})),
            "2 4 8 0.5 0 -1 | 2 2 | 2");
  EXPECT_EQ(
      AllOf(Results(Call("s32[4]", "cu_lu_pivots_to_permutation"), {Matrix("s32[2]", {2, 2})})),
      "2 0 1 3");
}

TEST(SolverTest, QrHasLapacksSigns) {
  const auto packed =
      Results(Call("(f64[2,2], f64[2])", "lapack_dgeqrf_ffi"), {Matrix("f64[2,2]", {3, 0, 4, 5})});
  ExpectNear(packed[0], Matrix("f64[2,2]", {-5, -4, 0.5, 3}));
  ExpectNear(packed[1], Matrix("f64[2]", {1.6, 0}));
}

TEST(SolverTest, FactorsMultiplyBackToTheMatrix) {
  for (const char* type : {"f64", "c128"}) {
    SCOPED_TRACE(type);
    const auto typed = [&](absl::string_view text) {
      return absl::StrReplaceAll(text, {{"T", type}});
    };
    const Literal a = Noise(typed("T[4,3]"), 1);

    auto qr = Results(Call(typed("(T[4,3], T[3])"), "cusolver_geqrf_ffi"), {a});
    const Literal q = Results(Call(typed("T[4,3]"), "cusolver_orgqr_ffi"), qr)[0];
    for (const int64_t below : {3, 6, 7}) qr[0].SetDouble(below, 0);
    ExpectNear(Multiplied(q, nullptr, qr[0], false), a);

    const auto svd = Results(Call(typed("(T[4,3], f64[3], T[4,4], T[3,3], s32[])"),
                                  "lapack_dgesdd_ffi", "backend_config={mode = 65 : ui8}"),
                             {a});
    ExpectNear(Multiplied(svd[2], &svd[1], svd[3], false), a);
    EXPECT_GT(svd[1].GetDouble(0), svd[1].GetDouble(2));
    const auto jacobi = Results(Call(typed("(T[4,3], f64[3], T[4,3], T[3,3], s32[])"),
                                     "cusolver_gesvdj_ffi", "backend_config={compute_uv = true}"),
                                {a});
    ExpectNear(Multiplied(jacobi[2], &jacobi[1], jacobi[3], true), a);

    const Literal square = Noise(typed("T[4,4]"), 2);
    const Literal hermitian =
        Results(typed("T[4,4] convert($)"), {Multiplied(square, nullptr, square, true)})[0];
    const auto eigen =
        Results(Call(typed("(T[4,4], f64[4], s32[])"), "cusolver_syevd_ffi"), {hermitian});
    ExpectNear(Multiplied(eigen[0], &eigen[1], eigen[0], true), hermitian);
    EXPECT_LT(eigen[1].GetDouble(0), eigen[1].GetDouble(3));
  }
}

TEST(SolverTest, ARotationHasAConjugatePairOfEigenvalues) {
  const Literal turn = Matrix("f64[2,2]", {0, -2, 2, 0});
  const auto cpu =
      Results(Call("(f64[2], f64[2], c128[2,2], c128[2,2], s32[])", "lapack_dgeev_ffi",
                   "backend_config={compute_left = 78 : ui8, compute_right = 86 : ui8}"),
              {turn});
  EXPECT_EQ(Flat(cpu[1]), "2 -2");
  EXPECT_NEAR(std::abs(cpu[3].GetComplex(2) / cpu[3].GetComplex(0) - std::complex(0.0, -1.0)), 0,
              1e-12);
  const auto gpu = Results(Call("(f64[2,2], c128[2], f64[2,2], f64[2,2], s32[])",
                                "cusolver_geev_ffi", "backend_config={left = false, right = true}"),
                           {turn});
  ExpectNear(gpu[3], Matrix("f64[2,2]", {std::sqrt(0.5), 0, 0, -std::sqrt(0.5)}));
}

TEST(SolverTest, SolvesTrianglesAndTridiagonals) {
  const Literal a = Matrix("f32[2,2]", {2, 9, 1, 4});
  const Literal b = Matrix("f32[2,1]", {2, 9});
  EXPECT_EQ(AllOf(Results(Call("f32[2,1]", "lapack_strsm_ffi",
                               "backend_config={diag = 78 : ui8, side = 76 : ui8, trans_x = 78 : "
                               "ui8, uplo = 76 : ui8}"),
                          {a, b})),
            "1 2");
  EXPECT_EQ(
      Flat(Results(
          Call(
              "(f32[2,1], s8[0])", "__cublas$triangularSolve",
              R"(backend_config={"left_side":true,"lower":true,"unit_diagonal":true,"transpose_a":"TRANSPOSE"})"),
          {a, b})[0]),
      "-7 9");
  // The first pivot is 0, so rows must be swapped.
  ExpectNear(Results(Call("f64[3,1]", "cusparse_gtsv2_ffi"),
                     {Matrix("f64[3]", {99, 1, 4}), Matrix("f64[3]", {0, 1, 2}),
                      Matrix("f64[3]", {2, 3, 99}), Matrix("f64[3,1]", {4, 12, 14})})[0],
             Matrix("f64[3,1]", {1, 2, 3}));
}

TEST(SolverTest, AMatrixThatIsNotFiniteFails) {
  EXPECT_EQ(AllOf(Results(Call("(f32[1,1], f32[1], s32[])", "cusolver_syevd_ffi"),
                          {Matrix("f32[1,1]", {NAN})})),
            "nan | nan | 1");
}

}  // namespace
}  // namespace hloscope
