#include <filesystem>
#include <string>
#include <vector>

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
