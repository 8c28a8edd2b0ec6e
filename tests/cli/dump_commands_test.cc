#include <nlohmann/json.hpp>

#include "core/io/npy.h"
#include "tests/cli/cli.h"
#include "tests/support/dump.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using testing::Not;

class DumpCommandsTest : public testing::Test {
 protected:
  DumpCommandsTest() {
    const std::string product = EntryWith("ROOT a = f32[4] multiply(x, y)");
    WriteDump(folder_, product,
              {{"idle", product}, {"algsimp", EntryWith("ROOT a = f32[4] divide(x, y)")}});
    folder_.Write("module_0001.g.before_optimizations.txt", "ENTRY e { k = f32[] constant(1) }");
  }

  ScratchFolder folder_;
};

TEST_F(DumpCommandsTest, TimelineFoldsStagesThatChangedNothing) {
  const CliResult result = RunCli({"timeline", folder_.Path()});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, HasSubstr("module_0000.f: 3 stages, of which 1 changed nothing"));
  EXPECT_THAT(result.out, testing::ContainsRegex("0001 +algsimp +3  ~1\n"));
  EXPECT_THAT(result.out, HasSubstr("other modules:\n  module_0001.g"));
  EXPECT_THAT(result.out, Not(HasSubstr("idle")));
  EXPECT_THAT(RunCli({"timeline", folder_.Path(), "--all"}).out, HasSubstr("idle"));
  EXPECT_EQ(RunCli({"timeline", folder_.Path(), "--module", "g", "--json"}).Json()["module"],
            "module_0001.g");
  EXPECT_EQ(RunCli({"timeline", folder_.Path(), "--module", "h"}).exit_code, 2);
}

TEST_F(DumpCommandsTest, TimelineMarksAnUnreadableStage) {
  folder_.Write("module_0000.f.cpu_after_optimizations.txt", "HloModule f\nENTRY main {");
  const CliResult result = RunCli({"timeline", folder_.Path(), "--json"});
  EXPECT_EQ(result.exit_code, 1);
  const nlohmann::json stages = result.Json()["stages"];
  EXPECT_EQ(stages[2]["diff"]["changed"], 1);
  EXPECT_EQ(stages[3]["stage"], "last");
  EXPECT_TRUE(stages[3]["error"].is_string());
}

TEST_F(DumpCommandsTest, HistoryNamesThePass) {
  EXPECT_EQ(RunCli({"history", folder_.Path(), "--instruction", "%a"}).out,
            "first  %a  there from the start\n"
            "0001   %a  changed by algsimp: opcode multiply → divide\n");
  const nlohmann::json answer =
      RunCli({"history", folder_.Path(), "--instruction", "a", "--stage", "0", "--json"}).Json();
  EXPECT_EQ(answer["found_in"], "0000");
  EXPECT_EQ(answer["events"][1]["pass"], "algsimp");
  EXPECT_EQ(answer["events"][1]["changes"][0]["field"], "opcode");
  EXPECT_EQ(RunCli({"history", folder_.Path(), "--instruction", "b"}).exit_code, 2);
  EXPECT_EQ(RunCli({"history", folder_.Path(), "--instruction", "a", "--stage", "9"}).exit_code, 2);
}

TEST_F(DumpCommandsTest, BisectNamesTheFile) {
  const CliResult result = RunCli({"bisect", folder_.Path()});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, HasSubstr("module_0000.f.0001.main.after_algsimp.before_next.txt"));
  const nlohmann::json answer = RunCli({"bisect", folder_.Path(), "--json"}).Json();
  EXPECT_EQ(answer["pass"], "algsimp");
  EXPECT_EQ(answer["instruction"], "a");
  EXPECT_EQ(RunCli({"bisect", folder_.Path(), "--module", "g"}).exit_code, 2);
}

TEST_F(DumpCommandsTest, BisectWritesAReproducerButReplacesNothing) {
  const ScratchFolder out;
  EXPECT_EQ(RunCli({"bisect", folder_.Path(), "--reproducer", out.Path()}).exit_code, 1);
  EXPECT_EQ(RunCli({"diff", out.Path("before.hlo"), out.Path("after.hlo"), "--check", "--json"})
                .Json()["check"]["outcome"],
            "different");
  EXPECT_THAT(RunCli({"bisect", folder_.Path(), "--reproducer", out.Path()}).err,
              HasSubstr("not empty"));
}

TEST(DumpFolderCommandsTest, BisectCountsThePlacesOfAModuleThatCannotBeRun) {
  const ScratchFolder folder;
  const auto with = [](const std::string& op) {
    return "HloModule f\nENTRY e {\nx = f32[9000000000] parameter(0)\nROOT r = f32[9000000000] " +
           op + "\n}";
  };
  WriteDump(folder, with("maximum(x, x)"),
            {{"fine", with("minimum(x, x)")},
             {"opaque", with(R"(custom-call(x), custom_call_target="k")")}});
  const nlohmann::json answer = RunCli({"bisect", folder.Path(), "--json"}).Json();
  EXPECT_EQ(answer["outcome"], "partly_checked");
  EXPECT_EQ(answer["places"], nlohmann::json({{"checked", 1}, {"total", 2}}));
  EXPECT_EQ(answer["skipped"][0]["unchecked_places"][0]["instruction"], "r");
}

