#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include <absl/strings/str_split.h>
#include <absl/strings/substitute.h>

#include "core/eval/lanes/lane_program.h"
#include "core/ir/literal/float_format.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

int LengthOf(absl::string_view list) { return 1 + std::ranges::count(list, ','); }

std::string Unary(absl::string_view op, absl::string_view type, absl::string_view x,
                  absl::string_view result_type = "", absl::string_view attributes = "") {
  return ResultOf(absl::Substitute("x = $1[$2] constant({$3}) ROOT r = $4[$2] $0(x) $5", op, type,
                                   LengthOf(x), x, result_type.empty() ? type : result_type,
                                   attributes));
}

std::string Binary(absl::string_view op, absl::string_view type, absl::string_view x,
                   absl::string_view y, absl::string_view attributes = "") {
  return ResultOf(
      absl::Substitute("x = $1[$2] constant({$3}) y = $1[$2] constant({$4}) ROOT r = $0(x, y) $5",
                       op, type, LengthOf(x), x, y, attributes));
}

TEST(ElementwiseTest, IntegersWrapAtTheirOwnWidth) {
  EXPECT_EQ(Binary("add", "s4", "7, -8", "1, -1"), "-8 7");
  EXPECT_EQ(Binary("subtract", "u8", "0", "1"), "255");
  EXPECT_EQ(Binary("multiply", "u16", "65535", "65535"), "1");
  EXPECT_EQ(Binary("add", "s32", "2147483647", "1"), "-2147483648");
  EXPECT_EQ(Unary("abs", "s64", "-9223372036854775808, -3"), "-9223372036854775808 3");
  EXPECT_EQ(Unary("negate", "s8", "-128, 5"), "-128 -5");
  EXPECT_EQ(Binary("mulhi", "s8", "-128, 100", "127, 100"), "-64 39");
  EXPECT_EQ(Binary("mulhi", "u64", "18446744073709551615", "3"), "2");
}

TEST(ElementwiseTest, IntegerDivisionIsTotal) {
  EXPECT_EQ(Binary("divide", "s32", "7, -7, -2147483648", "0, 2, -1"), "-1 -3 -2147483648");
  EXPECT_EQ(Binary("remainder", "s32", "7, -7, -2147483648", "0, 2, -1"), "7 -1 0");
  EXPECT_EQ(Binary("divide", "s8", "-128", "-1"), "-128");
  EXPECT_EQ(Binary("divide", "u8", "7, 7", "0, 255"), "255 0");
  EXPECT_EQ(Binary("power", "s32", "3, 2, -1, 1, 0", "4, -1, -3, -5, 0"), "81 0 -1 1 1");
}

TEST(ElementwiseTest, ShiftsAndBitCountsUseTheOwnWidth) {
  EXPECT_EQ(Binary("shift-left", "s8", "1, 1, 1", "7, 8, -1"), "-128 0 0");
  EXPECT_EQ(Binary("shift-right-logical", "s8", "-128, -1", "7, 8"), "1 0");
  EXPECT_EQ(Binary("shift-right-arithmetic", "u8", "128, 128, 64", "1, 200, 200"), "192 255 0");
  EXPECT_EQ(Binary("shift-right-arithmetic", "s64", "-8, -8", "2, 64"), "-2 -1");
  EXPECT_EQ(Unary("count-leading-zeros", "s16", "0, 1, -1"), "16 15 0");
  EXPECT_EQ(Unary("popcnt", "s8", "-1, 5"), "8 2");
  EXPECT_EQ(Unary("not", "pred", "true, false"), "false true");
  EXPECT_EQ(Binary("xor", "pred", "true, true", "true, false"), "false true");
}

TEST(ElementwiseTest, FloatsKeepTheirSpecialValues) {
  EXPECT_EQ(Binary("maximum", "f32", "nan, 1, -inf", "1, nan, 2"), "nan nan 2");
  EXPECT_EQ(Binary("minimum", "bf16", "nan, 1, -inf", "1, nan, 2"), "nan nan -inf");
  EXPECT_EQ(Unary("sign", "f32", "-3, -0, nan, inf"), "-1 -0.0 nan 1");
  EXPECT_EQ(Unary("exponential", "f32", "-inf, -200, 0, 89, inf, nan"), "0 0 1 inf inf nan");
  EXPECT_EQ(Unary("tanh", "f32", "-inf, -0, 30, nan"), "-1 -0.0 1 nan");
  EXPECT_EQ(Unary("logistic", "f32", "-inf, 0, inf"), "0 0.5 1");
  EXPECT_EQ(Unary("round-nearest-even", "f32", "0.5, 1.5, -2.5"), "0 2 -2");
  EXPECT_EQ(Unary("round-nearest-afz", "f64", "0.5, -2.5"), "1 -3");
  EXPECT_EQ(Unary("is-finite", "f16", "1, inf, nan", "pred"), "true false false");
}

