#include <string>

#include <nlohmann/json.hpp>

#include "tests/cli/cli.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

constexpr char kValid[] =
    "HloModule m\nENTRY e {\n  x = f32[2] parameter(0)\n  y = f32[2] negate(x)\n}\n";
constexpr char kTwoProblems[] = R"(ENTRY e {
  x = f32[2] parameter(0)
  y = f32[3] negate(x)
  z = f32[2] warp(x)
})";

TEST(VerifyTest, SaysYesToAValidModule) {
  const ScratchFolder folder;
  const std::string path = folder.Write("größe.any", kValid);
  const CliResult result = RunCli({"verify", path});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.out, path + ": m is valid (1 computation, 2 instructions)\n");
  EXPECT_EQ(result.err, "");
}

TEST(VerifyTest, ListsEveryProblemOfEveryFile) {
  const ScratchFolder folder;
  const CliResult result = RunCli({"verify", folder.Write("a", kTwoProblems),
                                   folder.Write("b", "e { x = }"), folder.Write("c", kValid)});
  EXPECT_EQ(result.exit_code, 1);
  for (const char* place : {"/a:3:14: error:", "/a:4:14: error:", "/b:1:9: error:"}) {
    EXPECT_THAT(result.err, HasSubstr(place));
  }
  EXPECT_THAT(result.out, HasSubstr("/c: m is valid"));
}

TEST(VerifyTest, AFileThatIsNoHloIsTrouble) {
  const ScratchFolder folder;
  EXPECT_EQ(RunCli({"verify", folder.Path("missing"), folder.Write("a", kTwoProblems)}).exit_code,
            2);
  EXPECT_EQ(RunCli({"verify", folder.Write("empty", "")}).exit_code, 2);
  EXPECT_EQ(RunCli({"verify"}).exit_code, 2);
}

TEST(VerifyTest, AnswersInJsonForEachModule) {
  const ScratchFolder folder;
  const std::string path = folder.Write("two", std::string(kValid) + "// -----\n" + kTwoProblems);
  const nlohmann::json answer = RunCli({"verify", path, "--json"}).Json();
  EXPECT_EQ(answer["valid"], false);
  EXPECT_EQ(answer["modules"][0]["valid"], true);
  const nlohmann::json& problem = answer["modules"][1]["problems"][0];
  EXPECT_EQ(problem["instruction"], "y");
  EXPECT_EQ(problem["line"], 9);
}

TEST(ConvertTest, WritesAProtoAndSaysWhatItLeavesOut) {
  const ScratchFolder folder;
  const std::string text =
      folder.Write("a", "HloModule m, alias_passthrough_params=true\ne { c = s32[] constant(1) }");
  const CliResult result = RunCli({"opt", text, "--emit-proto", "-o", folder.Path("a.pb")});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.err,
              HasSubstr("warning: the module's alias_passthrough_params is not written"));
  EXPECT_THAT(RunCli({"opt", folder.Path("a.pb")}).out, HasSubstr("ROOT %c = s32[] constant(1)"));
}

TEST(ConvertTest, DropsNoModuleOfASplitFile) {
  const ScratchFolder folder;
  const std::string path = folder.Write("two", std::string(kValid) + "// -----\n" + kValid);
  const CliResult refused = RunCli({"opt", path});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.err, HasSubstr("--split-input-file"));
  const std::string one = RunCli({"opt", folder.Write("one", kValid)}).out;
  EXPECT_EQ(RunCli({"opt", path, "--split-input-file"}).out, one + "\n// -----\n\n" + one);
}

}  // namespace
}  // namespace hloscope
