#include "core/check/by_places.h"

#include <string>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "core/check/check.h"
#include "core/check/reproducer.h"
#include "core/eval/evaluator.h"
#include "core/io/text/printer.h"
#include "core/passes/pipeline.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

using enum Verdict::Outcome;
using ::testing::HasSubstr;

// Each array of N by N takes 40 GB, and a kernel that we do not have reads the result %r.
std::string Large(absl::string_view body, absl::string_view callees = "") {
  return absl::StrReplaceAll(absl::StrCat(R"(HloModule m
    sum { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
    )",
                                          callees, R"(
    ENTRY main {
      x = f32[#,#] parameter(0)
      y = f32[#,#] parameter(1)
      k = s32[] parameter(2)
      zero = f32[] constant(0)
      )",
                                          body, R"(
      ROOT out = f32[] custom-call(r), custom_call_target="kernel"
    })"),
                             {{"#", "100000"}});
}

ModuleDiff DiffOf(const std::string& before, const std::string& after) {
  return DiffByStructure(ParseVerified(before), ParseVerified(after));
}

Verdict Check(absl::string_view before, absl::string_view after) {
  return CheckDiff(DiffOf(Large(before), Large(after)));
}

Verdict CheckEdit(const std::string& text, absl::string_view from, absl::string_view to) {
  const std::string edited = absl::StrReplaceAll(text, {{from, to}});
  EXPECT_NE(edited, text);
  return CheckDiff(DiffOf(text, edited));
}

MATCHER_P(Is, outcome, "") { return arg.outcome == outcome; }
MATCHER(Agrees, "") { return arg.agrees(); }

}  // namespace

void PrintTo(const Verdict& verdict, std::ostream* out) {
  *out << verdict.summary << ". " << verdict.detail;
}

