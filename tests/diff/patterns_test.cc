#include "core/diff/patterns.h"

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "core/diff/patterns/figures.h"
#include "core/passes/pipeline.h"
#include "tests/diff/scramble.h"
#include "tests/support/dump.h"
#include "tests/support/hlo.h"
#include "tests/support/profile.h"
#include "tests/support/random_module.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

class PatternsTest : public ::testing::Test {
 protected:
  // "2 × rule" for each pattern.
  std::vector<std::string> Between(const std::string& before, const std::string& after) {
    diff_ = DiffByStructure(ParseVerified(before), ParseVerified(after));
    found_ = FindPatterns(diff_);
    std::vector<std::string> lines;
    for (const Pattern& pattern : found_.patterns) {
      lines.push_back(absl::StrCat(pattern.places.size(), " × ", pattern.rule));
    }
    return lines;
  }

  ModuleDiff diff_;
  DiffPatterns found_;
};

TEST_F(PatternsTest, ACallIsInlinedOnlyIfSomethingTakesItsPlace) {
  const auto with = [](absl::string_view lines) {
    return absl::StrCat("f { p = f32[4] parameter(0)  ROOT t = f32[4] tanh(p) }\n",
                        "ENTRY e { x = f32[4] parameter(0)\n", lines, " }");
  };
  const std::string once = with("a = f32[4] call(x), to_apply=f  ROOT r = f32[4] add(a, a)");
  const std::string twice = with(
      "a = f32[4] call(x), to_apply=f  b = f32[4] call(x), to_apply=f  ROOT r = f32[4] add(a, b)");
  const std::string inlined =
      "ENTRY e { x = f32[4] parameter(0)  a = f32[4] tanh(x)  ROOT r = f32[4] add(a, a) }";
  EXPECT_THAT(Between(twice, once), ElementsAre("1 × call(a) → b"));
  EXPECT_THAT(Between(once, inlined), ElementsAre("1 × call to %f inlined"));
}

TEST_F(PatternsTest, GivesTheChangeInPeakMemoryAndWithTwoProfilesInTime) {
  EXPECT_THAT(Between(EntryWith("ROOT r = f32[4] add(x, y)"),
                      EntryWith("c = f32[4] copy(x)\n ROOT r = f32[4] add(c, y)")),
              testing::SizeIs(1));
  EXPECT_EQ(found_.after.amounts.memory - found_.before.amounts.memory, 16);
  EXPECT_EQ(found_.patterns[0].effect.memory, 16);

  const auto timed = [](const std::vector<TracedOp>& ops) {
    return Reports{.profile =
                       std::make_shared<Profile>(Must(ReadProfile("t", TraceJson("f", ops))))};
  };
  const Reports slower = timed({{"c", 0, 3}, {"r", 3, 2}});
  EXPECT_NEAR(FindPatterns(diff_, {timed({{"r", 0, 2}}), slower}).patterns[0].effect.seconds, 3e-6,
              1e-12);
  EXPECT_EQ(FindPatterns(diff_, {{}, slower}).after.amounts.seconds, 0);
}

TEST_F(PatternsTest, GroupsPlacesOfAnySizeAndCostsThem) {
  const std::string start = R"(ENTRY e {
    a = f32[3,2] parameter(0)  b = f32[3,5] parameter(1)  c = f32[3,7] parameter(2)
    )";
  EXPECT_THAT(Between(start + R"(
    t = f32[2,3] transpose(a), dimensions={1,0}
    p = f32[2,5] dot(t, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    u = f32[5,3] transpose(b), dimensions={1,0}
    q = f32[5,7] dot(u, c), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    r = tuple(p, q) })",
                      start + R"(
    p = f32[2,5] dot(a, b), lhs_contracting_dims={0}, rhs_contracting_dims={0}
    q = f32[5,7] dot(b, c), lhs_contracting_dims={0}, rhs_contracting_dims={0},
        metadata={source_file="/src/model.py" source_line=7}
    r = tuple(p, q) })"),
              ElementsAre("2 × dot(transpose(a), b) → dot(a, b)"));
  const Pattern& pattern = found_.patterns[0];
  EXPECT_EQ(pattern.instructions, 4);
  EXPECT_EQ(pattern.origin, "model.py:7");
  EXPECT_EQ(pattern.effect.flops, 0);
  EXPECT_EQ(pattern.effect.bytes, -2 * 4 * (6 + 15));
  EXPECT_EQ(LeadOf(diff_, found_.places[pattern.places[0]])->name(), "q");  // The costlier.
}

