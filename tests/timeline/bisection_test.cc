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
  EXPECT_THAT(result.skipped,
              ElementsAre(IsStage(0), IsStage(2), IsStage(3), IsStage(4), IsStage(5)));
  EXPECT_THAT(result.skipped.back().reason, HasSubstr("kernel"));
  EXPECT_EQ(result.culprit.value_or(Bisection::Culprit()).stage, 6);
  EXPECT_THAT(result.detail, HasSubstr("may also lie in the 4 skipped stages"));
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
  EXPECT_NE(result.outcome, Outcome::kFound);
  ASSERT_THAT(result.skipped, ElementsAre(IsStage(1)));
  EXPECT_THAT(result.skipped[0].reason, HasSubstr("rng"));
}

TEST(BisectionTest, UsesTheGivenArguments) {
  const std::string ones = EntryWith("ROOT k = f32[4] constant({1, 1, 1, 1})");
  const Literal one = *Parse(ones)->entry()->root()->literal();
  const std::vector<DumpedPass> steps = {{"wrong", Using("divide(x, y)")}};
  EXPECT_EQ(Must(BisectDump(Using("multiply(x, y)"), steps)).outcome, Outcome::kFound);
  const BisectOptions given{.arguments = std::vector{one, one}};
  EXPECT_EQ(Must(BisectDump(Using("multiply(x, y)"), steps, given)).outcome, Outcome::kAgree);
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
