#include <filesystem>

#include <nlohmann/json.hpp>

#include "core/io/proto/hlo_proto.h"
#include "tests/cli/cli.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

class SumModuleTest : public testing::Test {
 protected:
  ScratchFolder folder_;
  std::string path_ = folder_.Write("m.hlo", R"(ENTRY main {
    x = f32[4] parameter(0)
    y = f32[4] parameter(1)
    ROOT sum = f32[4] add(x, y)
  })");
};

TEST_F(SumModuleTest, SearchListsWhatMatchesEveryTerm) {
  const CliResult found = RunCli({"search", path_, "op:add shape:f32[4]"});
  EXPECT_EQ(found.exit_code, 0);
  EXPECT_EQ(found.out, "main: ROOT %sum = f32[4] add(%x, %y)\n");
  const nlohmann::json hits = RunCli({"search", path_, "op:parameter", "--json"}).Json()["hits"];
  ASSERT_EQ(hits.size(), 2);
  EXPECT_EQ(hits[1]["instruction"], "y");
  EXPECT_EQ(RunCli({"search", path_, "op:dot"}).exit_code, 1);
  EXPECT_EQ(RunCli({"search", path_, "/(/"}).exit_code, 2);
}

TEST_F(SumModuleTest, OptChecksWhatACommandPrints) {
  const CliResult same = RunCli({"opt", path_, "--check", "--command", "sed 's/%x, %y/%y, %x/'"});
  EXPECT_EQ(same.exit_code, 0) << same.err;
  EXPECT_THAT(same.out, HasSubstr("add(%y, %x)"));
  EXPECT_EQ(
      RunCli({"opt", path_, "--check", "--command", "sed 's/ add(/ subtract(/' {}"}).exit_code, 1);
}

TEST_F(SumModuleTest, ACommandThatFailsOrBreaksTheModuleWritesNothing) {
  const auto run = [&](const char* command) {
    return RunCli({"opt", path_, "--command", command, "-o", folder_.Path("out.hlo")});
  };
  EXPECT_EQ(run("sed 's/ add(/ and(/'").exit_code, 1);
  EXPECT_THAT(run("no-such-program {}").err, HasSubstr("cannot run no-such-program"));
  EXPECT_THAT(run("true").err, HasSubstr("true printed nothing"));
  EXPECT_EQ(run("false").exit_code, 2);
  EXPECT_FALSE(std::filesystem::exists(folder_.Path("out.hlo")));
}

TEST_F(SumModuleTest, OptWritesAProtoToANameThatEndsInPb) {
  ASSERT_EQ(RunCli({"opt", path_, "-o", folder_.Path("m.pb")}).exit_code, 0);
  EXPECT_TRUE(IsHloProto(folder_.Read("m.pb")));
}

}  // namespace
}  // namespace hloscope
