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

TEST_F(DumpCommandsTest, BisectReadsInputFiles) {
  const auto ones = Parse(EntryWith("ROOT k = f32[4] constant({1, 1, 1, 1})"));
  const std::string input = folder_.Write("ones.npy", ToNpy(*ones->entry()->root()->literal()));
  const CliResult result = RunCli({"bisect", folder_.Path(), "--input", input, "--input", input});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, HasSubstr("the HLO of 3 stages agrees"));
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
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(RunCli({"bisect", folder.Path(), "--seed", "1"}).exit_code, 1);
}

}  // namespace
}  // namespace hloscope
