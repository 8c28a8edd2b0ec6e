#include <QTest>
#include <absl/strings/str_format.h>

#include "tests/ui/window_test.h"
#include "ui/canvas/graph_view.h"
#include "ui/panels/shapes/dimension_overlay.h"
#include "ui/text.h"
#include "ui/widgets/code_view.h"

namespace hloscope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class ResizingTest : public WindowTest {
 protected:
  ResizingTest() {
    OpenExampleFile("kv_cache");
    ClickTab("left-tabs", "Loops");
  }

  void AskFor(const char* slot, const char* shape) {
    ClickRow("slots", slot);
    Type("new-shape", shape);
    Press(Qt::Key_Return);
  }

  // Clicks the character of the text that follows `start`.
  void ClickTextAfter(const QString& start) {
    auto& text = Find<CodeView>("text");
    int row = 0;
    while (!text.LineAt(row).text.startsWith(start)) ++row;
    QTest::mouseClick(text.viewport(), Qt::LeftButton, {},
                      text.PositionOf(row, static_cast<int>(start.size())));
    Settle();
  }

  // Clicks the dimension that comes so many after the first in sight.
  void ClickDimension(const char* view, size_t number) {
    auto& area = Find<QAbstractScrollArea>(view);
    const auto* overlay =
        static_cast<DimensionOverlay*>(area.findChild<QWidget*>(Q(view) + Q("-dimensions")));
    QTest::mouseClick(area.viewport(), Qt::LeftButton, {},
                      overlay->spots().at(number).rect.center().toPoint());
    Settle();
  }

  // The lines that have a ring, with ‹› for it.
  std::string RingedLines() {
    QString all;
    const auto& text = Find<CodeView>("text");
    for (int row = 0; row < text.count(); ++row) {
      CodeLine line = text.LineAt(row);
      for (auto ring = line.ringed.rbegin(); ring != line.ringed.rend(); ++ring) {
        line.text.insert(ring->second, Q("›")).insert(ring->first, Q("‹"));
      }
      if (!line.ringed.empty()) all += line.text + u'\n';
    }
    return all.toStdString();
  }
};

TEST_F(ResizingTest, TheFirstTryGetsThroughAndSaysHowAndAtWhatCost) {
  AskFor("2 f32[2,8,8]", "f32[2,32,8]");
  EXPECT_EQ(TextOf("badge"), "✓ nothing blocks it");
  EXPECT_THAT(TextOf("plan"), AllOf(HasSubstr("By follow"), HasSubstr("1.3 KiB → 4.3 KiB")));
  Click("try-infer");
  EXPECT_THAT(TextOf("badge"), HasSubstr("blocked"));
}

TEST_F(ResizingTest, TheTextGetsAnAdapterWhenItsStepComes) {
  AskFor("2 f32[2,8,8]", "bf16[2,8,8]");
  EXPECT_THAT(TextOf("plan"), HasSubstr("By infer, with adapters"));
  ClickRow("steps", "%old_keys");
  EXPECT_THAT(TextPaneLines(),
              AllOf(HasSubstr("+ %old_keys = bf16[2,8,8]"), Not(HasSubstr("convert"))));
  ClickRow("steps", "adapter %keys");
  EXPECT_THAT(TextPaneLines(),
              AllOf(HasSubstr("bf16[2,1,8] convert(%key)"), Not(HasSubstr("convert(%token)"))));
  const auto& text = Find<CodeView>("text");
  EXPECT_THAT(text.LineAt(text.current()).text.toStdString(), HasSubstr("convert(%key)"));
  Click("discard");
  EXPECT_THAT(TextPaneLines(), Not(HasSubstr("bf16")));
}

