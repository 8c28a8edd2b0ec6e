#include <QClipboard>

#include "core/base/file.h"
#include "tests/support/hlo.h"
#include "tests/ui/window_test.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using PreviewTest = WindowTest;

TEST_F(PreviewTest, AGraphThatWasSeenWholeIsWholeInTheNextPreviewToo) {
  OpenExampleFile("inlining");
  ClickRow("passes", "dce");
  ClickRow("passes", "call-inliner");
  EXPECT_TRUE(Find<GraphView>("canvas").camera().shows_whole);
}

TEST_F(PreviewTest, PreviewsAppliesUndoesAndSaves) {
  OpenExampleFile("inlining");
  EXPECT_THAT(RowsOf("passes"), testing::ContainsRegex("\ncall-inliner [1-9]\n"));
  EXPECT_THAT(RowsOf("passes"), HasSubstr("\ndce\n"));
  ClickRow("passes", "call-inliner");
  EXPECT_EQ(TextOf("banner-title"), "Preview: hloscope's call-inliner");
  EXPECT_THAT(TextPaneLines(), HasSubstr("- %hidden = f32[4,8] call("));
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("call-inliner preview"));
  EXPECT_LT(NodePosition("x", Side::kBefore).x(), Find<GraphView>("canvas").width() / 2);
  EXPECT_GT(NodePosition("x", Side::kAfter).x(), Find<GraphView>("canvas").width() / 2);

  Click("apply");
  EXPECT_EQ(module().computations().size(), 1);
  EXPECT_EQ(TextOf("banner"), "(hidden)");
  Press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(module().computations().size(), 3);
  EXPECT_EQ(RowsOf("timeline"), "inlining.hlo 13\n");
  Press(Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
  EXPECT_TRUE(window_.isWindowModified());

  Press(Qt::Key_S, Qt::ControlModifier);
  ChooseFile(folder_.filePath(Q("flat")));
  const std::string saved = Must(ReadFile(ToFilePath(folder_.filePath(Q("flat.hlo")))));
  EXPECT_EQ(ParseVerified(saved)->computations().size(), 1);
  EXPECT_FALSE(window_.isWindowModified());
}

TEST_F(PreviewTest, TheBadgeSaysThatTheResultsAreTheSame) {
  OpenExampleFile("attention");
  ClickRow("passes", "batchify-reshape-dot-reshape");
  EXPECT_EQ(TextOf("badge"), "✓ same results on 28 inputs");
  EXPECT_EQ(TextOf("position"), "rewrite 1 of 1");
  ClickNode("q_flat");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("lhs contracting {1} → {2}"));
  EXPECT_THAT(TextOf("inspector"), HasSubstr("WHY"));
  Press(Qt::Key_Escape);
  EXPECT_EQ(TextOf("banner"), "(hidden)");
  EXPECT_EQ(Selection(), "q_flat");
}

TEST_F(PreviewTest, TheBadgeSaysWhyNothingWasChecked) {
  OpenText(R"(ENTRY main {
    x = f32[4] parameter(0)
    a = f32[4] custom-call(x), custom_call_target="foreign"
    b = f32[4] custom-call(x), custom_call_target="foreign"
    ROOT sum = f32[5] add(a, b)
  })");
  ClickRow("passes", "cse");
  EXPECT_THAT(TextOf("badge"), testing::StartsWith("not checked: "));
  EXPECT_THAT(TextOf("inspector"), HasSubstr("fails verification"));
}

TEST_F(PreviewTest, StepsThroughTheRewritesWithoutMovingTheNodes) {
  OpenExampleFile("algebra");
  ClickRow("passes", "algsimp");
  const std::vector<Rewrite>& rewrites = window_.workspace().document.preview()->log()->rewrites;
  ASSERT_GT(rewrites.size(), 2);
  const Subject subject = Find<GraphView>("canvas").subject();
  Click("next-step");
  Press(Qt::Key_N);
  EXPECT_THAT(TextOf("position"), HasSubstr("rewrite 2 of"));
  EXPECT_THAT(TextOf("inspector"), HasSubstr(rewrites[1].why));
  Press(Qt::Key_B);
  EXPECT_THAT(TextOf("inspector"), HasSubstr(rewrites[0].why));
  EXPECT_TRUE(Find<GraphView>("canvas").subject() == subject);
}

