#include "core/eval/inspection.h"

#include <cmath>

#include <absl/strings/str_cat.h>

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

TEST_F(LoopTest, FindsWhereTheNanArises) {
  const NanOrigin origin = Must(FindFirstNan(*module_, {})).origin.value();
  EXPECT_EQ(origin.description, "%speed makes nan at [2], in iteration 3 of %days");
  EXPECT_EQ(origin.path, (CallPath{{Id("days"), 3}}));
  ASSERT_EQ(origin.operands.size(), 1);
  EXPECT_EQ(origin.operands[0].value, "-1");
  EXPECT_EQ(origin.source.value().line, 12);
}

std::string OriginIn(absl::string_view body, std::vector<Literal> arguments = {}) {
  const NanSearch search = Must(FindFirstNan(*ModuleOf(body), std::move(arguments)));
  return search.origin ? search.origin->description : "none";
}

TEST(NanSearchTest, ConstantInfinitiesAndUnchosenNansAreNoOrigins) {
  EXPECT_EQ(OriginIn(R"(
    x = f32[2] constant({1, 2})  mask = f32[2] constant({0, -inf})  low = f32[] constant(-inf)
    masked = add(x, mask)  top = reduce(masked, low), dimensions={0}, to_apply=max_f32
    yes = pred[] constant(true)  undefined = f32[] constant(nan)  picked = select(yes, top, undefined)
    r = tuple(masked, picked))"),
            "none");
}

TEST(NanSearchTest, LooksAtEachElementsOwnOperands) {
  EXPECT_EQ(OriginIn("x = f32[2] constant({inf, 100}) r = exponential(x)"), "%r makes inf at [1]");
  EXPECT_EQ(OriginIn("mask = f32[2] constant({0, -inf}) r = subtract(mask, mask)"),
            "%r makes nan at [1]");
  EXPECT_EQ(OriginIn(R"(
    x = f32[2] constant({3e38, 3e38})  zero = f32[] constant(0)
    r = reduce(x, zero), dimensions={0}, to_apply=add_f32)"),
            "%r makes inf");
}

TEST(NanSearchTest, NamesWhatBroughtInANanThatNothingMade) {
  EXPECT_EQ(OriginIn("x = f32[2] parameter(0) r = negate(x)",
                     {Literal::FromDoubles(ShapeOf("f32[2]"), {1, std::nan("")})}),
            "%x is given nan at [1]");
  EXPECT_EQ(
      OriginIn("no = pred[] constant(false) x = f32[] constant(1) n = f32[] constant(nan) r = "
               "select(no, x, n)"),
      "%r passes on a constant nan");
}

// %early has a NaN at [0] and %late at [1]. %first is true at [0].
std::string OriginAfterTwoNans(absl::string_view rest) {
  return OriginIn(absl::StrCat(R"(
    a = f32[2] constant({-1, 1})  b = f32[2] constant({1, -1})  early = log(a)  late = sqrt(b)
    first = pred[2] constant({true, false})  zero = f32[] constant(0)  )",
                               rest));
}

TEST(NanSearchTest, NamesTheNanThatReachesTheResult) {
  constexpr char kLate[] = "%late makes nan at [1]";
  EXPECT_EQ(OriginAfterTwoNans("r = add(late, early)"), "%early makes nan at [0]");
  EXPECT_EQ(OriginAfterTwoNans("both = add(early, late) r = select(first, a, both)"), kLate);
  EXPECT_EQ(OriginAfterTwoNans("both = add(early, late) r = f32[1] slice(both), slice={[1:2]}"),
            kLate);
  EXPECT_EQ(OriginAfterTwoNans(R"(
    both = add(early, late)  wide = f32[2,3] broadcast(both), dimensions={0}
    sums = reduce(wide, zero), dimensions={1}, to_apply=add_f32  r = select(first, a, sums))"),
            kLate);
  EXPECT_EQ(OriginAfterTwoNans("t = tuple(early, late) r = get-tuple-element(t), index=1"), kLate);
  EXPECT_EQ(
      OriginAfterTwoNans(
          "both = add(early, late) r = reverse(both), dimensions={0} s = select(first, r, a)"),
      kLate);
  EXPECT_EQ(OriginAfterTwoNans("r = select(first, a, early)"),
            "%early makes nan at [0]; it does not reach the result");
  EXPECT_EQ(OriginIn(R"(x = f32[2] constant({-1, -2})  y = log(x)
    first = pred[2] constant({true, false})  r = select(first, x, y))"),
            "%y makes nan at [1]");
}

TEST(NanSearchTest, GoesBackToTheInfinityThatANanIsMadeFrom) {
  const NanSearch search = Must(FindFirstNan(*ModuleOf(R"(
    zero = f32[] constant(0)  masked = log(zero)
    x = f32[] constant(100)  e = exponential(x)  r = divide(e, e))"),
                                             {}));
  EXPECT_EQ(search.origin.value().description, "%r makes nan");
  EXPECT_EQ(search.infinity.value().description, "%e makes inf");
}

TEST(NanSearchTest, TakesTheSourceLineFromTheCall) {
  const auto module = ModuleOf(
      R"(x = f32[] constant(-1)  r = call(x), to_apply=f, metadata={source_file="a.py" source_line=9})",
      "f { p = f32[] parameter(0) s = sqrt(p) }");
  EXPECT_EQ(Must(FindFirstNan(*module, {})).origin.value().source.value().line, 9);
}

TEST(NanSearchTest, ReportsSubnormalsAndWhatFlushingThemMakes) {
  const std::string tiny = "x = f32[2] constant({0, -95})  e = exponential(x)  ";
  const NanSearch harmless = Must(FindFirstNan(*ModuleOf(tiny), {}));
  EXPECT_FALSE(harmless.origin);
  EXPECT_EQ(harmless.subnormal.value().element, Dims{1});
  EXPECT_EQ(OriginIn(tiny + "r = log(e)"),
            "%r makes -inf at [1], once subnormals are flushed to zero as on XLA's CPU");
  EXPECT_FALSE(Must(FindFirstNan(*ModuleOf("x = f16[] constant(1e-7)"), {})).subnormal);
}

TEST(NanSearchTest, AnswersThoughTheNanKeepsALoopFromEnding) {
  const auto module =
      ModuleOf("x = f32[] constant(-1)  n = sqrt(x)  r = while(n), condition=unequal, body=same",
               R"(unequal { p = f32[] parameter(0) c = compare(p, p), direction=NE }
         same { p = f32[] parameter(0) })");
  EXPECT_EQ(Must(FindFirstNan(*module, {}, {.max_loop_trips = 5})).origin.value().description,
            "%n makes nan; later, %r has not ended after the limit of 5 trips");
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
