#include <regex>
#include <string>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "core/base/file.h"
#include "tests/cli/cli.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

std::vector<std::string> Matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1),
          std::sregex_token_iterator()};
}

TEST(ManualTest, TheManPageHasEveryCommandAndFlag) {
  const std::string page =
      absl::StrReplaceAll(Must(ReadFile("packaging/man/hloscope-cli.1")), {{"\\-", "-"}});
  const std::vector<std::string> commands =
      Matches(RunCli({"--help"}).out, R"(\n  ([a-z][a-z-]+) )");
  ASSERT_THAT(commands, testing::Contains("while-shape"));
  for (const std::string& command : commands) {
    EXPECT_NE(page.find(".SS " + command), std::string::npos) << command;
    for (const std::string& flag : Matches(RunCli({command, "--help"}).out, "(--[a-z_-]+)")) {
      EXPECT_NE(page.find(flag), std::string::npos) << command << ' ' << flag;
    }
  }
}

}  // namespace

}  // namespace hloscope
