#include "core/check/compute_the_same.h"

#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "core/passes/pipeline.h"
#include "tests/support/dump.h"
#include "tests/support/hlo.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

bool Same(const std::string& before, const std::string& after) {
  return ComputeTheSame(*ParseVerified(before), *ParseVerified(after));
}

// Whether the module is still the same after the edit.
bool Survives(const std::string& text, absl::string_view from, absl::string_view to) {
  EXPECT_TRUE(Same(text, text));
  const std::string edited = absl::StrReplaceAll(text, {{from, to}});
  EXPECT_NE(edited, text);
  return Same(text, edited);
}

constexpr char kCountingLoop[] = R"(HloModule m
  condition {
    s = (s32[], f32[4], f32[4]) parameter(0)
    i = s32[] get-tuple-element(s), index=0
    n = s32[] constant(8)
    ROOT more = pred[] compare(i, n), direction=LT
  }
  body {
    s = (s32[], f32[4], f32[4]) parameter(0)
    i = s32[] get-tuple-element(s), index=0
    sum = f32[4] get-tuple-element(s), index=1
    w = f32[4] get-tuple-element(s), index=2
    one = s32[] constant(1)
    next = s32[] add(i, one)
    grown = f32[4] multiply(sum, w)
    ROOT t = (s32[], f32[4], f32[4]) tuple(next, grown, w)
  }
  ENTRY main {
    x = f32[4] parameter(0)
    y = f32[4] parameter(1)
    zero = s32[] constant(0)
    first = (s32[], f32[4], f32[4]) tuple(zero, x, y)
    loop = (s32[], f32[4], f32[4]) while(first), condition=condition, body=body
    ROOT last = f32[4] get-tuple-element(loop), index=1
  })";

TEST(ComputeTheSameTest, ProvesPassesThatOnlyRearrange) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const auto module = RandomModule(seed);
    for (const std::string pass : {"dce", "cse", "call-inliner", "fusion", "defuser",
                                   "flatten-call-graph", "tuple-simplifier"}) {
      const auto result = Must(RunPipeline(*module, {pass}));
      EXPECT_TRUE(ComputeTheSame(*module, *result.module)) << pass << " on seed " << seed;
    }
  }
}

TEST(ComputeTheSameTest, MindsTheOrderOfOperandsUnlessTheyCommute) {
  EXPECT_TRUE(Survives(EntryWith("ROOT r = f32[4] add(x, y)"), "(x, y)", "(y, x)"));
  EXPECT_FALSE(Survives(EntryWith("ROOT r = f32[4] subtract(x, y)"), "(x, y)", "(y, x)"));
}

TEST(ComputeTheSameTest, LooksAtEveryPartOfALoop) {
  EXPECT_TRUE(Survives(kCountingLoop, "multiply(sum, w)", "multiply(w, sum)"));
  EXPECT_FALSE(Survives(kCountingLoop, "multiply(sum, w)", "add(sum, w)"));
  EXPECT_FALSE(Survives(kCountingLoop, "constant(8)", "constant(9)"));
  EXPECT_FALSE(Survives(kCountingLoop, "constant(1)", "constant(2)"));
  EXPECT_FALSE(Survives(kCountingLoop, "constant(0)", "constant(1)"));
  EXPECT_FALSE(Survives(kCountingLoop, "tuple(zero, x, y)", "tuple(zero, y, x)"));
  EXPECT_FALSE(Survives(kCountingLoop, "tuple(next, grown, w)", "tuple(next, grown, sum)"));
}

TEST(ComputeTheSameTest, MindsLayoutsOnlyWhereTheyHaveMeaning) {
  const auto with = [](const std::string& root) {
    return EntryWith("m = f32[2,2] reshape(x)\nc = f32[2,2]{1,0} copy(m)\nROOT r = f32[4] " + root);
  };
  EXPECT_TRUE(Survives(with("reshape(c)"), "{1,0}", "{0,1}"));
  EXPECT_FALSE(Survives(with("bitcast(c)"), "{1,0}", "{0,1}"));
  const std::string kernel = with(R"(custom-call(c), custom_call_target="k", backend_config="a")");
  EXPECT_FALSE(Survives(kernel, "{1,0}", "{0,1}"));
  EXPECT_FALSE(Survives(kernel, "\"a\"", "\"b\""));
}

TEST(ComputeTheSameTest, CountsSideEffects) {
  const std::string draws = EntryWith(R"(a = f32[] constant(0)
    b = f32[] constant(1)
    one = f32[4] rng(a, b), distribution=rng_uniform
    two = f32[4] rng(a, b), distribution=rng_uniform
    ROOT r = f32[4] subtract(one, two))");
  EXPECT_FALSE(Survives(draws, "(one, two)", "(one, one)"));
  const std::string print =
      R"(p = () custom-call(x), custom_call_target="print", custom_call_has_side_effect=true)";
  const std::string printing = EntryWith(print + "\nROOT r = f32[4] negate(x)");
  EXPECT_FALSE(Survives(printing, print, ""));
  EXPECT_FALSE(Survives(printing, "custom-call(x)", "custom-call(y)"));
}

TEST(ComputeTheSameTest, KnowsNothingOfElidedConstants) {
  const auto before = ParseVerified(EntryWith("ROOT c = f32[4] constant({...})"));
  const auto after = before->Clone();
  EXPECT_FALSE(ComputeTheSame(*before, *after));
  EXPECT_TRUE(ComputeTheSame(*before, *after, [&](Op each) { return before->Find(each->id()); }));
}

TEST(ComputeTheSameTest, MindsTheNumberOfDevices) {
  EXPECT_FALSE(Survives(EntryWith("ROOT r = u32[] replica-id()"), "HloModule f",
                        "HloModule f, replica_count=2"));
}

}  // namespace
}  // namespace hloscope
