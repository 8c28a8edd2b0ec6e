#include <algorithm>
#include <string>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "core/passes/registry.h"
#include "tests/cli/cli.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kAttention[] = "resources/examples/attention.hlo";
constexpr char kBatchifyAndTidy[] = "--passes=batchify-reshape-dot-reshape,algsimp";

TEST(OptTest, ListsALineForEachPass) {
  const CliResult result = RunCli({"opt", "--list-passes"});
  EXPECT_THAT(result.out, StartsWith("algsimp "));
  EXPECT_EQ(std::ranges::count(result.out, '\n'), PassRegistry::Builtin().passes().size());
  EXPECT_EQ(RunCli({"opt", "--list-passes", "--json"}).Json()["passes"][0]["group"], "Simplify");
}

TEST(OptTest, PrintsTheModuleAndExplainsOnStandardError) {
  const CliResult result = RunCli({"opt", kBatchifyAndTidy, kAttention, "--explain", "--check"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, StartsWith("HloModule attention"));
  EXPECT_THAT(result.out, Not(HasSubstr("reshape(")));
  EXPECT_THAT(result.err,
              StartsWith("rewrite 1: batchify-reshape-dot-reshape: batchify: Every user of %flat"));
  EXPECT_THAT(result.err, HasSubstr("4 rewrites, 0 declined\ncheck: same results"));
}

TEST(OptTest, StopsAfterTheGivenNumberOfRewrites) {
  const nlohmann::json answer =
      RunCli({"opt", kAttention, kBatchifyAndTidy, "--max-rewrites=2", "--json"}).Json();
  EXPECT_EQ(answer["stopped_early"], true);
  ASSERT_EQ(answer["rewrites"].size(), 2);
  EXPECT_EQ(answer["rewrites"][1]["rule"], "reshape-same-shape");
  EXPECT_EQ(answer["rewrites"][1]["instruction"], "flat");
  EXPECT_THAT(answer["module"].get<std::string>(), HasSubstr("reshape(%q_flat)"));
}

TEST(OptTest, WritesItsOutputOnlyOnSuccess) {
  const ScratchFolder folder;
  const std::string out = folder.Write("out.hlo", "old");
  const CliResult unknown = RunCli({"opt", kAttention, "--passes=dec", "-o", out});
  EXPECT_EQ(unknown.exit_code, 2);
  EXPECT_THAT(unknown.err, HasSubstr("no pass named 'dec'"));

  const std::string invalid =
      folder.Write("invalid.hlo", "ENTRY e { x = f32[4] parameter(0) r = f32[5] abs(x) }");
  const CliResult unchecked = RunCli({"opt", invalid, "--check", "-o", out});
  EXPECT_EQ(unchecked.exit_code, 2);
  EXPECT_THAT(unchecked.err, HasSubstr("not checked"));
  EXPECT_EQ(folder.Read("out.hlo"), "old");

  EXPECT_EQ(RunCli({"opt", kAttention, "-o", out}).out, "");
  EXPECT_EQ(folder.Read("out.hlo"), RunCli({"opt", kAttention}).out);
}

TEST(OptTest, OnlyWarnsOfProblemsThatTheInputHad) {
  const ScratchFolder folder;
  const std::string path = folder.Write("broken.hlo", R"(ENTRY main {
    x = f32[4] parameter(0)
    dead = f32[4] abs(x)
    ROOT wrong = f32[5] negate(x)
  })");
  const CliResult result = RunCli({"opt", path, "--passes=dce"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.err, HasSubstr("broken.hlo:4:25: warning:"));
  EXPECT_THAT(result.out, Not(HasSubstr("dead")));
}

TEST(OptTest, RefusesBadUsage) {
  EXPECT_EQ(RunCli({"opt"}).exit_code, 2);
  EXPECT_EQ(RunCli({"opt", kAttention, "--max-rewrites=-1"}).exit_code, 2);
}

}  // namespace
}  // namespace hloscope