TEST(ElementwiseTest, ComparesInEitherOrder) {
  EXPECT_EQ(Binary("compare", "f32", "-0, nan, 1", "0, nan, nan", ", direction=LT"),
            "false false false");
  EXPECT_EQ(
      Binary("compare", "f16", "-0, -nan, inf", "0, -inf, nan", ", direction=LT, type=TOTALORDER"),
      "true true true");
  EXPECT_EQ(Binary("compare", "u32", "4294967295, 1", "0, 1", ", direction=GT"), "true false");
  EXPECT_EQ(Binary("compare", "f64", "nan, 1", "nan, 1", ", direction=GE"), "false true");
}

TEST(ElementwiseTest, ComplexNumbers) {
  EXPECT_EQ(ResultOf(R"(
    re = f32[] constant(3)  im = f32[] constant(4)  z = c64[] complex(re, im)
    square = multiply(z, z)  root = sqrt(square)  size = f32[] abs(z)  part = f32[] imag(square)
    ROOT all = tuple(square, root, size, part))"),
            "(-7, 24) | (3, 4) | 5 | 24");
}

TEST(ElementwiseTest, ScalarOperandsApplyToEveryElement) {
  EXPECT_EQ(ResultOf(R"(
    x = s16[3] constant({-5, 1, 9})  low = s16[] constant(0)  high = s16[] constant(4)
    ROOT r = clamp(low, x, high))"),
            "0 1 4");
}

TEST(ConvertTest, SaturatesFloatsAndWrapsIntegers) {
  EXPECT_EQ(Unary("convert", "f32", "nan, 1e10, -1e10, -2.9", "s8"), "0 127 -128 -2");
  EXPECT_EQ(Unary("convert", "f64", "1e30, -1", "u64"), "18446744073709551615 0");
  EXPECT_EQ(Unary("convert", "s32", "300, -1", "u8"), "44 255");
  EXPECT_EQ(Unary("convert", "s32", "256, 0", "pred"), "true false");
  EXPECT_EQ(Unary("convert", "u8", "9", "s4"), "-7");
}

TEST(ConvertTest, ReducesPrecisionAndRoundsStochastically) {
  EXPECT_EQ(Unary("reduce-precision", "f32", "1.125, 1.375, 70000, 1e-6, nan", "f32",
                  ", exponent_bits=5, mantissa_bits=2"),
            "1 1.5 inf 0 nan");
  EXPECT_EQ(ResultOf(R"(
    x = f32[3] constant({1.5, 1.5, -1.25})  random = u32[3] constant({2147483647, 2147483648, 0})
    ROOT r = s32[3] stochastic-convert(x, random))"),
            "2 1 -2");
}

// Literal's setters are the plain definition of a conversion.
TEST(ConvertTest, EveryPairOfRealTypesAgreesWithThePlainConversion) {
  std::mt19937_64 random(1);
  for (const ElementType from : ArrayElementTypes()) {
    if (IsComplex(from)) continue;
    Literal source = Literal::Uninitialized(Shape::Array(from, {600}));
    for (int i = 0; i < 600; ++i)
      source.SetBits(i, random() >> (BitWidth(from) == 64 && !IsFloat(from) ? 12 : 0));
    // Just above a tie of bf16, where rounding by way of f32 would go wrong.
    if (from == ElementType::kF64) source.SetDouble(0, 1 + 0x1p-8 + 0x1p-40);
    for (const ElementType to : ArrayElementTypes()) {
      if (IsComplex(to)) continue;
      const Literal fast = eval::Convert(source, to);
      Literal plain = Literal::Uninitialized(fast.shape());
      for (int i = 0; i < 600; ++i) {
        IsFloat(from) ? plain.SetDouble(i, source.GetDouble(i))
                      : plain.SetInteger(i, source.GetInteger(i));
        if (std::isnan(plain.GetDouble(i)) && std::isnan(fast.GetDouble(i))) continue;
        ASSERT_EQ(fast.GetBits(i), plain.GetBits(i))
            << Spelling(from) << " " << source.GetDouble(i) << " to " << Spelling(to);
      }
    }
  }
}

TEST(ElementwiseTest, VectorisedExpAndTanhAreWithinThreeUnitsOfTheLibrary) {
  constexpr int kCount = 70000;  // More than one block between polls.
  const auto module = ModuleOf(R"(
    x = f32[70000] parameter(0)  e = exponential(x)  t = tanh(x)  ROOT r = tuple(e, t))");
  std::mt19937 random(2);
  std::uniform_real_distribution<double> spread(-87, 88);
  std::vector<double> numbers(kCount);
  for (double& x : numbers)
    x = static_cast<float>(std::ldexp(spread(random), -static_cast<int>(random() % 16)));
  const Literal result =
      Must(Evaluate(*module, {Literal::FromDoubles(ShapeOf("f32[70000]"), numbers)}));
  for (int i = 0; i < kCount; ++i) {
    ASSERT_NEAR(result.elements()[0].GetDouble(i) / std::exp(numbers[i]), 1, 3 * 0x1p-23)
        << numbers[i];
    ASSERT_NEAR(result.elements()[1].GetDouble(i) / std::tanh(numbers[i]), 1, 3 * 0x1p-23)
        << numbers[i];
  }
}

}  // namespace
}  // namespace hloscope
