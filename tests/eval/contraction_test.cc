#include <complex>
#include <numbers>
#include <random>
#include <tuple>

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "core/eval/array_view.h"
#include "core/eval/inputs.h"
#include "core/eval/kernels/blocked_product.h"
#include "core/eval/kernels/matrix_product.h"
#include "core/eval/kernels/strided.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

TEST(DotTest, ContractsAndBatchesAnyDimensions) {
  const auto dot = [](absl::string_view rest) {
    return ResultOf(absl::StrCat(
        "a = s32[2,2] constant({{1, 2}, {3, 4}}) b = s32[2,2] constant({{5, 6}, {7, 8}}) r = ",
        rest));
  };
  EXPECT_EQ(dot("dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}"), "19 22 43 50");
  EXPECT_EQ(dot("dot(a, b), lhs_contracting_dims={0}, rhs_contracting_dims={1}"), "23 31 34 46");
  EXPECT_EQ(dot("dot(a, b), lhs_contracting_dims={0,1}, rhs_contracting_dims={1,0}"), "69");
  EXPECT_EQ(dot("dot(a, b), lhs_batch_dims={1}, rhs_batch_dims={0}, lhs_contracting_dims={0}, "
                "rhs_contracting_dims={1}"),
            "23 46");
}

TEST(DotTest, AccumulatesInTheResultsType) {
  EXPECT_EQ(ResultOf(R"(
    a = s8[2] constant({100, -100})
    wide = s32[] dot(a, a), lhs_contracting_dims={0}, rhs_contracting_dims={0}
    narrow = s8[] dot(a, a), lhs_contracting_dims={0}, rhs_contracting_dims={0}
    r = tuple(wide, narrow))"),
            "20000 | 32");
  EXPECT_EQ(ResultOf("a = f32[2,0] parameter(0) r = dot(a, a), lhs_contracting_dims={1}, "
                     "rhs_contracting_dims={1}"),
            "0 0 0 0");
}

TEST(DotTest, ScalesBlocksAndFollowsRaggedGroups) {
  EXPECT_EQ(ResultOf(R"(
    a = f32[1,4] constant({{1, 2, 3, 4}})  s = f32[1,2] constant({{1, 10}})  t = f32[1,1] constant({{2}})
    r = f32[1,1] scaled-dot(a, a, s, t), lhs_contracting_dims={1}, rhs_contracting_dims={1})"),
            "510");
  EXPECT_EQ(ResultOf(R"(
    a = f32[4,1] constant({{1}, {2}, {3}, {4}})  b = f32[2,1,1] constant({{{10}}, {{100}}})
    groups = s32[2] constant({1, 2})
    rows = f32[4,1] ragged-dot(a, b, groups), lhs_contracting_dims={1}, rhs_contracting_dims={1},
        lhs_ragged_dims={0}, rhs_group_dims={0}
    sums = f32[2,1,1] ragged-dot(a, a, groups), lhs_contracting_dims={0}, rhs_contracting_dims={0},
        lhs_ragged_dims={0}
    r = tuple(rows, sums))"),
            "10 200 300 0 | 1 13");
}

TEST(MatrixProductTest, AgreesWithThePlainLoop) {
  for (const ElementType type : {ElementType::kF32, ElementType::kF64, ElementType::kC128}) {
    const Literal lhs = SmallNumbers(Shape::Array(type, {19 * 33}), 1);
    const Literal rhs = SmallNumbers(Shape::Array(type, {33 * 21}), 2);
    for (int form = 0; form < 4; ++form) {
      const eval::MatrixProduct product = {.type = type,
                                           .rows = 19,
                                           .depth = 33,
                                           .columns = 21,
                                           .lhs_transposed = form % 2 == 1,
                                           .rhs_transposed = form >= 2,
                                           .result_stride = 25};
      Literal fast = Literal::Zeros(Shape::Array(type, {19, 25}));
      Literal plain = Literal::Zeros(fast.shape());
      product.Run(lhs.bytes().data(), rhs.bytes().data(), fast.mutable_bytes().data(), {});
      product.RunPlainly(lhs.bytes().data(), rhs.bytes().data(), plain.mutable_bytes().data());
      for (int i = 0; i < 19 * 25; ++i) ASSERT_EQ(fast.GetComplex(i), plain.GetComplex(i));
    }
  }
}

