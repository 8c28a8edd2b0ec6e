#include "core/eval/verdict.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "tests/eval/running.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;
using Outcome = Verdict::Outcome;

Verdict Check(absl::string_view before, absl::string_view after, const CheckOptions& options = {},
              absl::string_view callees = "") {
  return CheckSameResults(*ModuleOf(before, callees), *ModuleOf(after, callees), options);
}

// Both ways of going on from three parameters of a type, and the constants `big` and `near_one`.
Verdict CheckOfThree(absl::string_view type, absl::string_view before, absl::string_view after,
                     absl::string_view near_one = "1") {
  const std::string start = absl::StrReplaceAll(R"(
    a = T[5000] parameter(0)  b = T[5000] parameter(1)  c = T[5000] parameter(2)
    k = T[] constant(100)  big = T[5000] broadcast(k), dimensions={}
    f = T[] constant(NEAR)  near_one = T[5000] broadcast(f), dimensions={}
    )",
                                                {{"T", type}, {"NEAR", near_one}});
  return Check(absl::StrCat(start, before), absl::StrCat(start, after));
}

TEST(VerdictTest, EqualResultsAreTheSame) {
  const Verdict verdict = CheckOfThree("f32", "r = add(a, b)", "r = add(b, a)");
  EXPECT_EQ(verdict.outcome, Outcome::kSame);
  EXPECT_EQ(verdict.summary, "same results on 3 inputs");
}

TEST(VerdictTest, ReassociationIsWithinRoundingInEveryType) {
  for (const char* type : {"f64", "f32", "f16", "bf16"}) {
    const Verdict verdict =
        CheckOfThree(type, "s = add(a, b) r = add(s, c)", "s = add(b, c) r = add(a, s)");
    EXPECT_EQ(verdict.outcome, Outcome::kSameWithinRounding) << verdict.detail;
    EXPECT_THAT(verdict.detail, HasSubstr(absl::StrCat(" ", type, " rounding")));
  }
}

TEST(VerdictTest, CancellationDoesNotAccuse) {
  const Verdict verdict =
      CheckOfThree("f32", "s = add(a, big) r = subtract(s, big)", "r = copy(a)");
  EXPECT_EQ(verdict.outcome, Outcome::kSameWithinRounding) << verdict.detail;
}

