#include "core/ir/literal/literal.h"

#include <bit>
#include <cmath>
#include <random>

#include "core/ir/literal/float_format.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using enum ElementType;

double Rounded(ElementType type, double value) {
  return DecodeFloat(type, EncodeFloat(type, value));
}

TEST(FloatFormatTest, EveryNarrowNumberSurvivesARoundTrip) {
  for (const ElementType type : ArrayElementTypes()) {
    if (!IsFloat(type) || BitWidth(type) > 16) continue;
    for (uint64_t bits = 0; bits < uint64_t{1} << BitWidth(type); ++bits) {
      const double value = DecodeFloat(type, bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(EncodeFloat(type, value), bits) << Spelling(type) << " " << value;
    }
  }
}

TEST(FloatFormatTest, RoundsAsTheHardwareDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const double value = std::ldexp(std::uniform_real_distribution<>(-1, 1)(random),
                                    static_cast<int>(random() % 280) - 155);
    ASSERT_EQ(EncodeFloat(kF32, value), std::bit_cast<uint32_t>(static_cast<float>(value)))
        << value;
  }
}

TEST(FloatFormatTest, TiesGoToEvenAndOverflowFollowsTheFormat) {
  EXPECT_EQ(Rounded(kF16, 2049), 2048);
  EXPECT_EQ(Rounded(kF16, 2051), 2052);
  EXPECT_EQ(Rounded(kF16, 65519), 65504);
  EXPECT_EQ(Rounded(kF16, 65520), INFINITY);
  EXPECT_EQ(Rounded(kF8E4M3FN, 464), 448);
  EXPECT_TRUE(std::isnan(Rounded(kF8E4M3FN, 465)));
  EXPECT_EQ(Rounded(kF4E2M1FN, -100), -6);
  EXPECT_EQ(EncodeFloat(kF8E5M2FNUZ, -0.0), 0);
}

TEST(LiteralTest, WritingToACopyLeavesTheOriginal) {
  const Literal original = Literal::FromIntegers(ShapeOf("s32[2]"), {1, 2});
  Literal copy = original;
  copy.SetInteger(0, 7);
  EXPECT_THAT(original.data<int32_t>(), testing::ElementsAre(1, 2));
  EXPECT_THAT(copy.data<int32_t>(), testing::ElementsAre(7, 2));
}

TEST(LiteralTest, IntegersWrapAndDoublesSaturate) {
  EXPECT_EQ(Literal::IntegerScalar(kS4, 9).GetInteger(0), -7);
  EXPECT_EQ(Literal::Scalar(kS4, 9).GetInteger(0), 7);
  EXPECT_EQ(Literal::Scalar(kU8, -3).GetInteger(0), 0);
  EXPECT_EQ(Literal::Scalar(kS64, -1e30).GetInteger(0), INT64_MIN);
  EXPECT_EQ(Literal::Scalar(kS32, NAN).GetInteger(0), 0);
}

TEST(LiteralTest, EqualityIsBitForBit) {
  EXPECT_NE(Literal::Scalar(kF32, 0.0), Literal::Scalar(kF32, -0.0));
  EXPECT_EQ(Literal::Scalar(kF32, NAN), Literal::Scalar(kF32, NAN));
  EXPECT_TRUE(Literal::FromDoubles(ShapeOf("f16[3]"), {2, 2, 2}).IsSplat());
  EXPECT_FALSE(Literal::FromDoubles(ShapeOf("f16[3]"), {2, 2, 3}).IsSplat());
}

}  // namespace
}  // namespace hloscope
