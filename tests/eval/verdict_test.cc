#include "core/eval/verdict.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "core/eval/array_view.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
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
  EXPECT_EQ(verdict.summary, "same results on 32 inputs");
}

TEST(VerdictTest, ReassociationIsWithinRoundingInEveryType) {
  for (const char* type : {"f64", "f32", "f16", "bf16"}) {
    const Verdict verdict =
        CheckOfThree(type, "s = add(a, b) r = add(s, c)", "s = add(b, c) r = add(a, s)");
    EXPECT_EQ(verdict.outcome, Outcome::kSameWithinRounding) << verdict.detail;
    EXPECT_THAT(verdict.detail, HasSubstr("the largest error"));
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

TEST(VerdictTest, AFaultSmallerThanTheRoundingOfBf16IsFound) {
  constexpr char kBuried[] = "q = multiply(big, big) s = add(t, q) r = subtract(s, q)";
  EXPECT_EQ(CheckOfThree("bf16", absl::StrCat("t = tanh(a) ", kBuried),
                         absl::StrCat("t = sine(a) ", kBuried))
                .outcome,
            Outcome::kDifferent);
  EXPECT_EQ(CheckOfThree("bf16", absl::StrCat("t = tanh(a) ", kBuried), "r = tanh(a)").outcome,
            Outcome::kSameWithinRounding);
}

TEST(VerdictTest, DroppingToANarrowerTypeIsLessPreciseAndLoosensNothing) {
  constexpr char kNarrow[] = "n = bf16[5000] convert(a) w = f32[5000] convert(n) ";
  const Verdict verdict =
      CheckOfThree("f32", "r = add(a, b)", absl::StrCat(kNarrow, "r = add(w, b)"));
  EXPECT_EQ(verdict.outcome, Outcome::kLessPrecise) << verdict.detail;
  EXPECT_FALSE(verdict.is_clean());
  EXPECT_EQ(CheckOfThree("f32", "r = add(a, b)",
                         absl::StrCat(kNarrow, "s = multiply(w, near_one) r = add(s, b)"), "1.001")
                .outcome,
            Outcome::kDifferent);
}

TEST(VerdictTest, AConstantThatAPassComputedCarriesItsOwnRounding) {
  const auto with = [](const char* type, const char* op, const char* value) {
    return absl::StrFormat(
        "x = %1$s[99] parameter(0) k = %1$s[] constant(%3$s) b = %1$s[99] broadcast(k), "
        "dimensions={} "
        "r = %2$s(x, b)",
        type, op, value);
  };
  EXPECT_TRUE(Check(with("f32", "divide", "3"), with("f32", "multiply", "0.333333343")).agrees());
  EXPECT_TRUE(Check(with("bf16", "divide", "3"), with("bf16", "multiply", "0.334")).agrees());
  EXPECT_EQ(Check(with("f32", "divide", "3"), with("f32", "multiply", "0.334")).outcome,
            Outcome::kDifferent);
}

TEST(VerdictTest, AConstantThatWasOnlyReplacedGetsNoAllowance) {
  const auto scaled = [](const char* by) {
    return absl::StrCat("x = bf16[] parameter(0) k = bf16[] constant(", by, ") r = multiply(x, k)");
  };
  EXPECT_EQ(Check(scaled("0.875"), scaled("0.879")).outcome, Outcome::kDifferent);
}

TEST(VerdictTest, ATieThatCancellationMakesIsNoMatterOfRounding) {
  const auto positive = [](const char* direction) {
    return absl::StrCat(R"(x = f32[32,24] parameter(0) w = f32[24,8] parameter(1)
      d = dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      z = f32[] constant(0) b = f32[32,8] broadcast(z), dimensions={}
      r = compare(d, b), direction=)",
                        direction);
  };
  EXPECT_EQ(Check(positive("GT"), positive("GE")).outcome, Outcome::kDifferent);
}

TEST(VerdictTest, EachStyleOfInputShowsAFaultThatOrdinaryValuesHide) {
  const struct {
    const char* before;
    const char* after;
  } cases[] = {
      {"x = f32[16] parameter(0) z = f32[] constant(0) k = f32[] constant(6) r = clamp(z, x, k)",
       "x = f32[16] parameter(0) z = f32[] constant(0) k = f32[] constant(7) r = clamp(z, x, k)"},
      {"x = f32[64] parameter(0) k = f32[] constant(-inf) r = reduce(x, k), dimensions={0}, "
       "to_apply=max_f32",
       "x = f32[64] parameter(0) k = f32[] constant(0) r = reduce(x, k), dimensions={0}, "
       "to_apply=max_f32"},
      {"x = f32[16] parameter(0) y = f32[16] parameter(1) r = compare(x, y), direction=LT",
       "x = f32[16] parameter(0) y = f32[16] parameter(1) r = compare(x, y), direction=LE"},
      {"x = s32[16] parameter(0) r = copy(x)",
       "x = s32[16] parameter(0) n = s16[16] convert(x) r = s32[16] convert(n)"},
      {"x = f32[9] parameter(0) i = s32[] parameter(1) r = f32[1] dynamic-slice(x, i), "
       "dynamic_slice_sizes={1}",
       "x = f32[9] parameter(0) i = s32[] parameter(1) z = f32[] constant(0) p = pad(x, z), "
       "padding=0_1 "
       "r = f32[1] dynamic-slice(p, i), dynamic_slice_sizes={1}"},
  };
  for (const auto& [before, after] : cases) {
    const Verdict::Witness witness = Check(before, after).witness.value_or(Verdict::Witness());
    ASSERT_FALSE(witness.arguments.empty()) << after;
    EXPECT_THAT(witness.input, Not(HasSubstr("ordinary"))) << after;
    EXPECT_NE(Must(Evaluate(*ModuleOf(before), witness.arguments)),
              Must(Evaluate(*ModuleOf(after), witness.arguments)));
  }
}

TEST(VerdictTest, ADifferenceOnNonFiniteValuesIsAFaultOnlyWhereIeeeWasPromised) {
  constexpr char kBefore[] = "x = f32[64] parameter(0) r = subtract(x, x)";
  constexpr char kAfter[] =
      "x = f32[64] parameter(0) z = f32[] constant(0) r = f32[64] broadcast(z), dimensions={}";
  const Verdict remarked = Check(kBefore, kAfter);
  EXPECT_TRUE(remarked.agrees());
  EXPECT_TRUE(remarked.non_finite_difference.has_value());
  EXPECT_EQ(Check(kBefore, kAfter, {.promises_ieee = true}).outcome, Outcome::kDifferent);
}

TEST(VerdictTest, AVisibleMoveOnTheGivenInputIsTheAnswerEvenIfItIsRounding) {
  constexpr char kBefore[] =
      "x = f32[] parameter(0) k = f32[] constant(1e8) s = add(x, k) r = subtract(s, k)";
  constexpr char kAfter[] = "x = f32[] parameter(0) r = copy(x)";
  EXPECT_TRUE(Check(kBefore, kAfter).agrees());
  CheckOptions options;
  options.inputs.given = {{.arguments = {Literal::Scalar(ElementType::kF32, 0.5)}}};
  EXPECT_EQ(Check(kBefore, kAfter, options).summary, "different results in output 0, by rounding");
}

TEST(VerdictTest, TheTiesOfAnUnstableSortAreOpenAndThoseOfAStableOneAreNot) {
  constexpr char kLess[] = R"(less { a = f32[] parameter(0) b = f32[] parameter(1)
    c = s32[] parameter(2) d = s32[] parameter(3) ROOT r = compare(a, b), direction=LT })";
  const auto sort = [](const char* first, const char* is_stable) {
    return absl::StrCat("x = f32[32] parameter(0) i = s32[32] iota(), iota_dimension=0 ", first,
                        " r = sort(k, v), dimensions={0}, to_apply=less, is_stable=", is_stable);
  };
  const std::string reversed =
      sort("k = reverse(x), dimensions={0} v = reverse(i), dimensions={0}", "true");
  EXPECT_TRUE(Check(sort("k = copy(x) v = copy(i)", "false"), reversed, {}, kLess).agrees());
  EXPECT_EQ(Check(sort("k = copy(x) v = copy(i)", "true"), reversed, {}, kLess).outcome,
            Outcome::kDifferent);
}

