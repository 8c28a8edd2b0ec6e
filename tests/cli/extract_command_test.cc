#include "tests/cli/cli.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

constexpr char kExtractedFrom[] = "resources/examples/attention.hlo";

TEST(ExtractCommandTest, PrintsAValidModuleWithTheInstructionAsItsRoot) {
  const CliResult result =
      RunCli({"extract", kExtractedFrom, "--instruction=%q_flat", "--depth=1"});
  ASSERT_EQ(result.exit_code, 0) << result.err;
  const auto module = ParseVerified(result.out);
  EXPECT_EQ(module->entry()->root()->name(), "q_flat");
  EXPECT_EQ(module->header().entry_layout.ToString(), "(f32[2,16,64], f32[64,32])->f32[32,32]");
}

TEST(ExtractCommandTest, NamesAnInstructionThatIsNotThere) {
  const CliResult result = RunCli({"extract", kExtractedFrom, "--instruction=v"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, testing::HasSubstr("has no instruction %v"));
}

}  // namespace
}  // namespace hloscope
