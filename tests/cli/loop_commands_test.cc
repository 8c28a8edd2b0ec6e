#include <filesystem>
#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "tests/cli/cli.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kNested[] = "resources/examples/nested_loops.hlo";

CliResult WhileShape(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"while-shape", kNested, "--while=%outer", "--index=1"});
  return RunCli(std::move(flags));
}

TEST(WhileShapeCommandTest, WritesTheChangedModule) {
  const ScratchFolder folder;
  const CliResult result =
      WhileShape({"--shape=bf16[8]", "--transformer=infer", "-o", folder.Path("out.hlo")});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, HasSubstr("inner_body: negate %flip  f32[4] -> bf16[8]"));
  EXPECT_EQ(ParseVerified(folder.Read("out.hlo"))->FindInstruction("x")->shape(),
            ShapeOf("bf16[8]"));
}

TEST(WhileShapeCommandTest, ADashWritesTheModuleAloneToStandardOutput) {
  const CliResult result = WhileShape({"--shape=bf16[4]", "--adapt", "-o", "-"});
  EXPECT_EQ(ParseVerified(result.out)->FindInstruction("x")->shape(), ShapeOf("bf16[4]"));
  EXPECT_THAT(result.err, HasSubstr("The change goes through"));
}

TEST(WhileShapeCommandTest, ABlockerIsANoAndWritesNothing) {
  const ScratchFolder folder;
  const CliResult result = WhileShape({"--shape=bf16[4]", "-o", folder.Path("out.hlo")});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, AllOf(HasSubstr("Blocked by %flip"), HasSubstr("With --adapt")));
  EXPECT_FALSE(std::filesystem::exists(folder.Path("out.hlo")));
  EXPECT_EQ(WhileShape({"--shape=bf16[4]", "--adapt"}).exit_code, 0);
}

TEST(WhileShapeCommandTest, JsonHasTheStepsAndTheBlockers) {
  const nlohmann::json answer = WhileShape({"--shape=bf16[8]", "--json"}).Json();
  EXPECT_EQ(answer["blocked"], true);
  EXPECT_EQ(answer["adaptable"], false);
  ASSERT_EQ(answer["blockers"].size(), 1);
  const nlohmann::json& blocker = answer["blockers"][0];
  EXPECT_EQ(blocker, answer["steps"][9]);
  EXPECT_EQ(blocker["instruction"], "flip");
  EXPECT_EQ(blocker["via"], "w");
  EXPECT_EQ(blocker["callers"].dump(), R"(["outer","inner"])");
}

TEST(WhileShapeCommandTest, ABadRequestIsTrouble) {
  const auto trouble = [](const std::string& loop, const std::string& index,
                          const std::string& shape) {
    const CliResult result =
        RunCli({"while-shape", kNested, "--while", loop, "--index", index, "--shape", shape});
    EXPECT_EQ(result.exit_code, 2);
    return result.err;
  };
  EXPECT_THAT(trouble("nowhere", "1", "f32[8]"), HasSubstr("no instruction %nowhere"));
  EXPECT_THAT(trouble("outer", "one", "f32[8]"), HasSubstr("--index takes numbers"));
  EXPECT_THAT(trouble("outer", "9", "f32[8]"), HasSubstr("has no slot 9"));
  EXPECT_THAT(trouble("outer", "1", "f32[8"), HasSubstr("--shape 'f32[8'"));
}

constexpr char kCache[] = "resources/examples/kv_cache.hlo";

TEST(WhileShapeCommandTest, ChangesSeveralSlotsInTheLeastInvasiveWayAndSaysWhatThatCosts) {
  const nlohmann::json answer =
      RunCli({"while-shape", kCache, "--while=decode", "--index=2", "--shape=bf16[2,8,8]",
              "--index=3", "--shape=bf16[2,8,8]", "--transformer=auto", "--json"})
          .Json();
  EXPECT_EQ(answer["blocked"], false);
  EXPECT_EQ(answer["transformer"], "infer");
  EXPECT_EQ(answer["adapt"], true);
  EXPECT_EQ(answer["effect"]["state_bytes"].dump(), R"({"after":836.0,"before":1348.0})");
  EXPECT_LT(answer["effect"]["bytes"]["after"], answer["effect"]["bytes"]["before"]);
  EXPECT_THAT(WhileShape({"--shape=f32[8]", "--index=2"}).err, HasSubstr("one --shape for each"));
  EXPECT_THAT(WhileShape({"--shape=f32[8]", "--index=1", "--shape=f32[9]"}).err,
              HasSubstr("slot 1 is given two shapes"));
}

TEST(ResizeCommandTest, WritesTheResizedModuleOrListsWhatIsTied) {
  const auto resize = [](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"resize", kCache, "--instruction=key_cache"});
    return RunCli(std::move(flags));
  };
  const CliResult result = resize({"--dimension=1", "--size=20", "-o", "-"});
  EXPECT_EQ(ParseVerified(result.out)->FindInstruction("value_cache")->shape(),
            ShapeOf("f32[2,20,8]"));
  EXPECT_THAT(result.err, HasSubstr("state  1.3 KiB → 2.8 KiB"));
  EXPECT_THAT(resize({"--dimension=1"}).out,
              AllOf(HasSubstr("body: %positions  dimension 1 of s32[2,8]"),
                    testing::Not(HasSubstr("%token"))));
  EXPECT_THAT(resize({"--dimension=3", "--size=2"}).err, HasSubstr("has no dimension 3"));
  EXPECT_THAT(resize({"--dimension=1", "--size=-2"}).err, HasSubstr("a size must be from 1"));
}

TEST(ResizeCommandTest, ALongPlanShowsOnlyItsDecisions) {
  std::string text = "ENTRY main { v0 = f32[4] parameter(0)\n";
  for (int i = 1; i <= 300; ++i) {
    absl::StrAppendFormat(&text, "v%d = f32[4] sine(v%d), metadata={op_name=\"layer%d/sin\"}\n", i,
                          i - 1, i <= 100);
  }
  const ScratchFolder folder;
  std::vector<std::string> command = {"resize", folder.Write("long.hlo", text + "}"),
                                      "--instruction=v0", "--dimension=0", "--size=5"};
  EXPECT_THAT(RunCli(command).out, AllOf(HasSubstr("layer0: 201 steps"), HasSubstr("%v0"),
                                         testing::Not(HasSubstr("%v150"))));
  command.push_back("--all-steps");
  EXPECT_THAT(RunCli(command).out, HasSubstr("%v150"));
}

TEST(StatsCommandTest, ListsOpcodesCostsAndSlots) {
  const CliResult result = RunCli({"stats", kNested});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("2 loops"), HasSubstr("about 371 flops"), HasSubstr("read only"),
                    HasSubstr("while %inner in body, inside %outer: 3 trips")));
  const nlohmann::json answer = RunCli({"stats", kNested, "--json", "--top=1"}).Json();
  EXPECT_EQ(answer["flops"], 371);
  EXPECT_EQ(answer["costliest"].size(), 1);
  EXPECT_EQ(answer["loops"][0]["trip_count"], 10);
  EXPECT_EQ(answer["loops"][0]["slots"][4]["role"], "carried");
}

}  // namespace
}  // namespace hloscope
