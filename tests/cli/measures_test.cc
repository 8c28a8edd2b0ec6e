#include <string>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/cli/cli.h"
#include "tests/support/copying_loop.h"
#include "tests/support/dump.h"
#include "tests/support/profile.h"

namespace hloscope {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

TEST(StatsCommandTest, RanksAlikeInstructionsTogetherByAnyMetric) {
  const ScratchFolder folder;
  const std::string path = folder.Write("m.hlo", LoopModule(true));
  EXPECT_THAT(RunCli({"stats", path, "--top=1"}).out, ContainsRegex("%left +dot +2 .* net.py:9"));
  EXPECT_THAT(RunCli({"stats", path, "--by=bytes", "--top=1"}).out, ContainsRegex("%spare +copy "));
  const nlohmann::json ranking = RunCli({"stats", path, "--by=memory", "--json"}).Json()["ranking"];
  EXPECT_EQ(ranking["total"], 4096);
  EXPECT_EQ(ranking["from"], "our estimate");
  const CliResult untimed = RunCli({"stats", path, "--by=time"});
  EXPECT_EQ(untimed.exit_code, 2);
  EXPECT_THAT(untimed.err, HasSubstr("needs a profile"));
}

TEST(StatsCommandTest, RanksCollectivesByWhatTheySend) {
  const ScratchFolder folder;
  const std::string path = folder.Write("m.hlo", R"(HloModule m, replica_count=4
    ENTRY main {
      x = f32[256] parameter(0)
      ROOT all = f32[1024] all-gather(x), replica_groups={{0,1,2,3}}, dimensions={0}
    })");
  EXPECT_THAT(RunCli({"stats", path, "--by=sent"}).out,
              ContainsRegex("%all +all-gather +1 +100% +3 KiB"));
}

TEST(StatsCommandTest, GivesMeasuredTimesAndSaysWhatFoundNoInstruction) {
  const ScratchFolder folder;
  const std::string path = folder.Write("m.hlo", LoopModule(false));
  // The loop's body runs on another thread.
  const std::string trace = folder.Write("t.trace.json", TraceJson("f", {{"loop", 0, 10},
                                                                         {"flip", 1, 8, 1, 2},
                                                                         {"left", 10, 4},
                                                                         {"left", 20, 4, 2},
                                                                         {"gone", 30, 26, 2}}));
  const CliResult result = RunCli({"stats", path, "--profile", trace, "--json"});
  EXPECT_THAT(result.err,
              HasSubstr("50% of its time found no instruction, so it may be of another"));
  const nlohmann::json rows = result.Json()["profile"];
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[2]["instruction"], "loop");
  EXPECT_NEAR(rows[2]["seconds"], 10e-6, 1e-12);
  EXPECT_NEAR(rows[2]["own_seconds_per_run"], 1e-6, 1e-12);
  const nlohmann::json left = rows[rows[0]["instruction"] == "left" ? 0 : 1];
  EXPECT_NEAR(left["flops_per_second"], 2 * 16 * 16 * 16 / 4e-6, 1);
}

TEST(MemoryCommandTest, GivesThePeakAndThePassThatAddedACopy) {
  const ScratchFolder folder;
  WriteDump(folder, LoopModule(false), {{"copy-insertion", LoopModule(true)}});
  EXPECT_THAT(
      RunCli({"memory", folder.Path()}).out,
      AllOf(HasSubstr("Peak: 4 KiB at step"), ContainsRegex("%left +2 +temporary +2 KiB"),
            HasSubstr("%spare copies 1 KiB in a loop, 8 times: 8 KiB in all. It was added by "
                      "copy-insertion.")));
  const nlohmann::json answer =
      RunCli({"memory", folder.Path(), "--at=start", "--group=line", "--curve", "--json"}).Json();
  EXPECT_EQ(answer["peak_bytes"], 4096);
  EXPECT_TRUE(answer["allocated_bytes"].is_null());
  EXPECT_EQ(answer["spaces"][0]["step"], 2);
  EXPECT_EQ(answer["spaces"][0]["temporary_bytes"], 1024);
  EXPECT_EQ(answer["spaces"][0]["curve"][2]["bytes"], 2052);
  EXPECT_EQ(RunCli({"memory", folder.Path(), "--at=nowhere"}).exit_code, 2);
}

TEST(TimelineCommandTest, TellsWhichPassRaisedAMetric) {
  const ScratchFolder folder;
  WriteDump(folder, LoopModule(false), {{"idle", LoopModule(false)}, {"copier", LoopModule(true)}});
  EXPECT_THAT(
      RunCli({"timeline", folder.Path(), "--by=bytes"}).out,
      AllOf(ContainsRegex("copier +[0-9]+ +43 KiB +\\+59%"), HasSubstr("rose most by copier")));
  const nlohmann::json stages =
      RunCli({"timeline", folder.Path(), "--by=bytes", "--json"}).Json()["stages"];
  EXPECT_EQ(stages[2]["bytes"].get<double>() - stages[1]["bytes"].get<double>(), 8 * 2048);
  EXPECT_EQ(RunCli({"timeline", folder.Path(), "--by=time"}).exit_code, 2);
}

}  // namespace
}  // namespace hloscope
