#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/eval/inspection.h"
#include "core/eval/nan_search.h"
#include "tests/eval/running.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

// `body` may use `id`, the device's number as an s32[], and `x`, which is {10 * id, 10 * id + 1}.
std::unique_ptr<HloModule> OnDevices(int64_t replicas, int64_t partitions, absl::string_view body,
                                     absl::string_view callees = "") {
  auto module = ModuleOf(absl::StrCat(R"(
      replica = u32[] replica-id()  partition = u32[] partition-id()  width = u32[] constant()",
                                      partitions, R"()
      row = multiply(replica, width)  number = add(row, partition)  id = s32[] convert(number)
      ten = s32[] constant(10)  base = multiply(id, ten)  bases = s32[2] broadcast(base), dimensions={}
      steps = s32[2] iota(), iota_dimension=0  x = add(bases, steps)
      )",
                                      body),
                         callees);
  module->mutable_header().replica_count = replicas;
  module->mutable_header().num_partitions = partitions;
  return module;
}

// The result of each device, between slashes; or the error.
std::string EachResult(int64_t replicas, int64_t partitions, absl::string_view body,
                       absl::string_view callees = "") {
  const auto module = OnDevices(replicas, partitions, body, callees);
  std::vector<std::string> results;
  for (int64_t device = 0; device < replicas * partitions; ++device) {
    const absl::StatusOr<Literal> result = Evaluate(*module, {}, {.device = device});
    if (!result.ok()) return std::string(result.status().message());
    results.push_back(Flat(*result));
  }
  return absl::StrJoin(results, " / ");
}

TEST(CollectivesTest, ListedIdsMeanWhatTheChannelAndTheGlobalFlagSay) {
  const auto sums = [](absl::string_view rest) {
    return EachResult(2, 2, absl::StrCat("r = s32[] all-reduce(id), to_apply=add_s32, ", rest));
  };
  EXPECT_EQ(sums("replica_groups={}"), "2 / 4 / 2 / 4");
  EXPECT_EQ(sums("channel_id=1, replica_groups={}"), "6 / 6 / 6 / 6");
  EXPECT_EQ(sums("channel_id=1, replica_groups={{0},{1}}"), "1 / 1 / 5 / 5");
  EXPECT_EQ(sums("channel_id=1, use_global_device_ids=true, replica_groups={{0,3},{1},{2}}"),
            "3 / 1 / 2 / 3");
  EXPECT_EQ(
      EachResult(2, 2,
                 "r = s32[] collective-permute(id), channel_id=1, source_target_pairs={{1,0}}"),
      "1 / 0 / 3 / 0");
}

TEST(CollectivesTest, EverySpellingOfGroupsGivesTheirOrder) {
  const auto group_of_one = [](int size, absl::string_view groups) {
    return Flat(Must(Evaluate(
        *OnDevices(8, 1,
                   absl::StrCat("one = s32[1] reshape(id) r = s32[", size,
                                "] all-gather(one), dimensions={0}, replica_groups=", groups)),
        {}, {.device = 1})));
  };
  EXPECT_EQ(group_of_one(2, "{{0,4},{5,1},{2,6},{3,7}}"), "5 1");
  EXPECT_EQ(group_of_one(2, "[4,2]<=[2,2,2]T(0,2,1)"), "1 3");
  EXPECT_EQ(group_of_one(4, "mesh['a'=4,'b'=2], device_ids=([2,4]T(1,0)) {'a'}"), "0 1 2 3");
  EXPECT_EQ(group_of_one(8, "mesh['a'=4,'b'=2] {'b','a'}"), "0 2 4 6 1 3 5 7");
  EXPECT_EQ(group_of_one(2, "mesh['a'=8] {'a':(2)2}"), "1 3");
}

TEST(CollectivesTest, EachGivesWhatItsDefinitionSays) {
  EXPECT_EQ(
      EachResult(
          2, 1,
          "r = s32[1] reduce-scatter(x), dimensions={0}, replica_groups={{1,0}}, to_apply=add_s32"),
      "12 / 10");
  EXPECT_EQ(EachResult(2, 1, "r = s32[2] all-to-all(x), dimensions={0}, replica_groups={}"),
            "0 10 / 1 11");
  EXPECT_EQ(EachResult(2, 1, "r = (s32[], s32[]) all-to-all(id, base), replica_groups={{0,1}}"),
            "0 | 1 / 0 | 10");
  EXPECT_EQ(EachResult(3, 1, "r = s32[2] collective-broadcast(x), replica_groups={{2,1}}"),
            "0 0 / 20 21 / 20 21");
  EXPECT_EQ(
      EachResult(4, 1, "r = s32[2] collective-permute(x), source_target_pairs={{2,0},{1,2},{3,3}}"),
      "20 21 / 0 0 / 10 11 / 30 31");
  EXPECT_EQ(EachResult(2, 1, R"(out = s32[3] constant({-1, -1, -1})  ones = s32[2] constant({1, 1})
      from = s32[2] constant({1, 0})  to = s32[2] broadcast(id), dimensions={}
      r = s32[3] ragged-all-to-all(x, out, from, ones, to, ones), replica_groups={{0,1}})"),
            "1 11 -1 / 0 10 -1");
}