TEST(MatrixProductTest, EachVectorUnitAgreesWithThePlainLoopAtTheEdgesOfBlocks) {
  std::mt19937 random(1);
  const auto one_of = [&](std::vector<int64_t> sizes) { return sizes[random() % sizes.size()]; };
  for (int round = 0; round < 120; ++round) {
    eval::MatrixProduct product = {.type = round % 2 == 0 ? ElementType::kF32 : ElementType::kF64,
                                   .rows = one_of({1, 2, 5, 6, 7, 16, 39}),
                                   .depth = one_of({1, 9, 256, 257}),
                                   .columns = one_of({1, 15, 16, 65, 257}),
                                   .lhs_transposed = random() % 2 == 0,
                                   .rhs_transposed = random() % 2 == 0};
    if (round % 3 == 0) {  // A matrix and a vector.
      const bool is_row = random() % 2 == 0;
      const int64_t size = one_of({1, 7, 35, 1030});
      product = {product.type,      is_row ? 1 : size,      size < 10 ? 2059 : 261,
                 is_row ? size : 1, product.lhs_transposed, product.rhs_transposed};
    }
    const Literal lhs = SmallNumbers(Shape::Array(product.type, {product.rows, product.depth}), 1);
    const Literal rhs =
        SmallNumbers(Shape::Array(product.type, {product.depth, product.columns}), 2);
    Literal plain = Literal::Zeros(Shape::Array(product.type, {product.rows, product.columns}));
    product.RunPlainly(lhs.bytes().data(), rhs.bytes().data(), plain.mutable_bytes().data());
    ForEachVectorUnit([&] {
      Literal fast = SmallNumbers(plain.shape(), 3);
      MultiplyInBlocks(product, lhs.bytes().data(), rhs.bytes().data(), fast.mutable_bytes().data(),
                       {});
      ASSERT_EQ(fast, plain) << "round " << round;
    });
  }
}

TEST(MatrixProductTest, GivesTheSameBitsOnAnyNumberOfThreads) {
  ResultOnAnyThreads(*ModuleOf(R"(
    x = f32[101,700] parameter(0)  y = f32[700,1290] parameter(1)  v = f32[700] parameter(2)
    p = dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    u = dot(v, y), lhs_contracting_dims={0}, rhs_contracting_dims={0}
    w = dot(y, u), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    i = s8[70,300] parameter(3)  j = dot(i, i), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    image = f32[3,40,41,24] parameter(4)  k = f32[3,3,24,8] parameter(5)  d = f32[3,3,1,24] parameter(6)
    c = convolution(image, k), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f
    e = convolution(image, d), window={size=3x3}, dim_labels=b01f_01io->b01f, feature_group_count=24
    r = tuple(p, u, w, j, c, e))"));
}

// The definition, for one element of a convolution labelled bf01_oi01->bf01.
double PlainConvolution(const HloInstruction& convolution, const Literal& x, const Literal& k,
                        const Dims& at) {
  const auto& attributes = convolution.attributes<ConvolutionAttributes>();
  const Dims& kernel = k.shape().dimensions();
  const int64_t feature_group = at[1] / (kernel[0] / attributes.feature_group_count);
  const int64_t batch_group = at[1] / (kernel[0] / attributes.batch_group_count);
  const Dims x_strides = eval::RowMajorStrides(x.shape().dimensions());
  const int64_t taps = k.element_count() / kernel[0];
  double sum = 0;
  for (int64_t i = at[1] * taps; i < (at[1] + 1) * taps; ++i) {
    const Dims tap = IndexAt(kernel, i);
    Dims source = {batch_group * convolution.shape().dimension(0) + at[0],
                   feature_group * kernel[1] + tap[1]};
    for (int d = 2; d < 4; ++d) {
      const WindowDimension& w = attributes.window[d - 2];
      const int64_t place = at[d] * w.stride - w.padding_low +
                            (w.reversed ? w.size - 1 - tap[d] : tap[d]) * w.window_dilation;
      if (place >= 0 && place % w.base_dilation == 0 &&
          place / w.base_dilation < x.shape().dimension(d)) {
        source.push_back(place / w.base_dilation);
      }
    }
    if (source.size() == 4) sum += x.GetDouble(eval::Offset(source, x_strides)) * k.GetDouble(i);
  }
  return sum;
}

void ExpectPlainConvolution(const std::string& body, int64_t every) {
  SCOPED_TRACE(body);
  const auto module = ModuleOf(body);
  const Literal x = SmallNumbers(module->entry()->parameter(0)->shape(), 1);
  const Literal k = SmallNumbers(module->entry()->parameter(1)->shape(), 2);
  const Literal result = Must(Evaluate(*module, {x, k}));
  for (int64_t i = 0; i < result.element_count(); i += every) {
    ASSERT_EQ(result.GetDouble(i), PlainConvolution(*module->entry()->root(), x, k,
                                                    IndexAt(result.shape().dimensions(), i)));
  }
}

TEST(ConvolutionTest, AgreesWithTheDefinitionOnRandomWindowsAndGroups) {
  std::mt19937 random(4);
  const auto pick = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  const auto both = [&](int low, int high) {
    return absl::StrCat(pick(low, high), "x", pick(low, high));
  };
  for (int round = 0; round < 60; ++round) {
    const int feature_groups = round % 3 == 1 ? 2 : 1;
    const int batch_groups = round % 3 == 2 ? 2 : 1;
    const std::string window = absl::StrCat(
        "size=2x3 stride=", both(1, 3), " pad=", pick(-1, 3), "_", both(-1, 3), "_", pick(-1, 3),
        " lhs_dilate=", both(1, 3), " rhs_dilate=", both(1, 2), " rhs_reversal=", both(0, 1));
    ExpectPlainConvolution(absl::Substitute(R"(
      x = $0[2,$1,5,7] parameter(0)  k = $0[4,2,2,3] parameter(1)
      r = convolution(x, k), window={$2}, dim_labels=bf01_oi01->bf01,
          feature_group_count=$3, batch_group_count=$4)",
                                            round % 2 ? "f32" : "s32", 2 * feature_groups, window,
                                            feature_groups, batch_groups),
                           3);
  }
}