TEST_F(PatternsTest, NamesTheValuesOfConstantsAndAttributes) {
  const auto with = [](absl::string_view value, absl::string_view direction) {
    return EntryWith(absl::StrFormat(
        "c = f32[] constant(%s)  k = f32[4] broadcast(c)  m = f32[4] multiply(x, k)\n"
        "s = f32[4] sine(m)  r = pred[4] compare(s, y), direction=%s",
        value, direction));
  };
  EXPECT_THAT(
      Between(with("0.5", "LT"), with("0.25", "LE")),
      UnorderedElementsAre("1 × constant: value 0.5 → 0.25", "1 × compare: direction LT → LE"));
  EXPECT_THAT(Between(with("1", "LT"),
                      EntryWith("s = f32[4] sine(x)  r = pred[4] compare(s, y), direction=LT")),
              ElementsAre("1 × multiply(a, 1) → a"));
}

TEST_F(PatternsTest, AnotherTypeLayoutOrSizeIsAChangeAndIsNamed) {
  const std::string product = R"(ENTRY e {
    x = f32[8,4]{1,0} parameter(0)  w = f32[4,4]{1,0} parameter(1)
    d = f32[8,4]{1,0} dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    r = f32[8,4] tanh(d) })";
  EXPECT_THAT(Between(product, R"(ENTRY e {
    a = f32[8,4] parameter(0)  b = f32[4,4] parameter(1)
    c = bf16[8,4] convert(a)  e = bf16[4,4] convert(b)
    f = bf16[8,4] dot(c, e), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    g = f32[8,4] convert(f)  h = f32[8,4] tanh(g) })"),
              ElementsAre("1 × dot f32 → bf16"));
  EXPECT_EQ(diff_.counts.removed, 0);
  EXPECT_THAT(Between(product, absl::StrReplaceAll(product, {{"{1,0} dot", "{0,1} dot"}})),
              ElementsAre("1 × dot: layout {1,0} → {0,1}"));
  EXPECT_THAT(Between(product, absl::StrReplaceAll(product, {{"[8,", "[16,"}})),
              ElementsAre("1 × size 8 → 16"));
  EXPECT_EQ(diff_.counts.changed, 3);
}

std::string LoopOf(int trips, bool keeps_sine) {
  const std::string state =
      keeps_sine ? "(s32[], f32[4], f32[4], f32[4])" : "(s32[], f32[4], f32[4])";
  return absl::StrReplaceAll(R"(
    cond { p = STATE parameter(0)  i = s32[] get-tuple-element(p), index=0
           n = s32[] constant(TRIPS)  c = pred[] compare(i, n), direction=LT }
    body { p = STATE parameter(0)  i = s32[] get-tuple-element(p), index=0
           w = f32[4] get-tuple-element(p), index=W  v = f32[4] get-tuple-element(p), index=V
           s = f32[4] INNER
           one = s32[] constant(1)  j = s32[] add(i, one)
           m = f32[4] multiply(v, s)  u = f32[4] subtract(m, w)
           t = STATE tuple(j, KEPT w, u) }
    ENTRY e { x = f32[4] parameter(0)  y = f32[4] parameter(1)  z = s32[] constant(0)
              OUTER init = STATE tuple(z, KEPT x, y)
              l = STATE while(init), condition=cond, body=body
              g = f32[4] get-tuple-element(l), index=V  r = f32[4] abs(g) })",
                             {{"STATE", state},
                              {"TRIPS", absl::StrCat(trips)},
                              {"=W", keeps_sine ? "=2" : "=1"},
                              {"=V", keeps_sine ? "=3" : "=2"},
                              {"INNER", keeps_sine ? "get-tuple-element(p), index=1" : "sine(w)"},
                              {"OUTER", keeps_sine ? "s = f32[4] sine(x)" : ""},
                              {"KEPT", keeps_sine ? "s," : ""}});
}