TEST_F(DumpCommandsTest, BisectReadsInputFiles) {
  const auto ones = Parse(EntryWith("ROOT k = f32[4] constant({1, 1, 1, 1})"));
  const std::string input = folder_.Write("ones.npy", ToNpy(*ones->entry()->root()->literal()));
  const CliResult result =
      RunCli({"bisect", folder_.Path(), "--input", input, "--input", input, "--json"});
  EXPECT_EQ(result.Json()["inputs"], "files");
  EXPECT_EQ(result.Json()["fault"], "seeded_input");  // On ones, the two stages agree.
  EXPECT_EQ(RunCli({"bisect", folder_.Path(), "--input", input}).exit_code, 2);
}

TEST_F(DumpCommandsTest, BisectTakesASnapshotsArguments) {
  const std::string shape = "shape { element_type: F32 }";
  const ScratchFolder folder;
  const auto using_op = [](const std::string& op) {
    return "HloModule f\nENTRY e {\nx = f32[] parameter(0)\nROOT r = f32[] " + op + "(x, x)\n}";
  };
  WriteDump(folder, using_op("add"), {{"wrong", using_op("multiply")}});
  folder.Write("module_0000.f.execution_0000.hlo_unoptimized_snapshot.txt",
               absl::StrFormat(R"(hlo_module {
                   name: "f" entry_computation_id: 1
                   computations { name: "e" id: 1 root_id: 2
                     instructions { name: "x" opcode: "parameter" id: 2 %1$s } } }
                 partitions { arguments { %1$s f32s: 2 } })",
                               shape));
  const CliResult result = RunCli({"bisect", folder.Path(), "--json"});
  EXPECT_EQ(result.Json()["inputs"], "snapshot") << result.err;
  EXPECT_EQ(result.Json()["fault"], "seeded_input");  // 2 + 2 is 2 * 2.
  EXPECT_EQ(RunCli({"bisect", folder.Path(), "--seed", "1", "--json"}).Json()["inputs"], "seeded");
  EXPECT_EQ(RunCli({"run", folder.Path(), "--stage", "last"}).out, "out_0 = f32[] 4\n");
}

std::string Of(const std::string& op) { return EntryWith("ROOT r = f32[4] " + op + "(x, y)"); }

TEST(DumpFolderCommandsTest, BisectAndHistoryLookAtEveryModule) {
  const ScratchFolder folder;
  WriteDump(folder, Of("add") + std::string(999, ' '), {{"idle", Of("add")}});
  folder.Write("module_0002.g.before_optimizations.txt", Of("add"));
  const CliResult partly = RunCli({"bisect", folder.Path(), "--json"});
  EXPECT_EQ(partly.exit_code, 2);
  EXPECT_EQ(partly.Json()["outcome"], "partly_checked");
  EXPECT_EQ(RunCli({"bisect", folder.Path(), "--module", "f"}).exit_code, 0);

  folder.Write("module_0002.g.0000.main.after_wrong.before_next.txt",
               EntryWith("ROOT fresh = f32[4] subtract(x, y)"));
  const nlohmann::json found = RunCli({"bisect", folder.Path(), "--json"}).Json();
  EXPECT_EQ(found["module"], "module_0002.g");
  EXPECT_EQ(found["modules"][0]["outcome"], "agree");
  EXPECT_EQ(RunCli({"history", folder.Path(), "--instruction", "fresh", "--json"}).Json()["module"],
            "module_0002.g");
}

TEST(DumpFolderCommandsTest, OneCompilationUnderTwoIdsIsOneModule) {
  const ScratchFolder folder;
  WriteDump(folder, Of("add"), {{"idle", Of("add")}});
  folder.Write("module_0002.f.0000.late.after_wrong.before_next.txt", Of("subtract"));
  const nlohmann::json answer = RunCli({"bisect", folder.Path(), "--json"}).Json();
  EXPECT_EQ(answer["pass"], "wrong");
  EXPECT_EQ(answer["stage"], "2:0000");
  EXPECT_THAT(RunCli({"opt", folder.Path(), "--module", "2", "--stage", "2:0000"}).out,
              HasSubstr("subtract"));
}

TEST(DumpFolderCommandsTest, TwoRunsInOneFolderBlameNoPass) {
  const ScratchFolder folder;
  WriteDump(folder, Of("add"), {{"cse", Of("add")}});
  WriteDump(folder, Of("multiply"), {{"algsimp", Of("multiply")}});
  const CliResult result = RunCli({"bisect", folder.Path()});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.out, HasSubstr("two runs"));
}

TEST(DumpFolderCommandsTest, BisectSaysWhichFlagKeepsElidedConstants) {
  const auto with = [](const std::string& op) {
    return "HloModule f\nENTRY e { k = f32[40] constant({...}) ROOT r = " + op + "(k) }";
  };
  const ScratchFolder folder;
  WriteDump(folder, with("sine"), {{"idle", with("sine") + " "}});
  EXPECT_THAT(RunCli({"bisect", folder.Path()}).out, HasSubstr("--xla_dump_large_constants"));
}

TEST(DumpFolderCommandsTest, EveryCheckTakesTheLimits) {
  const ScratchFolder folder;
  WriteDump(folder, Of("add"), {{"wrong", Of("subtract")}});
  const std::string a = folder.Write("a.hlo", Of("add"));
  const std::string b = folder.Write("b.hlo", Of("subtract"));
  EXPECT_EQ(RunCli({"bisect", folder.Path(), "--max-work=1"}).exit_code, 2);
  EXPECT_EQ(RunCli({"diff", a, b, "--check", "--json"}).Json()["check"]["witness"]["output"], 0);
  EXPECT_EQ(RunCli({"diff", a, b, "--check", "--max-work=1", "--json"}).Json()["check"]["outcome"],
            "not_checked");
}

}  // namespace
}  // namespace hloscope
