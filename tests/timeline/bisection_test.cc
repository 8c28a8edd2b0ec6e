#include "core/timeline/bisection.h"

#include "core/timeline/recording.h"
#include "core/timeline/timeline.h"
#include "tests/support/dump.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using Outcome = Bisection::Outcome;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

std::string Using(const std::string& op) {
  return EntryWith("a = f32[4] " + op + "\nROOT t = f32[4] tanh(a)");
}
std::string Opaque() { return Using("custom-call(x, y), custom_call_target=\"kernel\""); }

absl::StatusOr<Bisection> BisectDump(const std::string& first, const std::vector<DumpedPass>& steps,
                                     const BisectOptions& options = {}) {
  const ScratchFolder folder;
  WriteDump(folder, first, steps);
  return Bisect(*Must(Timeline::Open({folder.Path()})).recording(), options);
}

auto IsStage(int index) { return Field(&Bisection::Skipped::stage, index); }

TEST(BisectionTest, FindsAFaultThatALaterPassHides) {
  const Bisection result = Must(BisectDump(Using("add(x, y)"), {{"swap", Using("add(y, x)")},
                                                                {"wrong", Using("subtract(y, x)")},
                                                                {"mend", Using("add(y, x)")}}));
  ASSERT_EQ(result.outcome, Outcome::kFound);
  const Bisection::Culprit culprit = result.culprit.value_or(Bisection::Culprit());
  EXPECT_EQ(culprit.stage, 2);
  EXPECT_EQ(culprit.last_agreeing, 1);
  EXPECT_EQ(culprit.instruction_name, "a");
  EXPECT_EQ(result.summary, "results first differ at wrong");
}

TEST(BisectionTest, RoundingIsNoFaultAndAgreementDoesNotClearTheCompiler) {
  const std::string three = "k = f32[4] constant({3, 3, 3, 3})\n";
  const std::string third =
      "k = f32[4] constant({0.33333334, 0.33333334, 0.33333334, 0.33333334})\n";
  const Bisection result =
      Must(BisectDump(EntryWith(three + "ROOT d = f32[4] divide(x, k)"),
                      {{"algsimp", EntryWith(third + "ROOT d = f32[4] multiply(x, k)")}}));
  EXPECT_EQ(result.outcome, Outcome::kAgree);
  EXPECT_EQ(result.summary, "the HLO of 2 stages agrees");
  EXPECT_THAT(result.detail, HasSubstr("does not clear the compiler"));
}

TEST(BisectionTest, SkipsAndNamesWhatCannotBeEvaluated) {
  const Bisection result = Must(BisectDump(Opaque(), {{"lower", Using("add(x, y)")},
                                                      {"crash", "HloModule"},
                                                      {"invalid", Using("add(x)")},
                                                      {"raise", Opaque()},
                                                      {"idle", Opaque()},
                                                      {"wrong", Using("multiply(x, y)")}}));
  EXPECT_THAT(result.skipped, ElementsAre(IsStage(1), IsStage(2), IsStage(3), IsStage(4)));
  EXPECT_THAT(result.skipped.back().reason, HasSubstr("kernel"));
  EXPECT_EQ(result.culprit.value_or(Bisection::Culprit()).stage, 6);
  EXPECT_THAT(result.detail, HasSubstr("may also lie in the 4 stages"));
}

TEST(BisectionTest, ClaimsNothingIfOnlyCopiesOfOneStageCanBeEvaluated) {
  const std::string sum = Using("add(x, y)");
  EXPECT_EQ(Must(BisectDump(sum, {{"idle", sum}, {"raise", Opaque()}})).outcome,
            Outcome::kNotChecked);
}

TEST(BisectionTest, StartsAgainWhereTheSignatureChanges) {
  const auto shard = [](const std::string& op) {
    return "HloModule f\nENTRY main {\nx = f32[2] parameter(0)\nROOT r = f32[2] " + op + "(x)\n}";
  };
  const Bisection result = Must(
      BisectDump(Using("add(x, y)"), {{"partition", shard("tanh")}, {"wrong", shard("cosine")}}));
  EXPECT_THAT(result.skipped, ElementsAre(IsStage(1)));
  EXPECT_EQ(result.culprit.value_or(Bisection::Culprit()).stage, 2);
}

TEST(BisectionTest, OtherRandomNumbersAreNoFault) {
  const std::string random = EntryWith(R"(low = f32[] constant(0)
    high = f32[] constant(1)
    ROOT r = f32[4] rng(low, high), distribution=rng_uniform)");
  const std::string expanded = EntryWith("ROOT r = f32[4] constant({0.1, 0.7, 0.2, 0.4})");
  const Bisection result = Must(BisectDump(random, {{"rng-expander", expanded}}));
  EXPECT_EQ(result.outcome, Outcome::kNotChecked);
  ASSERT_THAT(result.skipped, ElementsAre(IsStage(1)));
  EXPECT_THAT(result.skipped[0].reason, HasSubstr("random bits"));
}

TEST(BisectionTest, ASkippedStageIsCoveredOnlyIfTheStagesAroundItAgree) {
  const std::vector<DumpedPass> steps = {{"raise", Opaque()}, {"lower", Using("add(y, x)")}};
  const Bisection across = Must(BisectDump(Using("add(x, y)"), steps));
  EXPECT_EQ(across.outcome, Outcome::kAgree);
  EXPECT_THAT(across.skipped, ElementsAre(Field(&Bisection::Skipped::is_covered, true)));

  const Bisection open = Must(BisectDump(Using("add(x, y)"), {steps[1], steps[0]}));
  EXPECT_EQ(open.outcome, Outcome::kPartlyChecked);
  EXPECT_EQ(open.summary, "partly checked: 1 of 3 stages not covered; 0 of 1 place checked");
}

