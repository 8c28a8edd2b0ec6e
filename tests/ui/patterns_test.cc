#include <string>

#include <QTableView>
#include <QTest>
#include <absl/strings/str_format.h>

#include "tests/support/dump.h"
#include "tests/ui/window_test.h"
#include "ui/canvas/graph_view.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

// Before, every other layer negates twice, and the first takes a tanh too.
std::string LayersThat(bool are_simplified, int count = 40) {
  std::string lines =
      are_simplified ? "v0 = f32[4] abs(x)\n" : "u = f32[4] tanh(x)  v0 = f32[4] abs(u)\n";
  for (int i = 1; i <= count; ++i) {
    absl::StrAppendFormat(&lines, "s%d = f32[4] sine(v%d)\n", i, i - 1);
    const bool negates = !are_simplified && i % 2 == 0;
    if (negates)
      absl::StrAppendFormat(&lines, "m%1$d = f32[4] negate(s%1$d)  n%1$d = f32[4] negate(m%1$d)\n",
                            i);
    absl::StrAppendFormat(&lines, "v%1$d = f32[4] add(%2$s%1$d, y)\n", i, negates ? "n" : "s");
  }
  return EntryWith(lines);
}

class PatternsWindowTest : public WindowTest {
 protected:
  PatternsWindowTest() {
    window_.Open({Write("a.hlo", LayersThat(false)), Write("b.hlo", LayersThat(true))});
    Settle();
  }

  GraphView& canvas() { return Find<GraphView>("canvas"); }
  QTableView& table() { return Find<QTableView>("changes"); }
};

TEST_F(PatternsWindowTest, ALargeDiffOpensOnItsTotalsAndItsFirstPattern) {
  ASSERT_TRUE(table().isVisible());
  ASSERT_EQ(table().model()->rowCount(), 2);
  EXPECT_EQ(table().model()->index(0, 1).data().toString(), Q("negate(negate(a)) → a"));
  EXPECT_THAT(TextOf("totals"), HasSubstr("instructions 124 → 83"));
  EXPECT_THAT(TextOf("inspector"), HasSubstr("In 20 places"));
  EXPECT_EQ(TextOf("position"), "place 1 of 20");
}

TEST_F(PatternsWindowTest, ThePeakOfMemoryFollowsForAVeryLargeDiff) {
  window_.Open({Write("c.hlo", LayersThat(false, 1000)), Write("d.hlo", LayersThat(true, 1000))});
  Settle();
  EXPECT_GT(window_.workspace().patterns.get()->after.amounts.memory, 0);
  EXPECT_EQ(TextOf("position"), "place 1 of 500");
  EXPECT_EQ(table().currentIndex().row(), 0);
}

TEST_F(PatternsWindowTest, ALargePreviewDrawsItsFirstPlaceFirstAndDiscardFindsTheFactsAgain) {
  window_.Open({Write("c.hlo", LayersThat(false, 1000))});
  Settle();
  Workspace& workspace = window_.workspace();
  const StageFacts* facts = workspace.facts.get().get();
  ASSERT_NE(facts, nullptr);

  workspace.document.PreviewPasses({"algsimp"});
  ASSERT_TRUE(QTest::qWaitFor([&] { return workspace.document.view().diff && canvas().IsDrawn(); },
                              60'000));
  EXPECT_TRUE(canvas().subject().is_place());
  Settle();
  workspace.Discard();
  EXPECT_EQ(workspace.facts.get().get(), facts);
  Settle();
  EXPECT_EQ(canvas().subject().diff, nullptr);
}

TEST_F(PatternsWindowTest, APlaceIsDrawnAloneInTheMiddleOfEachSide) {
  const int pane = canvas().width() / 2;
  EXPECT_NEAR(NodePosition("m2", Side::kBefore).x(), pane * 0.5, 20);
  EXPECT_NEAR(NodePosition("v2").x(), pane + pane * 0.5, 20);
  EXPECT_TRUE(canvas().rect().contains(NodePosition("s2", Side::kBefore)));
  EXPECT_TRUE(canvas().rect().contains(NodePosition("v2", Side::kBefore)));
  EXPECT_FALSE(canvas().PositionOf({module().FindInstruction("v3")->id()}));
}

TEST_F(PatternsWindowTest, StepsThroughPlacesAndOnIntoTheNextPattern) {
  Click("next-step");
  EXPECT_EQ(TextOf("position"), "place 2 of 20");
  EXPECT_EQ(Selection(), "n4");
  table().selectRow(1);
  Settle();
  EXPECT_EQ(TextOf("position"), "place 1 of 1");
  Trigger("previous-change");
  EXPECT_EQ(TextOf("position"), "place 20 of 20");
  EXPECT_EQ(table().currentIndex().row(), 0);
}

TEST_F(PatternsWindowTest, AClickInspectsAndGoingElsewhereShowsTheWholeGraph) {
  ClickNode("s2");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("%s2"));
  EXPECT_TRUE(canvas().subject().is_place());
  window_.workspace().navigator.GoTo(module().FindInstruction("v30"));
  Settle();
  EXPECT_FALSE(canvas().subject().is_place());
  EXPECT_TRUE(canvas().rect().contains(NodePosition("v30")));
  table().selectRow(0);
  Settle();
  Click("whole-graph");
  EXPECT_FALSE(canvas().subject().is_place());
  EXPECT_TRUE(canvas().rect().contains(NodePosition("n2", Side::kBefore)));
}

}  // namespace
}  // namespace hloscope
