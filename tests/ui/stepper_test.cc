#include <QTest>

#include "tests/ui/window_test.h"
#include "ui/text.h"
#include "ui/widgets/row_list.h"
#include "ui/widgets/table.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class StepperTest : public WindowTest {
 protected:
  StepperTest() {
    OpenExampleFile("nested_loops");
    ClickTab("left-tabs", "Loops");
  }

  // By the default transformer.
  void Ask(const char* slot, const char* shape) {
    Find<QComboBox>("transformer").setCurrentIndex(1);
    ClickRow("slots", slot);
    Type("new-shape", shape);
    Press(Qt::Key_Return);
  }
};

TEST_F(StepperTest, ListsTheSlotsWithTheirRoles) {
  EXPECT_EQ(Find<QComboBox>("loops").currentText().toStdString(), "while %outer · 10 trips");
  EXPECT_THAT(RowsOf("slots"), StartsWith("0 s32[] counter\n1 f32[4] x updated\n"));
  EXPECT_THAT(RowsOf("slots"),
              HasSubstr("2 f32[4,4] weights read only\n3 f32[] updated\n4 s32[2] label carried"));
  ClickRow("slots", "2 f32[4,4]");
  EXPECT_EQ(Selection(), "matrix");
}

TEST_F(StepperTest, TheSlotTableSortsAndFilters) {
  ClickTab("bottom-tabs", "Slots");
  auto& table = Find<RecordTable>("slot-table");
  table.sortByColumn(2, Qt::DescendingOrder);
  EXPECT_EQ(table.model()->index(0, 1).data().toString().toStdString(), "f32[4,4]");
  Type("slot-filter", "new_sum");
  ASSERT_EQ(table.model()->rowCount(), 1);
  QTest::mouseClick(table.viewport(), Qt::LeftButton, {},
                    table.visualRect(table.model()->index(0, 1)).center());
  EXPECT_EQ(Selection(), "sum");
}

TEST_F(StepperTest, TheChosenSlotStaysInViewWhenItsListShrinks) {
  ClickRow("slots", "4 s32[2]");
  auto& list = Find<RowList>("slots");
  list.LimitHeight(2);
  Settle();
  EXPECT_TRUE(list.viewport()->rect().contains(list.visualRect(list.currentIndex()).center()));
}

TEST_F(StepperTest, FollowsTheChangeIntoNestedLoopsAndBack) {
  Ask("1 f32[4]", "bf16[8]");
  EXPECT_EQ(TextOf("banner-title"), "Slot 1 of %outer:  f32[4] → bf16[8]");
  EXPECT_EQ(TextOf("badge"), "! blocked at step 10");
  EXPECT_EQ(TextOf("blocker"), "Blocked by %flip in inner_body");
  EXPECT_FALSE(Find<QPushButton>("apply").isEnabled());
  EXPECT_EQ(Selection(), "x");

  for (int step = 1; step < 6; ++step) Press(Qt::Key_N);
  EXPECT_EQ(TextOf("breadcrumb"), "nested_loops.hlo › main › while %outer › body");
  EXPECT_THAT(TextOf("step"), StartsWith("Step 6 tuple %inner_init"));
  EXPECT_THAT(RowsOf("steps"),
              HasSubstr("✓ body: get-tuple-element %v\n▶ body: tuple %inner_init\n· "));

  ClickRow("steps", "%flip");
  EXPECT_THAT(TextOf("breadcrumb"), HasSubstr("body › while %inner › body"));
  EXPECT_TRUE(Find<GraphView>("canvas").rect().contains(NodePosition("flip")));
  for (int step = 10; step > 3; --step) Click("previous-step");
  EXPECT_EQ(Selection(), "outer");
  EXPECT_EQ(TextOf("breadcrumb"), "nested_loops.hlo › main");
  EXPECT_EQ(TextOf("status"), "Nothing has been changed yet");
}

TEST_F(StepperTest, InferenceGetsPastTheBlockerAndTheChangeAppliesAsOneStage) {
  Ask("1 f32[4]", "bf16[8]");
  Click("retry-infer");
  EXPECT_EQ(TextOf("badge"), "✓ nothing blocks it");
  Click("toggle-diff");
  EXPECT_THAT(TextPaneLines(), HasSubstr("+ %flip = bf16[8] negate(%w)"));
  Click("toggle-diff");
  EXPECT_THAT(TextOf("position"), StartsWith("step 1 of"));

  Click("apply");
  EXPECT_EQ(module().FindInstruction("flip")->shape().ToString(), "bf16[8]");
  EXPECT_THAT(TextOf("status"), HasSubstr("verified"));
  EXPECT_THAT(RowsOf("slots"), HasSubstr("1 bf16[8]"));
  Press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(module().FindInstruction("flip")->shape().ToString(), "f32[4]");
}

TEST_F(StepperTest, OffersAdaptersWhereTheyWouldDo) {
  Ask("2 f32[4,4]", "bf16[4,4]");
  EXPECT_THAT(TextOf("blocker"), HasSubstr("%total"));
  Click("retry-adapt");
  EXPECT_THAT(RowsOf("steps"), HasSubstr("adapter %total"));
  EXPECT_TRUE(Find<QPushButton>("apply").isEnabled());
}

TEST_F(StepperTest, PlayingMovesOnByItself) {
  Ask("4 s32[2]", "s64[3]");
  Click("play");
  ASSERT_TRUE(QTest::qWaitFor([this] { return window_.workspace().stepper.index() > 0; }, 60'000));
  Click("discard");
  EXPECT_FALSE(window_.workspace().stepper.playing());
  EXPECT_EQ(TextOf("banner"), "(hidden)");
}

TEST_F(StepperTest, FlagsAMistypedShapeAsItIsTyped) {
  ClickRow("slots", "1 f32[4]");
  Type("new-shape", "float32[8]");
  EXPECT_THAT(TextOf("shape-error"), HasSubstr("float32"));
  Type("new-shape", "f32[8]");
  EXPECT_EQ(TextOf("shape-error"), "(hidden)");
}

}  // namespace
}  // namespace hloscope
