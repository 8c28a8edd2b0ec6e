#include "core/io/dump_folder.h"

#include <filesystem>

#include "tests/support/hlo.h"
#include "tests/support/scratch_folder.h"

namespace hloscope {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

// The files hold no HLO: listing must not need any.
DumpFolder List(const std::vector<std::string>& names) {
  const ScratchFolder folder;
  for (const std::string& name : names) {
    std::filesystem::create_directories(std::filesystem::path(folder.Path(name)).parent_path());
    folder.Write(name, name);
  }
  return Must(ListDumpFolder(folder.Path()));
}

std::vector<std::string> Titles(const DumpModule& module) {
  std::vector<std::string> titles;
  for (const DumpStage& stage : module.stages) titles.push_back(stage.Title());
  return titles;
}

TEST(DumpFolderTest, PutsStagesInXlasOrder) {
  const DumpFolder dump = List({
      "module_0000.f.sm_8.0_gpu_after_optimizations.txt",
      "module_0000.f.10000.last.after_dce.before_pipeline-end.txt",
      "module_0000.f.9999.copy-insertion.after_removing_copies.txt",
      "module_0000.f.0001.after_layout_assignment.after_pipeline-start.before_cse.txt",
      "module_0000.f.before_optimizations.txt",
  });
  ASSERT_THAT(dump.modules, SizeIs(1));
  EXPECT_THAT(Titles(dump.modules[0]),
              ElementsAre("before optimizations", "start of after_layout_assignment",
                          "copy-insertion: after removing copies", "dce", "after optimizations"));
  EXPECT_EQ(dump.modules[0].stages[3].pipeline, "last");
}

TEST(DumpFolderTest, IgnoresSideFiles) {
  const DumpFolder dump = List({
      "module_0000.f.1234.cpu_after_optimizations.txt",
      "module_0000.f.1234.cpu_after_optimizations-buffer-assignment.txt",
      "module_0000.f.1234.sm_8.0_gpu_after_optimizations-memory-usage-report.pb",
      "module_0000.f.1234.thunk_sequence.txt",
      "module_0000.f.1234.kernel.ir-no-opt.ll",
      "module_0000.f.1234/compile_options.pb",
      "module_0000.metadata.textproto",
      "notes.txt",
      ".txt",
  });
  ASSERT_THAT(dump.modules, SizeIs(1));
  EXPECT_EQ(dump.modules[0].name, "f.1234");
  EXPECT_THAT(dump.modules[0].stages, SizeIs(1));
}

TEST(DumpFolderTest, TakesTheProtoOfAStageInSeveralFormats) {
  const DumpFolder dump = List({"module_0000.f.before_optimizations.txt",
                                "module_0000.f.before_optimizations.hlo.pb.gz",
                                "module_0000.f.before_optimizations.dot"});
  ASSERT_THAT(dump.modules[0].stages, SizeIs(1));
  EXPECT_EQ(dump.modules[0].stages[0].path.extension(), ".gz");
}

TEST(DumpFolderTest, ReadsOlderNames) {
  const DumpFolder dump = List({
      "module_0000.0003.simplification.after_algsimp.pb",
      "module_0001.before_optimizations.txt",
      "1624325116260738.module_0065.pmap_f.186875.before_optimizations.txt",
  });
  ASSERT_THAT(dump.modules, SizeIs(3));
  EXPECT_THAT(Titles(dump.modules[0]), ElementsAre("algsimp"));
  EXPECT_EQ(dump.modules[0].stages[0].pipeline, "simplification");
  EXPECT_EQ(dump.modules[1].Label(), "module_0001");
  EXPECT_EQ(dump.modules[2].Label(), "1624325116260738.module_0065.pmap_f.186875");
}

TEST(DumpFolderTest, JoinsFilesWhoseLongNameWasLeftOut) {
  const DumpFolder dump = List({"f/host_1/module_0002.f.before_optimizations.txt",
                                "f/host_1/module_0002.0000.main.after_cse.before_dce.txt"});
  ASSERT_THAT(dump.modules, SizeIs(1));
  EXPECT_THAT(Titles(dump.modules[0]), ElementsAre("before optimizations", "cse"));
}

TEST(DumpFolderTest, GivesSnapshotsToTheirModuleWhateverItsName) {
  const DumpFolder dump = List({
      "module_0000.take_snapshot.before_optimizations.txt",
      "module_0000.take_snapshot.cpu_after_optimizations.txt",
      "module_0000.take_snapshot.snapshot.-831985088.pb",
      "17.module_0000.take_snapshot.execution_0000.hlo_snapshot.pb",
      "module_take_snapshot.execution_0001.hlo_snapshot.pb",
      "module_0001.alone.execution_0000.hlo_unoptimized_snapshot.txt",
  });
  ASSERT_THAT(dump.modules, SizeIs(2));
  EXPECT_THAT(dump.modules[0].stages, SizeIs(2));
  EXPECT_THAT(dump.modules[0].snapshots, SizeIs(3));
  EXPECT_EQ(dump.modules[1].name, "alone");
  EXPECT_THAT(dump.modules[1].stages, SizeIs(1));
}

TEST(DumpFolderTest, ChoosesTheLargestOrByNameOrId) {
  const DumpFolder dump = List({"module_0000.f.before_optimizations.txt",
                                "module_0003.train_step.before_optimizations.txt",
                                "module_0007.g.before_optimizations.txt"});
  EXPECT_EQ(dump.Largest().id, 3);
  for (const char* wanted : {"7", "module_0007", "g", "module_0007.g"}) {
    EXPECT_EQ(Must(dump.Find(wanted))->id, 7) << wanted;
  }
  EXPECT_THAT(dump.Find("h"), FailsWith("it has module_0000.f, module_0003.train_step"));
}

TEST(DumpFolderTest, SaysHowToMakeADump) {
  const ScratchFolder folder;
  EXPECT_THAT(ListDumpFolder(folder.Path()), FailsWith("--xla_dump_to"));
  EXPECT_THAT(ListDumpFolder(folder.Path("missing")), FailsWith("cannot list"));
}

TEST(DumpFolderTest, KnowsTheNamesOfTheGpuCompilerAndOfHloOpt) {
  EXPECT_THAT(
      Titles(List({"module_0001.f.before_config_assignment.txt",
                   "module_0001.f.after_spmd_partitioner.txt",
                   "module_0001.f.before_optimization.txt", "module_0001.f.after_optimization.txt"})
                 .modules[0]),
      ElementsAre("before optimizations", "passes through spmd-partitioning",
                  "passes up to config-assignment", "after optimizations"));
  const DumpFolder dump = List({"module_0002.g.1234.0000.p.after_a.before_b.txt",
                                "module_0002.g.1234.after_spmd_partitioner.txt",
                                "module_0002.g.1234.gemm.3.before_validation.ttir.txt"});
  ASSERT_THAT(dump.modules, SizeIs(1));
  EXPECT_THAT(Titles(dump.modules[0]), ElementsAre("a"));
}

}  // namespace
}  // namespace hloscope
