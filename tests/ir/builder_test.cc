#include "core/ir/build/builder.h"

#include <type_traits>

#include "core/io/text/printer.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

static_assert(!std::is_default_constructible_v<DotAttributes>);
static_assert(!std::is_default_constructible_v<ConvolutionAttributes>);

class BuilderTest : public testing::Test {
 protected:
  HloModule module_{"test"};
  HloBuilder b_{module_, "main"};
};

TEST_F(BuilderTest, InfersShapesAndMakesNamesUnique) {
  const auto* x = b_.Parameter(ShapeOf("f32[2,8]"), "x");
  const auto* w = b_.Parameter(ShapeOf("f32[8,4]"), "x");
  const auto* dot = b_.Dot(x, w,
                           DotAttributes({.lhs_contracting = {1}, .rhs_contracting = {0}},
                                         {.operands = {Precision::kHighest, Precision::kHigh}}));
  const auto* sum = b_.Reduce({dot}, {b_.Scalar(ElementType::kF32, 0)}, {0},
                              b_.ScalarComputation(Opcode::kAdd, ElementType::kF32));
  Must(b_.FinishAsEntry(sum));
  EXPECT_EQ(PrintInstruction(*dot),
            "%dot = f32[2,4] dot(%x, %x.1), lhs_contracting_dims={1}, rhs_contracting_dims={0}, "
            "operand_precision={highest,high}");
  EXPECT_EQ(module_.header().entry_layout.ToString(), "(f32[2,8], f32[8,4])->f32[4]");
  EXPECT_EQ(module_.computations().back(), module_.entry());
  EXPECT_EQ(Problems(module_), "");
}

TEST_F(BuilderTest, GivesLayoutsOnlyWhereTheOperandsHaveThem) {
  EXPECT_EQ(b_.Reshape(b_.Parameter(ShapeOf("f32[6]")), {2, 3})->shape(), ShapeOf("f32[2,3]"));
  EXPECT_EQ(b_.Reshape(b_.Parameter(ShapeOf("f32[6]{0}")), {2, 3})->shape(),
            ShapeOf("f32[2,3]{1,0}"));
}

TEST_F(BuilderTest, MarksTheDynamicDimensionsOfADynamicReshape) {
  const auto* x = b_.Parameter(ShapeOf("f32[<=6]"));
  const auto* two = b_.IntegerScalar(ElementType::kS32, 2);
  const auto* size = b_.Parameter(ShapeOf("s32[]"));
  EXPECT_EQ(b_.DynamicReshape(x, {two, size}, {2, 3}, {false, true})->shape(),
            ShapeOf("f32[2,<=3]"));
  Must(b_.status());
}

TEST_F(BuilderTest, KeepsTheFirstError) {
  const auto* two = b_.Parameter(ShapeOf("f32[2]"));
  const auto* three = b_.Parameter(ShapeOf("f32[3]"));
  const auto* wrong = b_.Named("wrong").Binary(Opcode::kAdd, two, three);
  EXPECT_THAT(b_.FinishAsEntry(b_.Reshape(b_.Unary(Opcode::kExp, wrong), {5})),
              FailsWith("add %wrong"));
}

TEST_F(BuilderTest, RefusesADotWithoutItsAttributes) {
  const auto* x = b_.Parameter(ShapeOf("f32[2,2]"));
  b_.Binary(Opcode::kDot, x, x);
  EXPECT_THAT(b_.status(), FailsWith("not given its attributes"));
}

}  // namespace
}  // namespace hloscope