TEST(ConvolutionTest, SumsEachFeatureOnItsOwn) {
  for (const char* type : {"f32", "s32"}) {
    ExpectPlainConvolution(absl::Substitute(R"(
      x = $0[2,70,9,19] parameter(0)  k = $0[70,1,3,3] parameter(1)
      r = convolution(x, k), window={size=3x3 stride=2x1 pad=1_1x1_1}, dim_labels=bf01_oi01->bf01,
          feature_group_count=70)",
                                            type),
                           7);
  }
}

TEST(ConvolutionTest, MakesLargePatchesInBatches) {
  ExpectPlainConvolution(R"(
    x = f32[2,16,41,40] parameter(0)  k = f32[2,16,5,5] parameter(1)
    r = convolution(x, k), window={size=5x5 pad=2_2x2_2}, dim_labels=bf01_oi01->bf01)",
                         53);
}

TEST(CholeskyTest, ReadsOneTriangleAndGivesNanIfItCannot) {
  EXPECT_EQ(ResultOf("a = f32[2,2] constant({{4, 99}, {2, 10}}) r = cholesky(a), lower=true"),
            "2 0 1 3");
  EXPECT_EQ(ResultOf("a = c64[2,2] constant({{(4,0), (0,2)}, {(9,9), (10,0)}}) r = cholesky(a)"),
            "(2, 0) (0, 1) (0, 0) (3, 0)");
  EXPECT_EQ(ResultOf("a = f64[2,2] constant({{1, 2}, {2, 1}}) r = cholesky(a), lower=true"),
            "nan nan nan nan");
}

TEST(TriangularSolveTest, SolvesOnEitherSide) {
  const auto solve = [](absl::string_view how) {
    return ResultOf(absl::StrCat(R"(
      a = f32[2,2] constant({{2, 1}, {4, 8}})  b = f32[2,2] constant({{2, 4}, {12, 24}})
      r = triangular-solve(a, b), )",
                                 how));
  };
  EXPECT_EQ(solve("left_side=true, lower=true, transpose_a=NO_TRANSPOSE"), "1 2 1 2");
  EXPECT_EQ(solve("left_side=true, lower=true, transpose_a=TRANSPOSE"), "-2 -4 1.5 3");
  EXPECT_EQ(solve("unit_diagonal=true, transpose_a=NO_TRANSPOSE"), "2 2 12 12");
}

TEST(FftTest, TransformsAndReturns) {
  EXPECT_EQ(ResultOf(R"(
    x = f32[2,4] constant({{1, 2, 3, 4}, {0, 1, 0, 0}})
    spectrum = c64[2,3] fft(x), fft_type=RFFT, fft_length={2,4}
    back = f32[2,4] fft(spectrum), fft_type=IRFFT, fft_length={2,4}
    real = f32[2,3] real(spectrum)  whole = s32[2,4] convert(back)  r = tuple(real, whole))"),
            "11 -2 -3 9 -2 -1 | 1 2 3 4 0 1 0 0");
  EXPECT_EQ(
      ResultOf("x = c64[1] constant({(2, 3)}) r = c64[1] fft(x), fft_type=IFFT, fft_length={1}"),
      "(2, 3)");
}

TEST(FftTest, ALengthWithALargePrimeFactorFollowsTheDefinition) {
  constexpr int kLength = 2 * 67;
  const Literal x = SmallNumbers(ShapeOf("f64[2,134]"), 1);
  for (const auto& [type, sign, scale] : {std::tuple("FFT", -1, 1), {"IFFT", 1, kLength}}) {
    const auto module =
        ModuleOf(absl::StrCat("x = f64[2,134] parameter(0)  z = c128[2,134] convert(x)",
                              "  r = c128[2,134] fft(z), fft_length={134}, fft_type=", type));
    const Literal spectrum = Must(Evaluate(*module, {x}));
    for (int at = 0; at < 2 * kLength; ++at) {
      const int k = at % kLength;
      std::complex<double> sum;
      for (int n = 0; n < kLength; ++n) {
        sum += x.GetDouble(at - k + n) *
               std::polar(1.0, sign * 2 * std::numbers::pi * k * n / kLength);
      }
      EXPECT_LT(abs(spectrum.GetComplex(at) - sum / (1.0 * scale)), 1e-9) << type << at;
    }
  }
}

}  // namespace
}  // namespace hloscope
