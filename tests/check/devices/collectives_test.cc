#include <string>

#include <absl/strings/str_cat.h>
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

}  // namespace
}  // namespace hloscope