namespace {

TEST(ByPlacesTest, ChecksEveryPlaceOfAModuleThatCannotBeRun) {
  const Verdict verdict =
      Check(R"(t = f32[#,#] transpose(x), dimensions={1,0}
      d = f32[#,#] dot(t, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      e = f32[#,#] tanh(d)
      n = f32[#,#] negate(e)
      r = f32[#,#] subtract(y, n))",
            R"(d = f32[#,#] dot(x, y), lhs_contracting_dims={0}, rhs_contracting_dims={0}
      e = f32[#,#] tanh(d)
      r = f32[#,#] add(y, e))");
  EXPECT_EQ(verdict.summary, "same results at 2 places");
}

TEST(ByPlacesTest, PullsElementsThroughEachOfTwoLibraryCalls) {
  const std::string plain = Large(R"(
      zeros = f32[#,#] broadcast(zero), dimensions={}
      d = f32[#,#] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}, metadata={op_name="a"}
      m = f32[#,#] maximum(d, zeros)
      e = f32[#,#] dot(m, y), lhs_contracting_dims={1}, rhs_contracting_dims={1}, metadata={op_name="b"}
      r = f32[#,#] add(e, e))");
  const std::string library = Large(R"(
      c = (f32[#,#], s8[4194304]) custom-call(x, y), custom_call_target="__cublas$lt$matmul",
        backend_config={"gemm_backend_config":{"alpha_real":1,"beta":0,"epilogue":"RELU",
          "dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["0"]}}},
        metadata={op_name="a"}
      g = f32[#,#] get-tuple-element(c), index=0
      r = f32[#,#] custom-call(g, y), custom_call_target="__cublas$gemm",
        backend_config={"gemm_backend_config":{"alpha_real":2,"beta":0,
          "dot_dimension_numbers":{"lhs_contracting_dimensions":["1"],"rhs_contracting_dimensions":["1"]}}},
        metadata={op_name="b"})");
  EXPECT_THAT(CheckDiff(DiffOf(plain, library)), Agrees());
  for (const auto& [right, wrong] : {std::pair("RELU", "DEFAULT"), {"_real\":2", "_real\":3"}}) {
    EXPECT_THAT(CheckDiff(DiffOf(plain, absl::StrReplaceAll(library, {{right, wrong}}))),
                Is(kDifferent))
        << wrong;
  }
}

TEST(ByPlacesTest, AccusesNothingThatALowLimitKeepsItFromWidening) {
  const auto module = [](absl::string_view opcode) {
    return absl::StrCat(R"(ENTRY main {
      x = f32[4000] parameter(0)
      e = f32[4000] exponential(x)
      s = f32[1] slice(e), slice={[0:1]}
      ROOT r = f32[1] )",
                        opcode, "(s) }");
  };
  const ModuleDiff diff = DiffOf(module("abs"), module("copy"));
  EXPECT_THAT(CheckByPlaces(diff), Agrees());
  for (int64_t limit = 8; limit < 1000; limit *= 2) {
    EXPECT_NE(CheckByPlaces(diff, {.eval = {.max_live_bytes = limit}}).outcome, kDifferent)
        << limit;
  }
}

TEST(ByPlacesTest, FindsSubtleFaults) {
  struct Fault {
    const char* body;
    const char* right;
    const char* wrong;
  };
  for (const auto& [body, right, wrong] : {
           Fault{"r = f32[#,99998] slice(x), slice={[0:#],[1:99999]}", "[1:99999]", "[2:100000]"},
           {"c = f32[#,10,100,100] reshape(x)\nr = f32[#,100,10,100] transpose(c), "
            "dimensions={0,2,1,3}",
            "{0,2,1,3}", "{0,3,1,2}"},
           {"r = f32[#,100001] pad(x, zero), padding=0_0x1_0", "x1_0", "x0_1"},
           {"v = f32[] constant(-1)\nr = f32[#,100001] pad(x, v), padding=0_0x0_1", "(-1)", "(-2)"},
           {"s = f32[1,#] slice(y), slice={[7:8],[0:#]}\nr = f32[200001,#] concatenate(x, s, y), "
            "dimensions={0}",
            "[7:8]", "[8:9]"},
           {"u = f32[1,1] slice(y), slice={[0:1],[0:1]}\none = s32[] constant(1)\nj = s32[] add(k, "
            "one)\n"
            "r = f32[#,#] dynamic-update-slice(x, u, k, j)",
            "k, j)", "j, k)"},
           {"r = f32[#] reduce(x, zero), dimensions={0}, to_apply=sum", "{0}", "{1}"},
           {"r = f32[#,#] reduce-window(x, zero), window={size=1x3 pad=0_0x1_1}, to_apply=sum",
            "x1_1", "x2_0"},
           {"r = f32[#,#] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
            "dims={0}", "dims={1}"},
           {"r = pred[#,#] compare(x, y), direction=LT", "=LT", "=LE"},
           {"c = f32[#,#]{0,1} copy(x)\nr = f32[10000000000] bitcast(c)", "{0,1}", "{1,0}"},
           {"r = f32[#,#] subtract(x, y)", "(x, y)", "(x, x)"},
           {"a = bf16[#,#] convert(x)\nr = bf16[#,#] tanh(a)", "tanh", "sine"},
       }) {
    EXPECT_THAT(CheckEdit(Large(body), right, wrong), Is(kDifferent)) << body;
  }
}

TEST(ByPlacesTest, JudgesEachPartOfAnOpThatGivesATuple) {
  const std::string text =
      Large(R"(both = (f32[#], f32[#]) reduce(x, y, zero, zero), dimensions={1}, to_apply=sums
      r = f32[#] get-tuple-element(both), index=1)",
            R"(sums {
      a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] parameter(2) d = f32[] parameter(3)
      e = f32[] add(a, c) f = f32[] add(b, d) ROOT t = (f32[], f32[]) tuple(e, f) })");
  EXPECT_THAT(CheckEdit(text, "add(b, d)", "maximum(b, d)"), Is(kDifferent));
  EXPECT_THAT(CheckEdit(text, "add(a, c)", "maximum(a, c)"), Agrees());
}

TEST(ByPlacesTest, NamesThePlaceAndATrueIndex) {
  const Verdict verdict = CheckEdit(Large(R"(e = f32[#,#] exponential(x)
      bad = f32[#,#] add(e, y)
      t = f32[#,#] tanh(bad)
      r = f32[#,#] multiply(t, y))"),
                                    "add(e", "subtract(e");
  EXPECT_EQ(verdict.summary, "different results at %bad");
  EXPECT_EQ(verdict.witness->element.size(), 2);
  EXPECT_THAT(verdict.detail, HasSubstr("sampled elements"));
}

TEST(ByPlacesTest, WidensAPlaceByItsRealOperands) {
  EXPECT_THAT(
      Check("e = f32[#,#] exponential(x)\nr = f32[#,#] abs(e)", "r = f32[#,#] exponential(x)"),
      Agrees());
  EXPECT_THAT(Check("e = f32[#,#] sine(x)\nr = f32[#,#] abs(e)", "r = f32[#,#] sine(x)"),
              Is(kDifferent));
}

TEST(ByPlacesTest, FollowsADifferenceUntilItIsMadeUpFor) {
  std::string chain;
  for (int i = 1; i <= 12; ++i) absl::StrAppend(&chain, "v", i, " = f32[#,#] sine(v", i - 1, ")\n");
  const std::string first =
      "v0 = f32[#,#] transpose(x), dimensions={1,0}\n" + chain + "r = f32[#,#] copy(v12)";
  const std::string last =
      "v0 = f32[#,#] copy(x)\n" + chain + "r = f32[#,#] transpose(v12), dimensions={1,0}";
  EXPECT_THAT(Check(first, last), Agrees());
  EXPECT_THAT(Check(first, "v0 = f32[#,#] copy(x)\n" + chain + "r = f32[#,#] copy(v12)"),
              Is(kDifferent));
  EXPECT_THAT(Check("a = f32[#,#] negate(x)\nr = f32[#,#] cosine(a)", "r = f32[#,#] cosine(x)"),
              Agrees());
}

TEST(ByPlacesTest, NeitherAccusesNorClearsWhatItCannotFollow) {
  const Verdict verdict = Check(R"(t = f32[#,#] transpose(x), dimensions={1,0}
      s = f32[] reduce(t, zero), dimensions={0,1}, to_apply=sum
      e = f32[] sine(s)
      n = f32[] negate(e)
      r = f32[] negate(n))",
                                R"(s = f32[] reduce(x, zero), dimensions={0,1}, to_apply=sum
      r = f32[] sine(s))");
  EXPECT_EQ(verdict.summary, "partly checked: 1 of 2 places");
  ASSERT_EQ(verdict.places->unchecked.size(), 1);
  EXPECT_EQ(verdict.places->unchecked[0].name, "s");
}

TEST(ByPlacesTest, FollowsOneWrongElementOfATableIntoALargeArray) {
  std::string table = "7";
  for (int i = 8; i < 2007; ++i) absl::StrAppend(&table, ", ", i);
  const std::string text = Large(absl::StrCat("c = f32[2000] constant({", table, R"(})
      b = f32[#,2000,50] broadcast(c), dimensions={1}
      w = f32[#,#] reshape(b)
      r = f32[#,#] add(x, w))"));
  EXPECT_THAT(CheckEdit(text, " 1234,", " 1235,"), Is(kDifferent));
}

TEST(ByPlacesTest, ClearsASumInBlocksOnlyIfTheyHoldEachElementOnce) {
  const auto in_blocks = [](absl::string_view shape, absl::string_view window) {
    return Check(
        "r = f32[] reduce(x, zero), dimensions={0,1}, to_apply=sum",
        absl::StrCat("w = ", shape, " reduce-window(x, zero), to_apply=sum, window={", window,
                     "}\nr = f32[] reduce(w, zero), dimensions={0,1}, to_apply=sum"));
  };
  EXPECT_THAT(in_blocks("f32[3125,1563]", "size=32x64 stride=32x64 pad=0_0x16_16"), Agrees());
  EXPECT_THAT(in_blocks("f32[3125,1562]", "size=32x64 stride=32x64"), Is(kNotChecked));
  EXPECT_THAT(in_blocks("f32[3125,3125]", "size=32x31 stride=32x32"), Is(kNotChecked));
}

TEST(ByPlacesTest, ListsAPlaceWithAKernelAsUnchecked) {
  const Verdict verdict =
      Check("r = f32[#,#] sine(x)", R"(r = f32[#,#] custom-call(x), custom_call_target="sine")");
  EXPECT_THAT(verdict, Is(kNotChecked));
  ASSERT_TRUE(verdict.places);
  EXPECT_THAT(verdict.places->unchecked.at(0).reason, HasSubstr("a call of sine"));
}

TEST(ByPlacesTest, JudgesRounding) {
  const auto by = [](absl::string_view constant, absl::string_view op) {
    return absl::StrCat("c = f32[] constant(", constant,
                        ")\nb = f32[#,#] broadcast(c), dimensions={}\n", "r = f32[#,#] ", op,
                        "(x, b)");
  };
  EXPECT_THAT(Check(by("3", "divide"), by("0.333333343", "multiply")), Is(kSameWithinRounding));
  EXPECT_THAT(Check(by("3", "divide"), by("0.3333", "multiply")), Is(kDifferent));
  EXPECT_THAT(Check("r = f32[#,#] sine(x)",
                    "h = bf16[#,#] convert(x)\ns = bf16[#,#] sine(h)\nr = f32[#,#] convert(s)"),
              Is(kLessPrecise));
}

std::string LargeLoop() {
  return Large(R"(start = s32[] constant(0)
      first = (s32[], f32[#,#], f32[#,#]) tuple(start, x, y)
      loop = (s32[], f32[#,#], f32[#,#]) while(first), condition=condition, body=body
      r = f32[#,#] get-tuple-element(loop), index=1)",
               R"(condition {
      s = (s32[], f32[#,#], f32[#,#]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      n = s32[] constant(8)
      ROOT more = pred[] compare(i, n), direction=LT
    }
    body {
      s = (s32[], f32[#,#], f32[#,#]) parameter(0)
      i = s32[] get-tuple-element(s), index=0
      h = f32[#,#] get-tuple-element(s), index=1
      w = f32[#,#] get-tuple-element(s), index=2
      one = s32[] constant(1)
      next = s32[] add(i, one)
      size = s32[] abs(i)
      f = f32[] convert(size)
      b = f32[#,#] broadcast(f), dimensions={}
      m = f32[#,#] multiply(w, b)
      grown = f32[#,#] add(h, m)
      ROOT t = (s32[], f32[#,#], f32[#,#]) tuple(next, grown, w)
    })");
}

TEST(ByPlacesTest, ChecksALoopForATripWithItsCounterInRange) {
  EXPECT_THAT(CheckEdit(LargeLoop(), "abs(i)", "copy(i)"), Agrees());
  EXPECT_THAT(CheckEdit(LargeLoop(), "abs(i)", "minimum(i, one)"), Is(kDifferent));
  EXPECT_THAT(CheckEdit(LargeLoop(), "add(h, m)", "subtract(h, m)"), Is(kDifferent));
  EXPECT_THAT(CheckEdit(LargeLoop(), "tuple(start, x, y)", "tuple(start, y, y)"), Is(kDifferent));
}

TEST(ByPlacesTest, DoesNotJudgeLargeLoopsThatMakeOtherTrips) {
  EXPECT_THAT(CheckEdit(LargeLoop(), "constant(8)", "constant(4)"), Is(kNotChecked));
  EXPECT_THAT(CheckEdit(LargeLoop(), "compare(i, n), direction=LT", "constant(true)"),
              Is(kNotChecked));
}

TEST(ByPlacesTest, AccusesNoneOfOurPasses) {
  int64_t checked = 0;
  int64_t total = 0;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const std::shared_ptr<const HloModule> module = RandomModule(seed);
    const std::shared_ptr<const HloModule> after =
        Must(RunPipeline(*module, {"algsimp", "constant_folding", "while_loop_unroller", "dce"}))
            .module;
    const Verdict verdict = CheckByPlaces(DiffByStructure(module, after));
    EXPECT_NE(verdict.outcome, kDifferent) << seed << ": " << verdict.detail << "\n"
                                           << PrintModule(*module) << PrintModule(*after);
    checked += verdict.places->checked;
    total += verdict.places->total;
  }
  EXPECT_GT(checked, 0.95 * total);
}

// Neither a false green nor a false accusation, against a whole run.
TEST(ByPlacesTest, AgreesWithWholeRunsOnRandomFaults) {
  int found = 0;
  for (uint32_t seed = 0; seed < 70; ++seed) {
    const std::shared_ptr<const HloModule> module = RandomModule(seed);
    const std::shared_ptr<HloModule> after = module->Clone();
    Instructions choices;
    for (const HloComputation* computation : after->computations()) {
      std::ranges::copy_if(computation->instructions(), std::back_inserter(choices), [](Op op) {
        return IsElementwise(op->opcode()) && op->operand_count() == 2 &&
               op->operand(0)->shape() == op->operand(1)->shape();
      });
    }
    if (choices.empty()) continue;
    const Op chosen = choices[seed % choices.size()];
    after->Mutable(chosen).SetOperand(0, chosen->operand(1));
    const Verdict whole = CheckSameResults(*module, *after);
    const Verdict by_places = CheckByPlaces(DiffByStructure(module, after));
    EXPECT_FALSE(whole.outcome == kDifferent && by_places.is_clean())
        << seed << ": " << whole.detail << "\n"
        << by_places.summary << ": " << by_places.detail << "\n"
        << chosen->name() << " of " << PrintModule(*module);
    EXPECT_FALSE(whole.agrees() && by_places.outcome == kDifferent)
        << seed << ": " << by_places.detail;
    found += by_places.outcome == kDifferent;
  }
  EXPECT_GT(found, 15);
}

TEST(ReproducerTest, HasSmallInputsAndResultsForALargePlace) {
  const std::string text =
      Large("e = f32[#,#] exponential(x)\nr = f32[#,100001] pad(e, zero), padding=0_0x1_0");
  const ModuleDiff diff = DiffOf(text, absl::StrReplaceAll(text, {{"x1_0", "x0_1"}}));
  const Reproducer made =
      Must(Reproducer::Of({{diff.before}, {diff.after}}, *CheckDiff(diff).witness, "Title."));
  ASSERT_EQ(made.inputs.size(), 1);
  EXPECT_LT(made.inputs[0].shape().ByteSize(), 300'000);
  EXPECT_LE(ParseVerified(made.modules[1])->entry()->root()->shape().element_count(), 64);
  EXPECT_THAT(made.modules[1], HasSubstr("padding=0_0x0_1"));
  EXPECT_THAT(made.modules[1], testing::Not(HasSubstr("exponential")));
  EXPECT_THAT(made.report, HasSubstr("run after.hlo --input input_0.npy"));
}

TEST(ReproducerTest, CutsThePlaceOutOfModulesThatRanWhole) {
  const std::string text = R"(HloModule m
    ENTRY main { x = f32[4] parameter(0) s = f32[4] sine(x) a = f32[4] add(s, s) ROOT t = f32[4] tanh(a) })";
  const ModuleDiff diff = DiffOf(text, absl::StrReplaceAll(text, {{"add", "multiply"}}));
  const Reproducer made =
      Must(Reproducer::Of({{diff.before}, {diff.after}}, *CheckDiff(diff).witness, "Title."));
  EXPECT_EQ(ParseVerified(made.modules[0])->instruction_count(), 2);
  EXPECT_NE(Must(Evaluate(*ParseVerified(made.modules[0]), made.inputs)),
            Must(Evaluate(*ParseVerified(made.modules[1]), made.inputs)));
}

}  // namespace
}  // namespace hloscope
