#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "core/check/check.h"
#include "core/check/compute_the_same.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

// Far too large to run.
std::shared_ptr<const HloModule> OnFour(absl::string_view body) {
  return ParseVerified(absl::StrCat(R"(HloModule m, num_partitions=4
      add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
      ENTRY main_spmd { x = f32[4000000000] parameter(0) y = f32[8] parameter(1) )",
                                    body, "}"));
}

Verdict VerdictOn(absl::string_view before, absl::string_view after) {
  return CheckChange({.before = {OnFour(before)}, .after = {OnFour(after)}});
}

TEST(CollectivesByMeaningTest, CombiningStartingEarlyAndRespellingChangeNothing) {
  constexpr char kApart[] = R"(
      s = f32[4000000000] all-reduce(x), channel_id=1, replica_groups={{2,0},{1,3}}, use_global_device_ids=true, to_apply=add
      t = f32[8] all-reduce(y), channel_id=2, replica_groups={{1,3},{0,2}}, use_global_device_ids=true, to_apply=add
      ROOT r = tuple(s, t))";
  const auto combined = [](absl::string_view axis) {
    return absl::StrCat(
        R"(s = (f32[4000000000], f32[8]) all-reduce-start(x, y), channel_id=7, to_apply=add,
        use_global_device_ids=true, replica_groups=mesh['a'=2,'b'=2] {')",
        axis, "'} ROOT r = (f32[4000000000], f32[8]) all-reduce-done(s)");
  };
  EXPECT_EQ(VerdictOn(kApart, combined("a")).outcome, Verdict::Outcome::kSame);
  EXPECT_FALSE(VerdictOn(kApart, combined("b")).agrees());
}

TEST(CollectivesByMeaningTest, TheOrderOfAGatherCountsAndSoDoesASumOverAllDevices) {
  const auto gather = [](absl::string_view groups) {
    return absl::StrCat(
        "ROOT r = f32[32] all-gather(y), dimensions={0}, channel_id=1, "
        "use_global_device_ids=true, replica_groups=",
        groups);
  };
  EXPECT_TRUE(VerdictOn(gather("{{0,1,2,3}}"), gather("[1,4]<=[4]")).agrees());
  EXPECT_FALSE(VerdictOn(gather("{{0,1,2,3}}"), gather("{{0,1,3,2}}")).agrees());
  EXPECT_FALSE(VerdictOn("ROOT r = f32[8] all-reduce(y), channel_id=1, to_apply=add",
                         "ROOT r = f32[8] copy(y)")
                   .agrees());
}

TEST(CollectivesByMeaningTest, PairsAndTilesThatAreOnlyAnnotatedCount) {
  const auto send = [](absl::string_view pair) {
    return OnFour(absl::StrCat(
        "t = token[] after-all() s = (f32[8], u32[], token[]) send(y, t), channel_id=1, "
        "frontend_attributes={_xla_send_recv_source_target_pairs={{",
        pair, "}}} ROOT d = token[] send-done(s), channel_id=1"));
  };
  EXPECT_TRUE(ComputeTheSame(*send("0,1"), *send("0,1")));
  EXPECT_FALSE(ComputeTheSame(*send("0,1"), *send("0,2")));
  const auto cut = [](absl::string_view order) {
    return OnFour(absl::StrCat(
        "c = f32[8] copy(y), sharding={devices=[4]", order,
        "} ROOT r = f32[2] custom-call(c), custom_call_target=\"SPMDFullToShardShape\""));
  };
  EXPECT_TRUE(ComputeTheSame(*cut("0,1,2,3"), *cut("<=[4]")));
  EXPECT_FALSE(ComputeTheSame(*cut("0,1,2,3"), *cut("0,1,3,2")));
}

struct CollectiveRewrite {
  std::string before;
  std::string after;
  std::vector<std::pair<std::string, std::string>> faults;  // Edits of `after`.
};

// On arrays of 40 GB. A kernel that we do not have reads the result %r.
std::shared_ptr<const HloModule> OnDevices(int count, absl::string_view body) {
  const std::string text = absl::StrCat("HloModule m, num_partitions=", count, R"(
      add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
      max { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] maximum(a, b) }
      half { a = bf16[] parameter(0) b = bf16[] parameter(1) ROOT c = bf16[] add(a, b) }
      ENTRY main_spmd {
        x = WHOLE parameter(0)
        y = WHOLE parameter(1)
        same = WHOLE parameter(2), sharding={replicated}
        zero = u32[] constant(0)
        id = u32[] partition-id()
        )",
                                        body, R"(
        ROOT out = f32[] custom-call(r), custom_call_target="kernel"
      })");
  return ParseVerified(absl::StrReplaceAll(
      text, {{"WHOLE", "f32[102400,100000]"},
             {"PART", "f32[25600,100000]"},
             {"FOURFOLD", "f32[409600,100000]"},
             {"AMONG", "channel_id=1, use_global_device_ids=true, replica_groups"}}));
}

