#include <string>

#include <nlohmann/json.hpp>

#include "core/base/file.h"
#include "tests/cli/cli.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class DiffTest : public ::testing::Test {
 protected:
  const ScratchFolder folder_;
  const std::string before_ = folder_.Write("before", R"(ENTRY e {
    x = f32[2] parameter(0)
    y = f32[2] sine(x), sharding={replicated}
    z = f32[2] add(y, x) })");
  const std::string after_ = folder_.Write("after", R"(ENTRY f {
    a = f32[2] parameter(0)
    b = f32[2] sine(a)
    n = f32[2] negate(b)
    c = f32[2] add(n, a) })");
};

TEST_F(DiffTest, SaysYesWhenNothingDiffers) {
  const CliResult result = RunCli({"diff", before_, before_});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_EQ(result.out, "no differences\n");
}

TEST_F(DiffTest, PrintsTotalsPatternsTheAlignedTextAndTheLosses) {
  const CliResult result = RunCli({"diff", before_, after_});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.out, "--- " + before_ + "\n+++ " + after_ + R"(
instructions  3 → 4        +33%
flops         4 → 6        +50%
bytes         40 B → 56 B  +40%

#  places  change                                             flops  bytes
1     1 ×  sine(a) → negate(sine(a)); sine lost its sharding     +2  +16 B

ENTRY %f (a: f32[2]) -> f32[2] {
  %a = f32[2] parameter(0)
- %y = f32[2] sine(%x), sharding={replicated}
+ %b = f32[2] sine(%a)
+ %n = f32[2] negate(%b)
- ROOT %z = f32[2] add(%y, %x)
+ ROOT %c = f32[2] add(%n, %a)

warning: sine: lost its sharding {replicated} (%b)
1 added, 2 changed; 1 unchanged
)");
}

TEST_F(DiffTest, PrintsThePatternsAloneOrThePlacesOfOne) {
  EXPECT_THAT(
      RunCli({"diff", before_, after_, "--brief"}).out,
      AllOf(HasSubstr("1 ×  sine(a)"), HasSubstr("peak memory   24 B"), Not(HasSubstr("%b"))));
  EXPECT_THAT(RunCli({"diff", before_, after_, "--pattern", "1"}).out,
              HasSubstr("place 1 of 1, in %f: +2 flops, +16 B read and written\n- %y = "));
  EXPECT_THAT(RunCli({"diff", before_, after_, "--pattern", "2"}).out,
              HasSubstr("there is no pattern 2"));
}

TEST_F(DiffTest, AnswersInJson) {
  const nlohmann::json answer = RunCli({"diff", before_, after_, "--json", "--check"}).Json();
  EXPECT_EQ(answer["changed"], 2);
  EXPECT_EQ(answer["added"], 1);
  EXPECT_EQ(answer["totals"]["after"]["flops"], 6);
  EXPECT_EQ(answer["patterns"][0]["places"], 1);
  EXPECT_EQ(answer["patterns"][0]["instructions"], 3);
  EXPECT_EQ(answer["patterns"][0]["bytes"], 16);
  EXPECT_EQ(answer["instructions"][0]["changes"][0]["lost"], true);
  EXPECT_EQ(answer["instructions"][1]["before"], nullptr);
  EXPECT_EQ(answer["instructions"][2]["changes"][0]["after"], "n, a");
  EXPECT_EQ(answer["check"]["outcome"], "different");
}

std::string ModuleThat(const std::string& name, const std::string& op) {
  return "HloModule " + name + "\nENTRY e { x = f32[2] parameter(0)  y = f32[2] " + op +
         "(x) }\n// -----\n";
}

TEST_F(DiffTest, ComparesEveryModuleOfASplitFile) {
  const std::string before = folder_.Write("a", ModuleThat("p", "sine") + ModuleThat("q", "abs"));
  const std::string after = folder_.Write("b", ModuleThat("p", "sine") + ModuleThat("q", "tanh"));
  const CliResult result = RunCli({"diff", before, after, "--check"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, HasSubstr("+++ " + after + " #2 (q)\n"));
  EXPECT_THAT(result.out, HasSubstr("different results"));
  EXPECT_THAT(result.out, ::testing::EndsWith("1 of 2 modules changed\n"));
  EXPECT_EQ(RunCli({"diff", before, before}).exit_code, 0);

  const nlohmann::json answer = RunCli({"diff", before, after, "--check", "--json"}).Json();
  EXPECT_EQ(answer["same"], false);
  EXPECT_EQ(answer["changed"], 1);
  EXPECT_EQ(answer["unchanged"], 3);
  EXPECT_EQ(answer["totals"]["after"]["instructions"], 4);
  EXPECT_EQ(answer["patterns"][0]["pattern"], "abs(a) → tanh(a)");
  EXPECT_EQ(answer["check"]["outcome"], "different");
  EXPECT_EQ(answer["modules"][0]["check"]["outcome"], "same");

  EXPECT_EQ(RunCli({"diff", before, after, "--html", folder_.Path("page")}).exit_code, 1);
  EXPECT_THAT(Must(ReadFile(folder_.Path("page"))), HasSubstr("<mark>tanh</mark>"));
}

TEST_F(DiffTest, PairsModulesByNameAndCountsOneThatIsGoneAsADifference) {
  const std::string before = folder_.Write(
      "a", ModuleThat("p", "sine") + ModuleThat("q", "abs") + ModuleThat("r", "tanh"));
  const std::string after = folder_.Write("b", ModuleThat("r", "tanh") + ModuleThat("s", "sine"));
  const CliResult result = RunCli({"diff", before, after, "--check", "--json"});
  EXPECT_EQ(result.exit_code, 1);
  const nlohmann::json answer = result.Json();
  EXPECT_EQ(answer["changed"], 0);
  EXPECT_EQ(answer["removed_modules"][0], before + " #2 (q)");
  EXPECT_EQ(answer["check"]["outcome"], "partly_checked");
}

TEST_F(DiffTest, ALaterModuleThatCannotBeReadIsTrouble) {
  const std::string broken = folder_.Write("a", ModuleThat("p", "sine") + ModuleThat("q", "("));
  EXPECT_EQ(RunCli({"diff", broken, broken}).exit_code, 2);
}

TEST_F(DiffTest, AnUnreadableFileIsTrouble) {
  const CliResult result = RunCli({"diff", before_, folder_.Path("missing")});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_THAT(result.err, HasSubstr("cannot read"));
}

TEST_F(DiffTest, DoesNotEvaluateAModuleWithProblems) {
  const std::string broken =
      folder_.Write("broken", "e { x = f32[4] parameter(0)  y = f32[4000000] negate(x) }");
  EXPECT_THAT(RunCli({"diff", broken, broken, "--check"}).out, HasSubstr("not checked"));
}

TEST_F(DiffTest, WrongUsageIsAlsoAnsweredInJson) {
  EXPECT_THAT(RunCli({"diff", before_, "--json"}).Json()["error"], "after is required");
}

}  // namespace
}  // namespace hloscope
