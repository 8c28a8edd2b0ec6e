#include "core/timeline/stage.h"

#include <absl/strings/str_replace.h>

#include "core/timeline/stage_check.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

constexpr char kModule[] = R"(ENTRY main {
  x = f32[4] parameter(0)
  y = f32[4] parameter(1)
  a = f32[4] add(x, y)
  b = f32[4] multiply(a, y)
  c = f32[4] subtract(b, x)
  d = f32[4] add(c, y)
  twin = f32[4] add(c, y)
  ROOT out = (f32[4], f32[4]) tuple(d, twin)
})";

StagePtr Open(absl::string_view text, const char* name = "dir/m.hlo") {
  return Must(OpenStage(ReadModule(name, std::string(text))));
}

// The same, but with an op that cannot be evaluated.
StagePtr OpenUnrunnable() {
  return Open(absl::StrReplaceAll(
      kModule,
      {{"y = f32[4] parameter(1)", "y = f32[4] custom-call(x), custom_call_target=\"f\""}}));
}

// A wrong pass: it takes every binary op to be commutative.
absl::Status SwapOperands(Rewriter& rewriter) {
  for (const HloInstruction* op : rewriter.module().entry()->PostOrder()) {
    if (!IsElementwise(op->opcode())) continue;
    absl::Status status = rewriter.Apply({"swap"}, op, "", [&](Edit& edit) {
      edit.Replace(op, edit.builder().Binary(op->opcode(), op->operand(1), op->operand(0)));
    });
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

class StageTest : public testing::Test {
 protected:
  StageTest() { Must(registry_.Add({"swap", "Test", "Swaps operands", SwapOperands})); }

  StagePtr Preview(StagePtr parent, const char* pass) {
    return Must(PreviewPasses(std::move(parent), {pass}, {.registry = &registry_}));
  }

  PassRegistry registry_ = PassRegistry::Builtin();
};

TEST_F(StageTest, APreviewLeavesItsParentAlone) {
  const StagePtr file = Open(kModule);
  const StagePtr preview = Preview(file, "cse");
  EXPECT_EQ(file->module->instruction_count(), 8);
  EXPECT_EQ(preview->module->instruction_count(), 7);
  EXPECT_EQ(preview->diff()->counts.removed, 1);
  EXPECT_EQ(Must(CountRewrites(*file, "cse")), 1);
  EXPECT_EQ(Counterpart(file->module->FindInstruction("twin"), *preview->module), nullptr);
  EXPECT_EQ(Counterpart(file->module->FindInstruction("d"), *preview->module)->name(), "d");
}

TEST_F(StageTest, AModuleWithProblemsOpensButIsNotChecked) {
  const StagePtr file = Open(absl::StrReplaceAll(kModule, {{"b = f32[4]", "b = f32[5]"}}));
  EXPECT_TRUE(HasErrors(file->problems));
  EXPECT_EQ(CheckStage(*Preview(file, "cse")).outcome, Verdict::Outcome::kNotChecked);
}

TEST_F(StageTest, ASyntaxErrorComesWithItsPlace) {
  EXPECT_THAT(OpenStage(ReadModule("m.hlo", "ENTRY main {\n x = f32[4 parameter(0)\n}")),
              FailsWith("m.hlo:2:"));
}

TEST_F(StageTest, TheCommandChainsThePassesAndQuotesThePath) {
  EXPECT_EQ(OptCommand(*Preview(Preview(Open(kModule, "it's here.hlo"), "cse"), "dce")),
            R"(hloscope-cli opt 'it'\''s here.hlo' --passes=cse,dce)");
}

TEST_F(StageTest, FindsTheFirstRewriteAtFault) {
  const StagePtr wrong = Preview(Open(kModule), "swap");
  EXPECT_EQ(CheckStage(*wrong).outcome, Verdict::Outcome::kDifferent);
  EXPECT_EQ(Must(FindFaultyRewrite(*wrong)), 2);

  const StagePtr right = Preview(Open(kModule), "cse");
  EXPECT_EQ(CheckStage(*right).outcome, Verdict::Outcome::kSame);
  EXPECT_THAT(FindFaultyRewrite(*right), FailsWith("no rewrite"));
}

TEST_F(StageTest, MergingEqualOpsNeedsNoRun) {
  EXPECT_EQ(CheckStage(*Preview(OpenUnrunnable(), "cse")).outcome, Verdict::Outcome::kSame);
}

TEST_F(StageTest, AResultThatDoesNotVerifyIsAFault) {
  const std::string broken = absl::StrReplaceAll(kModule, {{"b = f32[4]", "b = f32[5]"}});
  EXPECT_EQ(CheckStage(*Must(PreviewModule(Open(kModule), ReadModule("edit", broken)))).summary,
            "different: the result is invalid");
}

TEST_F(StageTest, FindsAWrongRewriteWhereTheWholeCannotRun) {
  const StagePtr wrong = Preview(OpenUnrunnable(), "swap");
  EXPECT_EQ(CheckStage(*wrong).outcome, Verdict::Outcome::kDifferent);
  EXPECT_EQ(Must(FindFaultyRewrite(*wrong)), 2);
}

}  // namespace
}  // namespace hloscope