void ExpectJudged(const CollectiveRewrite& rewrite, int devices = 4) {
  const auto verdict_on = [&](const std::string& after) {
    return CheckChange(
        {.before = {OnDevices(devices, rewrite.before)}, .after = {OnDevices(devices, after)}});
  };
  const Verdict sound = verdict_on(rewrite.after);
  EXPECT_TRUE(sound.agrees()) << rewrite.after << "\n" << sound.summary << ". " << sound.detail;
  for (const auto& [right, wrong] : rewrite.faults) {
    const Verdict verdict = verdict_on(absl::StrReplaceAll(rewrite.after, {{right, wrong}}));
    EXPECT_EQ(verdict.outcome, Verdict::Outcome::kDifferent) << wrong << "\n" << verdict.detail;
  }
}

TEST(CollectivesByPlacesTest, AnAllReduceThatIsSlicedByDeviceIsAReduceScatter) {
  ExpectJudged({R"(s = WHOLE all-reduce(x), AMONG={{0,1,2,3}}, to_apply=add
      rows = u32[] constant(25600)
      at = u32[] multiply(id, rows)
      p = PART dynamic-slice(s, at, zero), dynamic_slice_sizes={25600,100000}
      r = (PART, u32[]) tuple(p, at))",
                R"(p = PART reduce-scatter(x), AMONG={{0,1,2,3}}, dimensions={0}, to_apply=add
      rows = u32[] constant(25600)
      at = u32[] multiply(id, rows)
      r = (PART, u32[]) tuple(p, at))",
                {{"{0,1,2,3}", "{0,1,3,2}"}, {"=add", "=max"}}});
}

TEST(CollectivesByPlacesTest, AnAllGatherIsTheSumOfPaddedParts) {
  ExpectJudged({"r = FOURFOLD all-gather(x), AMONG={{0,1,2,3}}, dimensions={0}",
                R"(nil = f32[] constant(0)
      nils = FOURFOLD broadcast(nil), dimensions={}
      rows = u32[] constant(102400)
      at = u32[] multiply(id, rows)
      padded = FOURFOLD dynamic-update-slice(nils, x, at, zero)
      r = FOURFOLD all-reduce(padded), AMONG={{0,1,2,3}}, to_apply=add)",
                {{"(102400)", "(102399)"}, {"=add", "=max"}, {"{0,1,2,3}", "{0,1},{2,3}"}}});
}

TEST(CollectivesByPlacesTest, TheTwoFormsOfAllToAllAgree) {
  ExpectJudged(
      {"r = WHOLE all-to-all(x), channel_id=1, replica_groups={{0,1},{3,2}}, dimensions={1}",
       R"(a = f32[102400,50000] slice(x), slice={[0:102400],[0:50000]}
      b = f32[102400,50000] slice(x), slice={[0:102400],[50000:100000]}
      t = (f32[102400,50000], f32[102400,50000]) all-to-all(a, b), channel_id=1, replica_groups={{0,1},{3,2}}
      c = f32[102400,50000] get-tuple-element(t), index=0
      d = f32[102400,50000] get-tuple-element(t), index=1
      r = WHOLE concatenate(c, d), dimensions={1})",
       {{"(a, b)", "(b, a)"}, {"{3,2}", "{2,3}"}}});
}

TEST(CollectivesByPlacesTest, APermuteIsASendWithItsRecvOrTwoPermutes) {
  ExpectJudged({"r = WHOLE collective-permute(x), channel_id=1, source_target_pairs={{0,1},{1,2}}",
                R"(t = token[] after-all()
      in = (WHOLE, u32[], token[]) recv(t), channel_id=1, frontend_attributes={_xla_send_recv_source_target_pairs={{0,1},{1,2}}}
      sent = (WHOLE, u32[], token[]) send(x, t), channel_id=1, frontend_attributes={_xla_send_recv_source_target_pairs={{0,1},{1,2}}}
      got = (WHOLE, token[]) recv-done(in), channel_id=1
      gone = token[] send-done(sent), channel_id=1
      r = WHOLE get-tuple-element(got), index=0)",
                {{"{1,2}", "{1,3}"}, {"send(x", "send(y"}}});
  ExpectJudged(
      {"r = WHOLE collective-permute(x), channel_id=1, source_target_pairs={{0,1},{1,2},{2,0}}",
       R"(on = WHOLE collective-permute(x), channel_id=1, source_target_pairs={{0,1},{1,2}}
      back = WHOLE collective-permute(x), channel_id=2, source_target_pairs={{2,0}}
      first = pred[] compare(id, zero), direction=EQ
      firsts = pred[102400,100000] broadcast(first), dimensions={}
      r = WHOLE select(firsts, back, on))",
       {{"=EQ", "=NE"}, {"{{2,0}}", "{{3,0}}"}}});
}

