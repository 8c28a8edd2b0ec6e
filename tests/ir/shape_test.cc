#include "core/ir/shape/shape_layout.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using Match = ShapeLayout::Match;

TEST(ShapeTest, ComparesAtThreeStrengths) {
  const Shape plain = ShapeOf("f32[2,3]");
  EXPECT_NE(plain, ShapeOf("f32[2,3]{1,0}"));
  EXPECT_TRUE(EqualInMemory(plain, ShapeOf("f32[2,3]{1,0}")));
  EXPECT_FALSE(EqualInMemory(plain, ShapeOf("f32[2,3]{0,1}")));
  EXPECT_TRUE(EqualIgnoringLayout(plain, ShapeOf("f32[2,3]{0,1}")));
  EXPECT_FALSE(EqualIgnoringLayout(plain, ShapeOf("f32[2,<=3]")));
  EXPECT_TRUE(Compatible(plain, ShapeOf("f32[2,<=3]{0,1}")));
  EXPECT_FALSE(Compatible(plain, ShapeOf("f32[3,2]")));
}

TEST(ShapeTest, ReplacesANestedElement) {
  EXPECT_EQ(ShapeOf("(s32[], (f32[4], pred[]))").WithSubshape({1, 0}, ShapeOf("bf16[8]")),
            ShapeOf("(s32[], (bf16[8], pred[]))"));
}

TEST(ShapeTest, ClearsBoundsButNotUnboundedDimensions) {
  EXPECT_EQ(ShapeOf("(f32[<=4,2]{0,1}, s8[?])").WithoutDynamicDimensions(),
            ShapeOf("(f32[4,2]{0,1}, s8[?])"));
}

TEST(ShapeTest, SizesSaturate) {
  const int64_t large = int64_t{1} << 40;
  EXPECT_EQ(Shape::Array(ElementType::kF32, {large, large}).ByteSize(), INT64_MAX);
  EXPECT_EQ(Shape::Array(ElementType::kF32, {large, large, 0}).ByteSize(), 0);
}

TEST(ShapeLayoutTest, CopiesAndAssignsOnlyBetweenCompatibleShapes) {
  ShapeLayout layout(ShapeOf("f32[2,3]{1,0}"));
  Must(layout.CopyLayoutFromShape(ShapeOf("f32[2,<=3]{0,1}")));
  EXPECT_THAT(layout.CopyLayoutFromShape(ShapeOf("f32[3,2]")), FailsWith("more than layout"));

  Shape target = ShapeOf("f32[2,3]");
  Must(layout.AssignLayoutToShape(target));
  EXPECT_EQ(target, ShapeOf("f32[2,<=3]{0,1}"));
  target = ShapeOf("s32[2,3]");
  EXPECT_THAT(layout.AssignLayoutToShape(target), FailsWith("more than layout"));
  layout.ClearDynamicDimensions();
  EXPECT_EQ(layout.ToString(), "f32[2,3]{0,1}");
}

TEST(ShapeLayoutTest, ClearsAndResetsAtAnIndex) {
  ShapeLayout layout(ShapeOf("(f32[2,3]{0,1:T(2,2)}, f32[4]{0:T(4)})"));
  Must(layout.ClearTiles({1}));
  EXPECT_EQ(layout.ToString(), "(f32[2,3]{0,1:T(2,2)}, f32[4]{0})");
  Must(layout.Clear({0}));
  EXPECT_FALSE(layout.LayoutIsSet());
  EXPECT_TRUE(layout.AnyLayoutIsSet());
  Must(layout.ResetLayout({.minor_to_major = {0, 1}}, {0}));
  EXPECT_TRUE(layout.LayoutIsSet());
  Must(layout.Clear());
  EXPECT_FALSE(layout.AnyLayoutIsSet());
  Must(layout.SetToDefaultLayout());
  EXPECT_EQ(layout.ToString(), "(f32[2,3]{1,0}, f32[4]{0})");
}

TEST(ShapeLayoutTest, RefusesWhatDoesNotFit) {
  ShapeLayout layout(ShapeOf("(f32[2,3])"));
  EXPECT_THAT(layout.ResetLayout(Layout::Default(2)), FailsWith("is no layout for"));
  EXPECT_THAT(layout.ResetLayout({.minor_to_major = {0, 0}}, {0}), FailsWith("is no layout for"));
  EXPECT_THAT(layout.Clear({1}), FailsWith("no element {1}"));
}

TEST(ShapeLayoutTest, MatchingCanIgnoreTiles) {
  const ShapeLayout tiled(ShapeOf("f32[8,8]{1,0:T(2,2)}"));
  EXPECT_TRUE(tiled.MatchesLayoutInShape(ShapeOf("f32[<=8,8]{1,0:T(2,2)}")));
  EXPECT_FALSE(tiled.MatchesLayoutInShape(ShapeOf("f32[8,8]{1,0}")));
  EXPECT_TRUE(tiled.MatchesLayoutInShape(ShapeOf("f32[8,8]{1,0}"), Match::kMinorToMajorIfUntiled));
  const Shape other_tiles = ShapeOf("f32[8,8]{1,0:T(4,4)}");
  EXPECT_FALSE(tiled.MatchesLayoutInShape(other_tiles, Match::kMinorToMajorIfUntiled));
  EXPECT_TRUE(tiled.MatchesLayoutInShape(other_tiles, Match::kMinorToMajor));
  EXPECT_FALSE(tiled.MatchesLayoutInShape(ShapeOf("f32[8,8]{0,1}"), Match::kMinorToMajor));
}

}  // namespace
}  // namespace hloscope