TEST_F(ResizingTest, TheGraphGetsAnAdaptersBoxWhenItsStepComes) {
  AskFor("2 f32[2,8,8]", "bf16[2,8,8]");
  const auto& canvas = Find<GraphView>("canvas");
  ClickRow("steps", "%old_keys");
  EXPECT_TRUE(canvas.subject().added.empty());
  ClickRow("steps", "adapter %keys");
  ASSERT_EQ(canvas.subject().added.size(), 1);
  const InstructionId convert = canvas.subject().added[0];
  EXPECT_EQ(canvas.subject().planned->Find(convert)->opcode(), Opcode::kConvert);
  const int y = canvas.PositionOf({convert}).value().y();
  EXPECT_LT(NodePosition("key").y(), y);
  EXPECT_LT(y, NodePosition("keys").y());
  ClickRow("steps", "%old_keys");
  EXPECT_FALSE(canvas.PositionOf({convert}).has_value());
}

TEST_F(ResizingTest, ADimensionCanBeChosenInTheSlotsAndInTheInspector) {
  ClickDimension("slots", 3);
  EXPECT_THAT(TextOf("dimension"), HasSubstr("%decode {2} f32[2,‹8›,8]"));
  ClickTab("bottom-tabs", "Slots");
  ClickDimension("slot-table", 0);
  EXPECT_THAT(TextOf("dimension"), HasSubstr("%decode {1} f32[‹2›,8]"));
  ClickRow("slots", "2 f32[2,8,8]");
  ClickDimension("inspector", 2);
  EXPECT_THAT(TextOf("dimension"), HasSubstr("%old_keys f32[2,8,‹8›]"));
}

TEST_F(ResizingTest, SeveralSlotsChangeInOnePlan) {
  AskFor("2 f32[2,8,8]", "bf16[2,8,8]");
  Click("another-slot");
  EXPECT_EQ(TextOf("kept-slots"), "With slot 2 as bf16[2,8,8]");
  AskFor("3 f32[2,8,8]", "f16[2,8,8]");
  EXPECT_EQ(TextOf("banner-title"), "Slots 2, 3 of %decode");
  Click("apply");
  EXPECT_EQ(module().header().entry_layout.ToString(),
            "(f32[2,8], bf16[2,8,8], f16[2,8,8], f32[8,8])->f32[2,8]");
  EXPECT_EQ(TextOf("kept-slots"), "(hidden)");
}

TEST_F(ResizingTest, ClickingADimensionLightsThoseTiedToItAndOffersANewSize) {
  ClickTextAfter(Q("%key_cache = f32[2,"));
  EXPECT_THAT(RingedLines(),
              AllOf(HasSubstr("%value_cache = f32[2,‹8›,8]"),
                    HasSubstr("(s32[], f32[2,8], f32[2,‹8›,8], f32[2,‹8›,8], f32[8,8]) while"),
                    Not(HasSubstr("%prompt ="))));
  EXPECT_THAT(TextOf("dimension"), HasSubstr("%value_cache"));
  Type("new-size", "20");
  Press(Qt::Key_Return);
  EXPECT_EQ(TextOf("banner-title"), "8 → 20 in dimension 1 of %key_cache");
  EXPECT_EQ(RingedLines(), "");
  Click("apply");
  EXPECT_EQ(module().FindInstruction("mask")->shape().ToString(), "pred[2,20]");
}

TEST_F(ResizingTest, ALongPlanIsGroupedWithItsPlumbingFolded) {
  std::string text = "ENTRY main { v0 = f32[4] parameter(0)\n";
  for (int i = 1; i <= 150; ++i) {
    absl::StrAppendFormat(&text, "v%d = f32[4] sine(v%d), metadata={op_name=\"part%d/sin\"}\n", i,
                          i - 1, i / 100);
  }
  OpenText(text + "}");
  ClickTextAfter(Q("%v0 = f32["));
  Type("new-size", "6");
  Click("resize");
  EXPECT_THAT(RowsOf("steps"), AllOf(HasSubstr("▸ part1"), Not(HasSubstr("%v120"))));
  ClickRow("steps", "part1");
  ClickRow("steps", "%v120");
  EXPECT_EQ(Selection(), "v120");
}

}  // namespace
}  // namespace hloscope