TEST_F(PatternsTest, FoldsRenumberedSlotsIntoTheNewOne) {
  EXPECT_THAT(Between(LoopOf(10, false), LoopOf(10, true)),
              ElementsAre("1 × 1 slot added to a loop", "1 × sine(a) → new input"));
  EXPECT_EQ(found_.patterns[0].effect.loop_state, 16);
  EXPECT_EQ(found_.patterns[1].effect.flops, -40);
  EXPECT_EQ(DescribeTotals(found_).at(3).values, "36 B → 52 B");
}

TEST_F(PatternsTest, ALoopsBoundBearsTheCostOfItsTrips) {
  EXPECT_THAT(Between(LoopOf(10, false), LoopOf(20, false)),
              ElementsAre("1 × constant: value 10 → 20"));
  EXPECT_EQ(found_.patterns[0].effect.flops, 10 * (3 * 4 + 2));
}

TEST_F(PatternsTest, AChangeInsideAFusionBearsWhatTheFusionCostsMore) {
  const auto fusion_of = [](absl::string_view last) {
    return absl::StrCat(
        "f { a = f32[4] parameter(0)  b = f32[4] sine(a) ", last,
        "} ENTRY e { x = f32[4] parameter(0)  r = f32[4] fusion(x), kind=kLoop, calls=f }");
  };
  EXPECT_THAT(Between(fusion_of(""), fusion_of("c = f32[4] abs(b)")),
              ElementsAre("1 × a → abs(a)"));
  EXPECT_EQ(found_.patterns[0].effect.flops, 4);
}

TEST_F(PatternsTest, JoinsTheHalvesOfARewriteAroundAnInstruction) {
  EXPECT_THAT(Between(EntryWith("n = f32[4] negate(x)  v = f32[4] reverse(n), dimensions={0}\n"
                                "s = f32[4] exponential(y)  r = f32[4] subtract(v, s)"),
                      EntryWith("v = f32[4] reverse(x), dimensions={0}  n = f32[4] negate(v)\n"
                                "s = f32[4] exponential(y)  r = f32[4] subtract(n, s)")),
              ElementsAre("1 × reverse(negate(a)) → negate(reverse(a))"));
}

// Pairs of ops, one after another, with a constant that differs in each.
std::string ManyRewrites(int count, bool rewritten) {
  std::string lines = "v0 = f32[4] add(x, y)\n";
  for (int i = 1; i <= count; ++i) {
    absl::StrAppendFormat(&lines, "s%d = f32[4] sine(v%d)\n", i, i - 1);
    if (!rewritten) {
      absl::StrAppendFormat(&lines,
                            "c%1$d = f32[] constant(%1$d)  k%1$d = f32[4] broadcast(c%1$d)\n"
                            "m%1$d = f32[4] minimum(s%1$d, k%1$d)\n",
                            i);
    }
    absl::StrAppendFormat(&lines, "v%1$d = f32[4] tanh(%2$s%1$d)%3$s\n", i, rewritten ? "s" : "m",
                          i == 1 && !rewritten ? ", sharding={replicated}" : "");
  }
  return EntryWith(lines);
}

TEST_F(PatternsTest, LoosensRulesOnlyWhenThereAreTooManyAndPutsLossesFirst) {
  EXPECT_THAT(Between(ManyRewrites(3, false), ManyRewrites(3, true)),
              ElementsAre(::testing::HasSubstr("lost its sharding"), "1 × minimum(a, 2) → a",
                          "1 × minimum(a, 3) → a"));
  EXPECT_THAT(
      Between(ManyRewrites(41, false), ManyRewrites(41, true)),
      ElementsAre(::testing::HasSubstr("lost its sharding"), "40 × minimum(a, constant) → a"));
}

