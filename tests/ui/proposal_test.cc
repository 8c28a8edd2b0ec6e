#include <string>
#include <vector>

#include <QTabBar>
#include <QTest>
#include <absl/strings/str_cat.h>

#include "tests/ui/window_test.h"
#include "ui/text.h"

namespace hloscope {
namespace {

class ProposalTest : public WindowTest {
 protected:
  void PlanALongerVector() {
    ClickTab("left-tabs", "Loops");
    ClickRow("slots", "1 f32[4]");
    Find<QComboBox>("transformer").setCurrentIndex(1);
    Type("new-shape", "bf16[8]");
    Press(Qt::Key_Return);
  }

  // All that the window says, as text.
  std::string Contents() {
    std::string text = TextPaneLines() + window_.windowTitle().toStdString();
    for (const char* name :
         {"banner-title", "badge", "position", "breadcrumb", "inspector", "step", "status"}) {
      absl::StrAppend(&text, "\n", name, ": ", TextOf(name));
    }
    for (const RowList* list : window_.findChildren<RowList*>()) {
      if (!list->isVisible()) continue;
      absl::StrAppend(&text, "\nat ", list->currentIndex().row(), " of ",
                      RowsOf(qPrintable(list->objectName())));
    }
    for (const QTabBar* bar : window_.findChildren<QTabBar*>())
      absl::StrAppend(&text, bar->currentIndex());
    for (const QAction* action : window_.findChildren<QAction*>())
      text += action->isEnabled() ? '+' : '-';
    return text;
  }

  // Through each kind of change.
  std::vector<std::string> Tour() {
    std::vector<std::string> seen;
    OpenExampleFile("attention");  // Opening the same file again would keep the chosen loop.
    OpenExampleFile("nested_loops");
    PlanALongerVector();
    seen.push_back(Contents());
    for (const char* button : {"retry-infer", "next-step", "toggle-diff", "toggle-diff", "apply"}) {
      Click(button);
      seen.push_back(Contents());
    }
    window_.workspace().document.PreviewPasses({"while_loop_unroller"});
    Settle();
    seen.push_back(Contents());
    for (const char* action : {"next", "discard", "run", "history"}) {
      Trigger(action);
      seen.push_back(Contents());
    }
    Press(Qt::Key_Z, Qt::ControlModifier);
    seen.push_back(Contents());
    return seen;
  }
};

TEST_F(ProposalTest, EachProposalReplacesTheOneBefore) {
  OpenExampleFile("nested_loops");
  Document& document = window_.workspace().document;
  PlanALongerVector();
  ASSERT_NE(document.shape_change(), nullptr);
  document.PreviewCommand(Q("cat"));
  Settle();
  EXPECT_EQ(document.shape_change(), nullptr);
  EXPECT_EQ(TextOf("banner-title"), "Preview: cat");
  EXPECT_EQ(RowsOf("steps"), "");
  PlanALongerVector();
  EXPECT_EQ(document.preview(), nullptr);
  EXPECT_FALSE(document.CanApply());  // It is blocked, and the command's result is gone.
}

TEST_F(ProposalTest, OfTwoThatAreAskedForAtOnceTheLaterWins) {
  OpenExampleFile("nested_loops");
  Document& document = window_.workspace().document;
  const WhileShapeRequest request{module().FindInstruction("outer")->id(),
                                  {1},
                                  module().FindInstruction("outer")->shape().Subshape({2})};
  document.PlanShapeChange(request, &DefaultTransformer());
  document.PreviewPasses({"dce"});
  Settle();
  EXPECT_EQ(TextOf("banner-title"), "Preview: hloscope's dce");
  document.PreviewPasses({"cse"});
  document.PlanShapeChange(request, &DefaultTransformer());
  Settle();
  EXPECT_THAT(TextOf("banner-title"), testing::StartsWith("Slot 1 of %outer"));
}

TEST_F(ProposalTest, TheOrderOfTheListenersIsImmaterial) {
  const std::vector<std::string> expected = Tour();
  for (const uint32_t seed : {1, 2}) {
    window_.workspace().notifier.ShuffleListeners(seed);
    const std::vector<std::string> seen = Tour();
    for (size_t i = 0; i < seen.size(); ++i) ASSERT_EQ(seen[i], expected[i]) << "at " << i;
  }
}

TEST_F(ProposalTest, TheSlotListMayTakeTheFocusAsItsLoopGoes) {
  Write("dump/module_0000.m.before_optimizations.txt", "ENTRY main { x = (s32[]) parameter(0) }");
  Write("dump/module_0000.m.cpu_after_optimizations.txt", R"(
      never { s = (s32[]) parameter(0)  ROOT no = pred[] constant(false) }
      same { ROOT s = (s32[]) parameter(0) }
      ENTRY main { x = (s32[]) parameter(0)  loop = while(x), condition=never, body=same })");
  window_.Open({folder_.filePath(Q("dump"))});
  Settle();
  Press(Qt::Key_N);
  ClickTab("left-tabs", "Loops");
  EXPECT_EQ(Find<RowList>("slots").count(), 1);
  Find<QComboBox>("loops").setFocus();
  Trigger("previous");
  EXPECT_EQ(RowsOf("slots"), "");
}

}  // namespace
}  // namespace hloscope