TEST(CollectivesByPlacesTest, SumsMayBeReassociatedPromotedAndDoneInSteps) {
  ExpectJudged({R"(a = WHOLE all-reduce(x), AMONG={{0,1},{2,3}}, to_apply=add
      b = WHOLE all-reduce(y), AMONG={{0,1},{2,3}}, to_apply=add
      r = WHOLE add(a, b))",
                "s = WHOLE add(x, y) r = WHOLE all-reduce(s), AMONG={{0,1},{2,3}}, to_apply=add",
                {{"{0,1},{2,3}", "{0,2},{1,3}"}, {"add(x, y)", "add(x, x)"}}});
  ExpectJudged({R"(h = bf16[102400,100000] convert(x)
      r = bf16[102400,100000] all-reduce(h), AMONG={{0,1,2,3}}, to_apply=half)",
                R"(h = bf16[102400,100000] convert(x)
      w = WHOLE convert(h)
      a = WHOLE all-reduce(w), AMONG={{0,1},{2,3}}, to_apply=add
      b = WHOLE all-reduce(a), AMONG={{0,2},{1,3}}, to_apply=add
      r = bf16[102400,100000] convert(b))",
                {{"{0,2},{1,3}", "{0,1},{2,3}"}}});
}

TEST(CollectivesByPlacesTest, ARewriteMayRelyOnWhatIsReplicatedAndOnNothingElse) {
  const auto scaled = [](absl::string_view by) {
    const std::string head =
        absl::StrCat(R"(g = WHOLE all-reduce(y), AMONG={{0,1},{2,3}}, to_apply=add
        k = WHOLE add(same, )",
                     by, ")\n");
    return CollectiveRewrite{head + R"(p = WHOLE multiply(x, k)
        r = WHOLE all-reduce(p), AMONG={{0,1},{2,3}}, to_apply=add)",
                             head + R"(s = WHOLE all-reduce(x), AMONG={{0,1},{2,3}}, to_apply=add
        r = WHOLE multiply(s, k))"};
  };
  ExpectJudged(scaled("g"));
  EXPECT_EQ(CheckChange({.before = {OnDevices(4, scaled("y").before)},
                         .after = {OnDevices(4, scaled("y").after)}})
                .outcome,
            Verdict::Outcome::kDifferent);
  ExpectJudged({"r = WHOLE all-reduce(same), AMONG={{0,1,2,3}}, to_apply=add",
                R"(n = f32[] constant(4) ns = WHOLE broadcast(n), dimensions={}
      r = WHOLE multiply(same, ns))",
                {{"(4)", "(2)"}}});
}

TEST(CollectivesByPlacesTest, DevicesThatTheHeaderLeavesOutAreTakenFromTheGroups) {
  ExpectJudged({"g = FOURFOLD all-gather(x), AMONG=[2,4]<=[8], dimensions={0} r = FOURFOLD sine(g)",
                "s = WHOLE sine(x) r = FOURFOLD all-gather(s), AMONG=[2,4]<=[8], dimensions={0}",
                {{"<=[8]", "<=[4,2]T(1,0)"}}},
               /*devices=*/1);
}

TEST(CollectivesByPlacesTest, OneWrongDeviceAmongManyIsFoundAndNamed) {
  std::string pairs;
  for (int i = 1; i < 160; ++i) absl::StrAppend(&pairs, ",{", i - 1, ",", i, "}");
  const std::string permute = ", channel_id=1, source_target_pairs={{159,0}" + pairs + "}\n";
  const std::string before = "p = WHOLE collective-permute(x)" + permute + "r = WHOLE tanh(p)";
  const std::string after = "t = WHOLE tanh(x) r = WHOLE collective-permute(t)" + permute;
  ExpectJudged({before, after}, 160);
  const Verdict verdict =
      CheckChange({.before = {OnDevices(160, before)},
                   .after = {OnDevices(160, absl::StrReplaceAll(after, {{",{136,137}", ""}}))}});
  ASSERT_TRUE(verdict.witness) << verdict.detail;
  EXPECT_EQ(verdict.witness->element[0], 137);
  EXPECT_THAT(verdict.detail, testing::HasSubstr("The first index of the output is the device."));
}

TEST(CollectivesByPlacesTest, ASlotIsReplicatedOnlyIfEveryTripKeepsItSo) {
  const auto loop = [](absl::string_view step, absl::string_view sum) {
    return ParseVerified(absl::StrReplaceAll(
        R"(HloModule m, num_partitions=2
      add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
      more { s = (BIG, BIG, BIG) parameter(0) ROOT go = pred[] constant(true) }
      body {
        s = (BIG, BIG, BIG) parameter(0)
        w = BIG get-tuple-element(s), index=0
        own = BIG get-tuple-element(s), index=1
        next = BIG STEP
        sum = BIG SUM
        ROOT t = tuple(next, own, sum)
      }
      ENTRY main_spmd {
        w = BIG parameter(0), sharding={replicated}
        own = BIG parameter(1)
        first = tuple(w, own, own)
        ROOT l = (BIG, BIG, BIG) while(first), condition=more, body=body
      })",
        {{"BIG", "f32[4000000000]"}, {"STEP", step}, {"SUM", sum}}));
  };
  const auto is_accepted = [&](absl::string_view step) {
    return CheckChange({.before = {loop(step, "all-reduce(w), channel_id=1, to_apply=add")},
                        .after = {loop(step, "add(w, w)")}})
        .agrees();
  };
  EXPECT_TRUE(is_accepted("sine(w)"));
  EXPECT_FALSE(is_accepted("add(w, own)"));
}

}  // namespace
}  // namespace hloscope