TEST(VerdictTest, ALongSumInAnotherOrderIsWithinRounding) {
  constexpr char kStart[] = "x = f32[40,3000] parameter(0) y = f32[40,3000] parameter(1) ";
  const Verdict verdict =
      Check(absl::StrCat(kStart, R"(r = dot(x, y), lhs_batch_dims={0}, rhs_batch_dims={0},
                              lhs_contracting_dims={1}, rhs_contracting_dims={1})"),
            absl::StrCat(kStart, R"(p = multiply(x, y) z = f32[] constant(0)
                              r = reduce(p, z), dimensions={1}, to_apply=add_f32)"));
  EXPECT_EQ(verdict.outcome, Outcome::kSameWithinRounding) << verdict.detail;
}

TEST(VerdictTest, SmallFaultsAreCaughtAtEachTypesScale) {
  for (const auto& [type, factor] : {std::pair("f64", "1.000000001"), std::pair("f32", "1.0001"),
                                     std::pair("f16", "1.02"), std::pair("bf16", "1.125")}) {
    const Verdict verdict =
        CheckOfThree(type, "r = add(a, b)", "s = add(a, b) r = multiply(s, near_one)", factor);
    EXPECT_EQ(verdict.outcome, Outcome::kDifferent) << type << ": " << verdict.detail;
  }
}

TEST(VerdictTest, ANarrowTypeLoosensOnlyTheOutputsThatGoThroughIt) {
  const Verdict verdict = CheckOfThree(
      "f32", "n = bf16[5000] convert(c) s = add(a, b) r = tuple(n, s)",
      "n = bf16[5000] convert(c) s = add(a, b) t = multiply(s, near_one) r = tuple(n, t)", "1.001");
  EXPECT_EQ(verdict.summary, "different results in output 1");
}

TEST(VerdictTest, NamesTheElementAndTheFirstInstructionThatDiffers) {
  const auto before =
      ModuleOf("x = s64[2] constant({1, 9007199254740992}) y = negate(x) r = abs(y)");
  const auto after =
      ModuleOf("x = s64[2] constant({1, 9007199254740993}) y = negate(x) r = abs(y)");
  EXPECT_EQ(
      CheckSameResults(*before, *after, {.related_by_id = true}).detail,
      "With seed 0, output 0 differs in 1 of 2 elements: at [1] it is 9007199254740992 before "
      "and 9007199254740993 after. The first matched instruction that differs is %x.");
  EXPECT_EQ(CheckSameResults(*before, *after).first_difference, std::nullopt);
  const auto match_y = [&](const HloInstruction* mine) {
    return mine->name() == "y" ? before->FindInstruction("y") : nullptr;
  };
  EXPECT_EQ(CheckSameResults(*before, *after, {.match_of = match_y}).first_difference,
            after->FindInstruction("y")->id());
}

TEST(VerdictTest, NanIsNotANumbersEqual) {
  EXPECT_EQ(
      CheckOfThree("f32", "r = subtract(a, a)", "z = subtract(a, a) r = divide(z, z)").outcome,
      Outcome::kDifferent);
}

TEST(VerdictTest, OwnsUpToAnOutputThatWasOnlyNan) {
  constexpr char kBody[] =
      "x = f32[4] parameter(0) z = subtract(x, x) n = divide(z, z) r = tuple(x, n)";
  EXPECT_EQ(Check(kBody, kBody).summary, "same results on 3 inputs, 1 output only NaN");
}

TEST(VerdictTest, SaysWhyItDidNotCheck) {
  constexpr char kNan[] = "x = f32[4] parameter(0) z = subtract(x, x) r = divide(z, z)";
  EXPECT_EQ(Check(kNan, kNan).summary, "not checked: all results are NaN");
  EXPECT_EQ(Check("x = f32[4] parameter(0)", "x = bf16[4] parameter(0)").detail,
            "Parameter 0 is f32[4] in one module and bf16[4] in the other.");
  constexpr char kCall[] = R"(r = f32[] custom-call(), custom_call_target="gpu")";
  EXPECT_EQ(Check(kCall, kCall).summary, "not checked: unsupported");
  constexpr char kLarge[] =
      "x = f32[9000,9000] parameter(0) r = dot(x, x), lhs_contracting_dims={1}, "
      "rhs_contracting_dims={0}";
  EXPECT_EQ(Check(kLarge, kLarge).summary, "not checked: too large");
  EXPECT_EQ(
      CheckOfThree("bf16", "q = multiply(big, big) s = add(a, q) r = subtract(s, q)", "r = copy(a)")
          .summary,
      "not checked: too sensitive to rounding");
}

TEST(VerdictTest, AnEndlessLoopUsesUpTheBudget) {
  constexpr char kLoop[] = "x = f32[] parameter(0) r = while(x), condition=always, body=same";
  constexpr char kCallees[] = R"(
    always { a = f32[] parameter(0) ROOT t = pred[] constant(true) }  same { a = f32[] parameter(0) })";
  EXPECT_EQ(Check(kLoop, kLoop, {.work_budget = 1e5}, kCallees).summary, "not checked: too large");
  EXPECT_EQ(Check(kLoop, kLoop, {.eval = {.max_loop_trips = 5}}, kCallees).summary,
            "not checked: a loop does not end");
}

TEST(VerdictTest, ElidedConstantsGetStandInsOnlyInRelatedModules) {
  constexpr char kBefore[] =
      "v = f32[40] constant({...}) w = f32[40] constant({...}) r = subtract(v, w)";
  constexpr char kSwapped[] =
      "v = f32[40] constant({...}) w = f32[40] constant({...}) r = subtract(w, v)";
  EXPECT_EQ(Check(kBefore, kBefore, {.related_by_id = true}).summary,
            "same results on 3 inputs, with stand-ins");
  EXPECT_EQ(Check(kBefore, kSwapped, {.related_by_id = true}).outcome, Outcome::kDifferent);
  EXPECT_EQ(Check(kBefore, kBefore).outcome, Outcome::kNotChecked);
}

TEST(VerdictTest, RngDrawsTheSameAfterInlining) {
  constexpr char kDraw[] = R"(
    low = f32[] constant(0)  high = f32[] constant(1)  r = f32[8] rng(low, high), distribution=rng_uniform)";
  EXPECT_EQ(Check("r = f32[8] call(), to_apply=draw", kDraw, {}, absl::StrCat("draw {", kDraw, "}"))
                .outcome,
            Outcome::kSame);
}

}  // namespace
}  // namespace hloscope