TEST(BisectionTest, AModuleThatStaysInvalidIsAFault) {
  const std::string sum = Using("add(x, y)");
  const Bisection result =
      Must(BisectDump(sum, {{"break", Using("add(x)")}, {"next", Using("add(y)")}}));
  EXPECT_EQ(result.summary, "the module is made invalid by break");
  EXPECT_EQ(Must(BisectDump(sum, {{"break", Using("add(x)")}, {"mend", sum}})).outcome,
            Outcome::kAgree);
  EXPECT_EQ(Must(BisectDump(sum, {{"invent", Using("op-of-the-future(x)")}})).outcome,
            Outcome::kNotChecked);
}

Literal FourOf(double value) {
  return Literal::FromDoubles(ShapeOf("f32[4]"), std::vector(4, value));
}

TEST(BisectionTest, AFaultOnTheGivenInputOutranksAnEarlierOneOnSeededInputs) {
  const std::vector<DumpedPass> steps = {{"hidden", Using("divide(x, y)")},
                                         {"plain", Using("add(x, y)")}};
  EXPECT_EQ(Must(BisectDump(Using("multiply(x, y)"), steps)).summary,
            "results first differ at hidden");
  BisectOptions options;
  options.inputs.given = {{.arguments = {FourOf(1), FourOf(1)}}};
  const Bisection result = Must(BisectDump(Using("multiply(x, y)"), steps, options));
  EXPECT_EQ(result.summary, "results first differ at plain");
  EXPECT_THAT(result.remarks, ElementsAre(Field(&Bisection::Remark::stage, 1)));
}

TEST(BisectionTest, ARecordedResultThatTheHloDoesNotGivePointsPastThePasses) {
  const std::string sum = EntryWith("ROOT r = f32[4] add(x, y)");
  const std::vector<DumpedPass> steps = {{"swap", EntryWith("ROOT r = f32[4] add(y, x)")}};
  BisectOptions options;
  options.inputs.given = {{"first.pb", {FourOf(1), FourOf(2)}, FourOf(3)}};
  EXPECT_EQ(Must(BisectDump(sum, steps, options)).outcome, Outcome::kAgree);
  options.inputs.given.push_back({"second.pb", {FourOf(2), FourOf(2)}, FourOf(5)});
  const Bisection result = Must(BisectDump(sum, steps, options));
  EXPECT_EQ(result.outcome, Outcome::kFound);
  EXPECT_THAT(result.detail, testing::AllOf(HasSubstr("second.pb"), HasSubstr("after the passes")));
}

TEST(BisectionTest, ARecordedNumberIsNotTheNanThatTheHloGives) {
  const std::string ratio = EntryWith("ROOT r = f32[4] divide(x, y)");
  BisectOptions options;
  options.inputs.given = {{"run.pb", {FourOf(0), FourOf(0)}, FourOf(1)}};
  EXPECT_EQ(Must(BisectDump(ratio, {{"idle", ratio}}, options)).outcome, Outcome::kFound);
}

TEST(BisectionTest, NamesTheStageThatFirstMovesTheLastBits) {
  const auto with = [](const std::string& op, const std::string& value) {
    return EntryWith("k = f32[] constant(" + value +
                     ")\nb = f32[4] broadcast(k), dimensions={}\nROOT r = " + op + "(x, b)");
  };
  BisectOptions options;
  options.inputs.given = {{.arguments = {FourOf(5), FourOf(5)}}};
  const Bisection result = Must(
      BisectDump(with("divide", "3"), {{"algsimp", with("multiply", "0.333333343")}}, options));
  EXPECT_EQ(result.outcome, Outcome::kAgree);
  EXPECT_THAT(result.remarks,
              ElementsAre(Field(&Bisection::Remark::text, HasSubstr("first move at algsimp"))));
}

TEST(BisectionTest, AStageThatMakesALoopEndlessIsAtFault) {
  const auto counting = [](const std::string& step) {
    return R"(HloModule f
      more { i = s32[] parameter(0)  n = s32[] constant(5)  ROOT r = compare(i, n), direction=LT }
      next { i = s32[] parameter(0)  k = s32[] constant()" +
           step + R"()  ROOT r = add(i, k) }
      ENTRY main { z = s32[] constant(0)  ROOT loop = while(z), condition=more, body=next })";
  };
  const Bisection result = Must(BisectDump(counting("1"), {{"stall", counting("0")}}));
  EXPECT_EQ(result.culprit.value_or(Bisection::Culprit()).instruction_name, "loop");
  EXPECT_EQ(Must(BisectDump(counting("0"), {{"mend", counting("1")}})).outcome,
            Outcome::kNotChecked);
}

TEST(BisectionTest, CanBeCancelled) {
  BisectOptions options;
  options.on_stage = [&](int stage) {
    if (stage == 1) options.eval.cancellation.Cancel();
  };
  EXPECT_THAT(BisectDump(Using("add(x, y)"), {{"swap", Using("add(y, x)")}}, options),
              FailsWith("cancelled"));
}

}  // namespace
}  // namespace hloscope
