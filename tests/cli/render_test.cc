#include <filesystem>
#include <string>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/cli/cli.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// %wrong does not verify.
constexpr char kModule[] = R"(
  helper {
    p = f32[4] parameter(0)
    ROOT inside = f32[4] sine(p)
  }
  ENTRY main {
    first = f32[4] parameter(0)
    a = f32[4] call(first), to_apply=helper
    b = f32[4] negate(a)
    c = f32[4] negate(b)
    d = f32[4] negate(c)
    ROOT wrong = s32[9] negate(d)
  })";

class RenderTest : public testing::Test {
 protected:
  CliResult Render(const std::string& output, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(),
                 {"render", folder_.Write("in.hlo", kModule), "-o", folder_.Path(output)});
    return RunCli(flags);
  }

  ScratchFolder folder_;
};

TEST_F(RenderTest, DrawsTheEntryEvenIfItDoesNotVerify) {
  EXPECT_EQ(Render("out.svg").exit_code, 0);
  EXPECT_THAT(folder_.Read("out.svg"), StartsWith("<svg"));
  EXPECT_THAT(folder_.Read("out.svg"), HasSubstr(">ROOT wrong<"));
}

TEST_F(RenderTest, DrawsANamedComputationAsDot) {
  const CliResult result = Render("out.dot", {"--computation", "%helper", "--json"});
  EXPECT_EQ(result.Json()["computation"], "helper");
  EXPECT_THAT(folder_.Read("out.dot"), StartsWith("digraph"));
  EXPECT_THAT(folder_.Read("out.dot"), HasSubstr("ROOT %inside"));
}

TEST_F(RenderTest, FocusesOnAnInstructionOfAnyComputation) {
  ASSERT_EQ(Render("out.svg", {"--focus", "wrong"}).exit_code, 0);
  EXPECT_THAT(folder_.Read("out.svg"), HasSubstr(">b<"));
  EXPECT_THAT(folder_.Read("out.svg"), Not(HasSubstr("first")));
  EXPECT_EQ(Render("out.svg", {"--focus", "inside", "--json"}).Json()["computation"], "helper");
}

TEST_F(RenderTest, WritesNothingWhenItCannotDraw) {
  EXPECT_THAT(Render("out.svg", {"--computation", "nope"}).err, HasSubstr("no computation %nope"));
  EXPECT_THAT(Render("out.svg", {"--computation", "helper", "--focus", "b"}).err,
              HasSubstr("no instruction %b in %helper"));
  EXPECT_EQ(Render("out.png").exit_code, 2);
  EXPECT_FALSE(std::filesystem::exists(folder_.Path("out.svg")));
  EXPECT_FALSE(std::filesystem::exists(folder_.Path("out.png")));
}

}  // namespace
}  // namespace hloscope