TEST_F(PreviewTest, ListsWhatWasDeclined) {
  OpenText(R"(ENTRY main {
    x = f32[4] parameter(0)
    zero = f32[] constant(0)
    zeros = f32[4] broadcast(zero), dimensions={}
    ROOT product = f32[4] multiply(x, zeros)
  })");
  ClickRow("passes", "algsimp");
  EXPECT_EQ(TextOf("badge"), "nothing to rewrite");
  EXPECT_FALSE(Find<QPushButton>("apply").isEnabled());
  ClickRow("declines", "zero");
  EXPECT_EQ(Selection(), "product");
}

TEST_F(PreviewTest, ChainsPassesAndCopiesTheCommand) {
  OpenExampleFile("inlining");
  ClickRow("passes", "call-inliner");
  ClickRow("passes", "cse", Qt::ControlModifier);
  EXPECT_EQ(TextOf("banner-title"), "Preview: hloscope's call-inliner, cse");
  Trigger("copy-command");
  EXPECT_EQ(QApplication::clipboard()->text().toStdString(),
            "hloscope-cli opt resources/examples/inlining.hlo --passes=call-inliner,cse");
}

TEST_F(PreviewTest, FindsTheRewriteAtFault) {
  OpenText(R"(ENTRY main {
    x = f32[4] parameter(0)
    y = f32[4] parameter(1)
    sum = f32[4] add(x, y)
    gap = f32[4] subtract(sum, y)
    ROOT product = f32[4] multiply(gap, x)
  })");
  PassRegistry registry;
  Must(registry.Add(
      {"swap", "Test", "Takes every binary op to be commutative", [](Rewriter& rewriter) {
         absl::Status status;
         for (const HloInstruction* op : rewriter.module().entry()->PostOrder()) {
           if (op->operand_count() != 2 || !status.ok()) continue;
           status = rewriter.Apply({"swap"}, op, "", [&](Edit& edit) {
             edit.SetOperands(op, {op->operand(1), op->operand(0)});
           });
         }
         return status;
       }}));
  Document& document = window_.workspace().document;
  document.Preview([&, stage = document.current()](const Cancellation&) {
    return PreviewPasses(stage, {"swap"}, {.registry = &registry});
  });
  Settle();
  EXPECT_THAT(TextOf("badge"), testing::StartsWith("! "));
  Click("find-fault");
  EXPECT_EQ(TextOf("position"), "rewrite 2 of 3");
  EXPECT_EQ(Selection(), "gap");
}

TEST_F(PreviewTest, TheTimelineShowsAStageAndThenWhatItChanged) {
  OpenExampleFile("inlining");
  ClickRow("passes", "call-inliner");
  Press(Qt::Key_Return, Qt::ControlModifier);
  ClickRow("timeline", "inlining.hlo");
  EXPECT_EQ(module().computations().size(), 3);
  ClickRow("timeline", "call-inliner");
  EXPECT_EQ(TextOf("banner"), "(hidden)");
  ClickRow("timeline", "call-inliner");
  EXPECT_EQ(TextOf("banner-title"), "inlining.hlo → hloscope's call-inliner");
}

TEST_F(PreviewTest, ChangesTheEntryLayoutAsAPreview) {
  OpenText("ENTRY main {\n x = f32[2,3]{1,0} parameter(0)\n ROOT y = f32[2,3]{1,0} negate(x)\n}");
  ClickNode("x");
  EXPECT_EQ(TextOf("layout-note"), "It matches the instruction.");
  Type("layout", "{0,1}");
  Click("set-layout");
  Click("apply");
  EXPECT_EQ(module().header().entry_layout.ToString(), "(f32[2,3]{0,1})->f32[2,3]{1,0}");
  EXPECT_THAT(TextOf("layout-note"), HasSubstr("differs"));
  Click("clear-layout");
  EXPECT_EQ(module().header().entry_layout.ToString(), "(f32[2,3])->f32[2,3]{1,0}");
}

}  // namespace
}  // namespace hloscope
