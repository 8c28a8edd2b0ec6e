#include "core/eval/inspection.h"

#include <cmath>

#include "core/base/file.h"
#include "core/eval/inputs.h"
#include "core/eval/nan_search.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;

class LoopTest : public ::testing::Test {
 protected:
  InstructionId Id(absl::string_view name) const { return module_->FindInstruction(name)->id(); }

  const std::unique_ptr<HloModule> module_ =
      ParseVerified(Must(ReadFile("resources/examples/nan_in_loop.hlo")));
};

TEST_F(LoopTest, SummarisesTheChosenIteration) {
  const RunSummary first = Must(SummarizeRun(*module_, {}));
  EXPECT_EQ(first.instructions.at(Id("left")).ToString(), "{9, 11, 5, 4}");
  EXPECT_EQ(first.instructions.at(Id("left")).run_count, 6);
  EXPECT_EQ(first.instructions.at(Id("days")).trips, 6);

  const RunSummary third = Must(SummarizeRun(*module_, {}, {{Id("days"), 2}}));
  EXPECT_EQ(third.instructions.at(Id("left")).ToString(), "{7, 7, 1, 3}");
  EXPECT_TRUE(third.instructions.at(Id("left")).in_focus);
  EXPECT_FALSE(
      Must(SummarizeRun(*module_, {}, {{Id("days"), 9}})).instructions.at(Id("left")).in_focus);
}

TEST_F(LoopTest, FetchesOneValue) {
  EXPECT_EQ(Flat(Must(ValueAt(*module_, {}, Id("left"), {{Id("days"), 3}}))), "6 5 -1 2.5");
  EXPECT_THAT(ValueAt(*module_, {}, Id("left"), {{Id("days"), 6}}),
              FailsWith("%left has no value here"));
}

TEST_F(LoopTest, FindsWhereTheNanIsBorn) {
  const NanBirth birth = Must(FindFirstNan(*module_, {})).birth.value();
  EXPECT_EQ(birth.description, "%speed makes nan at [2], in iteration 3 of %days");
  EXPECT_EQ(birth.path, (CallPath{{Id("days"), 3}}));
  ASSERT_EQ(birth.operands.size(), 1);
  EXPECT_EQ(birth.operands[0].value, "-1");
  EXPECT_EQ(birth.source.value().line, 12);
}

std::string BirthIn(absl::string_view body, std::vector<Literal> arguments = {}) {
  const NanSearch search = Must(FindFirstNan(*ModuleOf(body), std::move(arguments)));
  return search.birth ? search.birth->description : "none";
}

TEST(NanSearchTest, ConstantInfinitiesAndUnchosenNansAreNoBirths) {
  EXPECT_EQ(BirthIn(R"(
    x = f32[2] constant({1, 2})  mask = f32[2] constant({0, -inf})  low = f32[] constant(-inf)
    masked = add(x, mask)  top = reduce(masked, low), dimensions={0}, to_apply=max_f32
    yes = pred[] constant(true)  undefined = f32[] constant(nan)  picked = select(yes, top, undefined)
    r = tuple(masked, picked))"),
            "none");
}

TEST(NanSearchTest, LooksAtEachElementsOwnOperands) {
  EXPECT_EQ(BirthIn("x = f32[2] constant({inf, 100}) r = exponential(x)"), "%r makes inf at [1]");
  EXPECT_EQ(BirthIn("mask = f32[2] constant({0, -inf}) r = subtract(mask, mask)"),
            "%r makes nan at [1]");
  EXPECT_EQ(BirthIn(R"(
    x = f32[2] constant({3e38, 3e38})  zero = f32[] constant(0)
    r = reduce(x, zero), dimensions={0}, to_apply=add_f32)"),
            "%r makes inf");
}

TEST(NanSearchTest, NamesWhatBroughtInANanThatNothingMade) {
  EXPECT_EQ(BirthIn("x = f32[2] parameter(0) r = negate(x)",
                    {Literal::FromDoubles(ShapeOf("f32[2]"), {1, std::nan("")})}),
            "%x is given nan at [1]");
  EXPECT_EQ(BirthIn("no = pred[] constant(false) x = f32[] constant(1) n = f32[] constant(nan) r = "
                    "select(no, x, n)"),
            "%r passes on a constant nan");
}

TEST(ArrayViewTest, CountsWhatIsNotFiniteApart) {
  const Literal array =
      Literal::FromDoubles(ShapeOf("bf16[9]"), {-2, 0, 1, 1, 6, 6, INFINITY, NAN, NAN});
  EXPECT_EQ(ValueSummary::Of(array).ToString(), "-2 … 6, 2 NaN, 1 inf");
  EXPECT_EQ(ValueSummary::Of(Literal::FromDoubles(ShapeOf("f32[2]"), {2.44949, -NAN})).ToString(),
            "{2.449, nan}");
  EXPECT_EQ(StatisticsOf(array).mean, 2);
  EXPECT_THAT(HistogramOf(array, 4).counts, ElementsAre(1, 3, 0, 2));
  EXPECT_THAT(HistogramOf(Literal::FromIntegers(ShapeOf("s8[4]"), {3, 5, 5, 4}), 40).counts,
              ElementsAre(1, 1, 2));
}

TEST(ArrayViewTest, SlicesAlongAnyTwoDimensions) {
  const Literal array = Literal::FromIntegers(ShapeOf("s32[2,2,2]"), {0, 1, 2, 3, 4, 5, 6, 7});
  EXPECT_EQ(Flat(SliceOf(array, SliceChoice::Default(array.shape()))), "0 1 2 3");
  EXPECT_EQ(Flat(SliceOf(array, {.row_dimension = 2, .column_dimension = 0, .index = {0, 9, 0}})),
            "2 6 3 7");
  EXPECT_EQ(SliceOf(Literal::Scalar(ElementType::kF32, 1), {}).shape(), ShapeOf("f32[1,1]"));
}

}  // namespace
}  // namespace hloscope