// As a pass leaves it: what it kept has its name, and the broadcast of 1 / y only looks like that
// of y.
TEST_F(PatternsTest, KeptNamesTellANewInstructionFromAnOldLookalike) {
  std::string start = "v0 = f32[4] add(x, y)\n";
  for (int i = 1; i <= 50; ++i) absl::StrAppendFormat(&start, "v%d = f32[4] sine(v%d)\n", i, i - 1);
  start += "a = f32[4,2] broadcast(v50), dimensions={0}\n";
  EXPECT_THAT(
      Between(EntryWith(start + "b = f32[4,2] broadcast(y), dimensions={0}\n"
                                "d = f32[4,2] divide(a, b)  r = f32[4,2] abs(d)"),
              EntryWith(start + "one = f32[4] constant({1,1,1,1})  i = f32[4] divide(one, y)\n"
                                "c = f32[4,2] broadcast(i), dimensions={0}\n"
                                "m = f32[4,2] multiply(a, c)  r = f32[4,2] abs(m)")),
      ElementsAre("1 × divide(a, broadcast(b)) → multiply(a, broadcast(divide(constant, b)))"));
}

void ExpectEverythingOnce(const ModuleDiff& diff) {
  const DiffPatterns found = FindPatterns(diff);
  std::vector<int> patterns_of_place(found.places.size());
  int64_t instructions = 0;
  Amounts effect;
  for (const Pattern& pattern : found.patterns) {
    EXPECT_FALSE(pattern.rule.empty());
    EXPECT_FALSE(pattern.places.empty());
    for (const int32_t place : pattern.places) ++patterns_of_place[place];
    for (const int32_t place : pattern.knock_ons) ++patterns_of_place[place];
    instructions += pattern.instructions;
    effect += pattern.effect;
  }
  EXPECT_THAT(patterns_of_place, ::testing::Each(1));
  EXPECT_EQ(instructions, std::ssize(diff.instructions) - diff.counts.unchanged);
  EXPECT_EQ(effect.loop_state, found.after.amounts.loop_state - found.before.amounts.loop_state);
}

TEST(PatternsPropertyTest, FurtherAmountsCanFollowLater) {
  double memory = 0;
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const ModuleDiff diff = DiffByStructure(RandomModule(seed), RandomModule(seed + 1));
    const DiffPatterns at_once = FindPatterns(diff);
    const DiffPatterns first = FindPatterns(diff, {}, Further::kNone);
    EXPECT_EQ(first.after.amounts.memory, 0);
    const DiffPatterns later = WithAllAmounts(diff, {}, first);
    EXPECT_EQ(later.after.amounts.memory, at_once.after.amounts.memory);
    ASSERT_EQ(later.patterns.size(), at_once.patterns.size());
    for (size_t i = 0; i < later.patterns.size(); ++i) {
      EXPECT_EQ(later.patterns[i].places, at_once.patterns[i].places);
      EXPECT_EQ(later.patterns[i].effect.flops, at_once.patterns[i].effect.flops);
      EXPECT_EQ(later.patterns[i].effect.memory, at_once.patterns[i].effect.memory);
      memory += std::abs(later.patterns[i].effect.memory);
    }
  }
  EXPECT_GT(memory, 0);
}

TEST(PatternsPropertyTest, EveryChangeIsInOnePattern) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const std::shared_ptr<const HloModule> module = RandomModule(seed);
    ExpectEverythingOnce(DiffByStructure(module, RandomModule(seed + 1)));
    ExpectEverythingOnce(DiffByStructure(module, Scramble(*module, seed, 5).module));
    for (const Pass& pass : PassRegistry::Builtin().passes()) {
      SCOPED_TRACE(absl::StrCat(pass.name, " on seed ", seed));
      PipelineResult result = Must(RunPipeline(*module, {pass.name}, {.verify = false}));
      if (result.log.rewrites.empty()) continue;
      const std::shared_ptr<const HloModule> after = std::move(result.module);
      ExpectEverythingOnce(DiffById(module, after, &result.log));
      ExpectEverythingOnce(DiffByStructure(module, after));
    }
  }
}

}  // namespace
}  // namespace hloscope
