// call-inliner, flatten-call-graph and simplify-conditional.

#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "tests/passes/expect.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

constexpr char kTwice[] = R"(
  twice { a = f32[4] parameter(0)
          ROOT sum = f32[4] add(a, a) }
)";

std::string CallOfTwice(absl::string_view attributes) {
  return absl::StrCat(kTwice, R"(ENTRY main {
    x = f32[4] parameter(0)
    first = f32[4] negate(x)
    ROOT c = f32[4] call(x), to_apply=twice)",
                      attributes, "\n}");
}

// Each level calls the one below twice.
std::string Doubling(int levels) {
  std::string text = "f0 { p = f32[] parameter(0)\n ROOT r = f32[] negate(p) }\n";
  for (int i = 1; i <= levels; ++i) {
    absl::SubstituteAndAppend(&text, R"($0 f$1 { p = f32[] parameter(0)
      q = f32[] call(p), to_apply=f$2
      ROOT r = f32[] call(q), to_apply=f$2 }
    )",
                              i == levels ? "ENTRY" : "", i, i - 1);
  }
  return text;
}

TEST(CallInlinerTest, InlinesNestedAndSharedCalls) {
  ExpectRewrite("call-inliner", Doubling(2), R"(ENTRY main {
    p = f32[] parameter(0)
    a = negate(p)
    b = negate(a)
    c = negate(b)
    ROOT d = negate(c)
  })");
}

TEST(CallInlinerTest, KeepsTheCalleesSideEffectsAndTheirOrder) {
  constexpr char kEffects[] = R"(
    x = f32[] parameter(0)
    a = () custom-call(x), custom_call_target="a", custom_call_has_side_effect=true
    b = () custom-call(x), custom_call_target="b", custom_call_has_side_effect=true, control-predecessors={a}
    ROOT r = f32[] negate(x) })";
  ExpectRewrite("call-inliner", absl::StrCat("f {", kEffects, R"(
    ENTRY main { y = f32[] parameter(0)
                 ROOT c = f32[] call(y), to_apply=f })"),
                absl::StrCat("ENTRY main {", kEffects));
}

TEST(CallInlinerTest, DeclinesCallsThatMarkABoundary) {
  ExpectDecline("call-inliner", CallOfTwice(R"(, frontend_attributes={inlineable="false"})"),
                "inlineable");
  ExpectDecline("call-inliner", CallOfTwice(R"(, frontend_attributes={_xla_compute_type="host"})"),
                "_xla_compute_type");
  ExpectDecline("call-inliner", CallOfTwice(R"(, backend_config={"a":1})"), "backend config");
  ExpectDecline("call-inliner", CallOfTwice(", control-predecessors={first}"), "control edges");
}

TEST(CallGraphTest, GivesEachCopyOfAFusionItsOwnBody) {
  for (const char* pass : {"call-inliner", "flatten-call-graph"}) {
    const PipelineResult result = RunChecked(pass, absl::StrCat(kTwice, R"(
      f { b = f32[4] parameter(0)
          ROOT fused = f32[4] fusion(b), kind=kLoop, calls=twice }
      ENTRY main {
        x = f32[4] parameter(0)
        y = f32[4] call(x), to_apply=f
        ROOT z = f32[4] call(y), to_apply=f
      })"));
    int bodies = 0;
    for (const HloComputation* each : result.module->computations()) bodies += each->IsFusionBody();
    EXPECT_EQ(bodies, 2) << pass;
  }
}

TEST(CallGraphTest, DeclinesExponentialGrowth) {
  const std::unique_ptr<HloModule> module = ParseVerified(Doubling(100));
  for (const char* pass : {"call-inliner", "flatten-call-graph"}) {
    const PipelineResult result = Must(RunPipeline(*module, {pass}));
    EXPECT_TRUE(result.log.rewrites.empty());
    ASSERT_FALSE(result.log.declines.empty());
    EXPECT_THAT(result.log.declines[0].why, HasSubstr("limit of 500,000 instructions"));
  }
}

TEST(FlattenCallGraphTest, MakesATree) {
  const PipelineResult result = RunChecked("flatten-call-graph", Doubling(3));
  EXPECT_EQ(result.module->computations().size(), 15);
  for (const HloComputation* each : result.module->computations())
    EXPECT_LE(each->callers().size(), 1);
}

TEST(FlattenCallGraphTest, LeavesReducersShared) {
  ExpectUnchanged("flatten-call-graph", R"(
    add { a = f32[] parameter(0)
          b = f32[] parameter(1)
          ROOT c = f32[] add(a, b) }
    ENTRY main {
      x = f32[2,2] parameter(0)
      zero = f32[] constant(0)
      rows = f32[2] reduce(x, zero), dimensions={1}, to_apply=add
      ROOT all = f32[] reduce(rows, zero), dimensions={0}, to_apply=add
    })");
}

TEST(SimplifyConditionalTest, TakesTheLastBranchForAnIndexOutOfRange) {
  ExpectRewrite("simplify-conditional", absl::StrCat(kTwice, R"(
    same { ROOT b = f32[4] parameter(0) }
    ENTRY main {
      x = f32[4] parameter(0)
      index = s32[] constant(-1)
      ROOT c = f32[4] conditional(index, x, x), branch_computations={same, twice}
    })"),
                R"(ENTRY main {
      x = f32[4] parameter(0)
      ROOT sum = f32[4] add(x, x)
    })");
}

TEST(SimplifyConditionalTest, TrimsACopyOfABranchThatIsShared) {
  constexpr char kSwap[] = R"(
    swap { t = (f32[], s32[]) parameter(0)
           a = f32[] get-tuple-element(t), index=0
           b = s32[] get-tuple-element(t), index=1
           ROOT r = tuple(b, a) })";
  constexpr char kStart[] = R"(ENTRY main {
      p = pred[] parameter(0)
      x = f32[] parameter(1)
      n = s32[] parameter(2)
      both = tuple(x, n)
      other = call(both), to_apply=swap)";
  ExpectRewrite("simplify-conditional", absl::StrCat(kSwap, kStart, R"(
      c = conditional(p, both, both), true_computation=swap, false_computation=swap
      y = f32[] get-tuple-element(c), index=1
      ROOT out = tuple(other, y)
    })"),
                absl::StrCat(kSwap, R"(
    yes { t = (f32[]) parameter(0)
          a = f32[] get-tuple-element(t), index=0
          ROOT r = tuple(a) }
    no  { t = (f32[]) parameter(0)
          a = f32[] get-tuple-element(t), index=0
          ROOT r = tuple(a) })",
                             kStart, R"(
      for_yes = tuple(x)
      for_no = tuple(x)
      c = conditional(p, for_yes, for_no), true_computation=yes, false_computation=no
      y = f32[] get-tuple-element(c), index=0
      ROOT out = tuple(other, y)
    })"));
}

}  // namespace
}  // namespace hloscope