TEST(CollectivesTest, AsynchronousFormsGiveTheSame) {
  EXPECT_EQ(EachResult(2, 1, R"(
      a = s32[2] all-reduce-start(x), to_apply=add_s32
      g = (s32[2], s32[4]) all-gather-start(x), dimensions={0}
      p = (s32[2], s32[2], u32[], u32[]) collective-permute-start(x), source_target_pairs={{0,1},{1,0}}
      s = ((s32[2]), s32[1]) async-start(x), calls=scatter
      ad = s32[2] all-reduce-done(a)  gd = s32[4] all-gather-done(g)
      pd = s32[2] collective-permute-done(p)  sd = s32[1] async-done(s)  r = tuple(ad, gd, pd, sd))",
                       "scatter { p = s32[2] parameter(0) r = s32[1] reduce-scatter(p), "
                       "dimensions={0}, to_apply=add_s32 }"),
            "10 12 | 0 1 10 11 | 10 11 | 10 / 10 12 | 0 1 10 11 | 0 1 | 12");
}

std::string WithPairs(absl::string_view text, absl::string_view pairs) {
  return absl::StrReplaceAll(
      text,
      {{"PAIRS",
        absl::StrCat("channel_id=1, frontend_attributes={_xla_send_recv_source_target_pairs={",
                     pairs, "}}")}});
}

TEST(CollectivesTest, ADeviceSendsOnWhatItHasReceived) {
  constexpr char kRelay[] = R"(t = token[] after-all()
      recv = (s32[], u32[], token[]) recv(t), PAIRS
      done = (s32[], token[]) recv-done(recv), channel_id=1
      got = s32[] get-tuple-element(done), index=0  more = add(got, ten)
      send = (s32[], u32[], token[]) send(SENT, t), PAIRS
      sent = token[] send-done(send), channel_id=1  ROOT r = copy(got))";
  const std::string relay = absl::StrReplaceAll(kRelay, {{"SENT", "more"}});
  EXPECT_EQ(EachResult(1, 3, WithPairs(relay, "{2,1},{1,0}")), "20 / 10 / 0");
  EXPECT_EQ(EachResult(1, 2, WithPairs(relay, "{0,1},{1,0}")),
            "%done would hang: device 0 waits there for device 1, which waits at %done");
  EXPECT_EQ(
      EachResult(1, 2, WithPairs(absl::StrReplaceAll(kRelay, {{"SENT", "id"}}), "{0,1},{1,0}")),
      "1 / 0");
  EXPECT_EQ(
      EachResult(1, 2,
                 WithPairs("t = token[] after-all() s = (s32[], u32[], token[]) send(id, t), PAIRS "
                           "d = token[] send-done(s), channel_id=1",
                           "{0,1}")),
      "%s would hang: device 1 never receives what device 0 sends there");
}

TEST(CollectivesTest, DevicesMayTakeDifferentPathsIfTheirGroupsStayTogether) {
  constexpr char kLoop[] = R"(
      more { n = s32[] parameter(0) limit = s32[] constant(25) c = pred[] compare(n, limit), direction=LT }
      twice { n = s32[] parameter(0) one = s32[] constant(1) m = add(n, one)
              sum = s32[] all-reduce(m), replica_groups={{0,1},{2,3}}, to_apply=add_s32 })";
  EXPECT_EQ(EachResult(4, 1, "r = s32[] while(id), condition=more, body=twice", kLoop),
            "38 / 38 / 34 / 34");
  EXPECT_EQ(EachResult(4, 1, "r = s32[] while(base), condition=more, body=twice", kLoop),
            "%sum would hang: device 2 waits there for device 3, which has finished");
}

TEST(CollectivesTest, RefusesGroupsThatDoNotFit) {
  EXPECT_THAT(
      EachResult(3, 1, "r = s32[] all-reduce(id), replica_groups={{0,1}}, to_apply=add_s32"),
      HasSubstr("%r: this all-reduce has no group for device 2"));
  EXPECT_THAT(EachResult(3, 1, "r = s32[4] all-gather(x), dimensions={0}"),
              HasSubstr("do not fit a group of 3 devices"));
  EXPECT_THAT(Evaluate(*OnDevices(2, 1, ""), {}, {.device = 2}), FailsWith("there is no device 2"));
}

TEST(CollectivesTest, TheMemoryLimitCountsEveryDevice) {
  const char* body = "big = s32[1000] broadcast(id), dimensions={}";
  EXPECT_TRUE(Evaluate(*OnDevices(2, 1, body), {}, {.max_live_bytes = 10'000}).ok());
  EXPECT_THAT(Evaluate(*OnDevices(4, 2, body), {}, {.max_live_bytes = 10'000}),
              FailsWith("over the limit"));
}

TEST(CollectivesTest, ValuesAreOfTheChosenDeviceAndANanIsFollowedAcrossDevices) {
  const auto module =
      OnDevices(1, 4, R"(f = f32[] convert(id)  two = f32[] constant(2)  left = subtract(two, f)
      root = sqrt(left)  r = f32[] all-reduce(root), channel_id=1, to_apply=add_f32)");
  for (const char* name : {"x", "two", "r"}) {
    const InstructionId id = module->FindInstruction(name)->id();
    EXPECT_EQ(Must(SummarizeRun(*module, {}, {}, {.device = 2})).instructions.at(id).run_count, 1);
  }
  EXPECT_EQ(Flat(Must(ValueAt(*module, {}, module->FindInstruction("x")->id(), {}, {.device = 2}))),
            "20 21");
  const NanSearch search = Must(FindFirstNan(*module, {}));
  EXPECT_TRUE(search.reaches_result);
  EXPECT_EQ(search.origin->description, "%root makes nan, on device 3");
}

}  // namespace
}  // namespace hloscope