TEST(VerdictTest, AnOpenOutputThatIsEqualOnceByChanceIsNotCovered) {
  constexpr char kStart[] = R"(x = f32[] parameter(0) z = f32[] constant(0) one = f32[] constant(1)
    shut = compare(x, z), direction=EQ )";
  EXPECT_FALSE(
      Check(absl::StrCat(kStart,
                         "u = f32[] rng(z, one), distribution=rng_uniform r = select(shut, z, u)"),
            absl::StrCat(kStart, "r = select(shut, z, one)"))
          .agrees());
}

TEST(VerdictTest, WeightsHaveBothSignsEvenUnderALogarithm) {
  const auto module = ModuleOf(R"(x = f32[8,64] parameter(0) w = f32[64,8] parameter(1)
    d = dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} r = log(d))");
  EXPECT_LT(StatisticsOf(InputMaker(*module).Arguments(0)[1]).min, 0);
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
  EXPECT_EQ(CheckSameResults(*before, *after, {.related_by_id = true}).detail,
            "With ordinary values (seed 0), output 0 differs in 1 of 2 elements: at [1] it is "
            "9007199254740992 before and 9007199254740993 after. The first instruction that "
            "differs is %x.");
  EXPECT_EQ(CheckSameResults(*before, *after).first_difference, after->entry()->root()->id());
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
  EXPECT_EQ(Check(kBody, kBody).summary, "partly checked: 1 of 2 outputs");
}

TEST(VerdictTest, SaysWhyItDidNotCheck) {
  constexpr char kNan[] = "x = f32[4] parameter(0) z = subtract(x, x) r = divide(z, z)";
  EXPECT_EQ(Check(kNan, kNan).summary, "not checked: results are only NaN");
  EXPECT_EQ(Check("x = f32[4] parameter(0)", "x = bf16[4] parameter(0)").detail,
            "Parameter 0 is f32[4] in one module and bf16[4] in the other.");
  constexpr char kCall[] = R"(r = f32[] custom-call(), custom_call_target="gpu")";
  EXPECT_EQ(Check(kCall, kCall).summary, "not checked: unsupported");
  constexpr char kLarge[] =
      "x = f32[9000,9000] parameter(0) r = dot(x, x), lhs_contracting_dims={1}, "
      "rhs_contracting_dims={0}";
  EXPECT_EQ(Check(kLarge, kLarge).summary, "not checked: too large");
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
            "same results on 1 input, with stand-ins");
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
