#include <QClipboard>
#include <QGuiApplication>
#include <QTableView>
#include <QTest>
#include <QThreadPool>
#include <absl/strings/str_cat.h>

#include "core/base/file.h"
#include "tests/support/hlo.h"
#include "tests/ui/window_test.h"
#include "ui/document/settings.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

std::string ModuleWith(absl::string_view body) {
  return absl::StrCat("HloModule f\nENTRY main {\n x = f32[4] parameter(0)\n", body, "\n}\n");
}

const char kFirst[] = "e = f32[4] exponential(x)\n c = f32[4] copy(e)\n ROOT y = f32[4] add(c, x)";
const char kNoCopy[] = "e = f32[4] exponential(x)\n ROOT y = f32[4] add(e, x)";
const char kWrong[] = "e = f32[4] exponential(x)\n ROOT y = f32[4] subtract(e, x)";

class DumpTest : public WindowTest {
 protected:
  void OpenDump() {
    Write("dump/module_0001.f.before_optimizations.txt", ModuleWith(kFirst));
    Write("dump/module_0001.f.0000.tidy.after_idle.before_algsimp.txt", ModuleWith(kFirst));
    Write("dump/module_0001.f.0001.tidy.after_algsimp.before_cut.txt", ModuleWith(kNoCopy));
    Write("dump/module_0001.f.0002.tidy.after_cut.before_wrong.txt", "HloModule f\nENTRY ma");
    Write("dump/module_0001.f.0003.late.after_wrong.before_pipeline-end.txt", ModuleWith(kWrong));
    window_.Open({folder_.filePath(Q("dump"))});
    Settle();
  }
};

TEST_F(DumpTest, ListsStagesByPipelineAndFoldsThoseThatChangedNothing) {
  OpenDump();
  EXPECT_THAT(RowsOf("timeline"),
              testing::StartsWith("before optimizations 4\ntidy\n0001 algsimp -1"));
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("cut unreadable\nlate\n0003 wrong"));
  Click("show-all-stages");
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("tidy\n0000 idle\n"));
}

TEST_F(DumpTest, TheLastStageIsListedEvenIfNothingChanged) {
  Write("dump/module_0001.f.cpu_after_optimizations.txt", ModuleWith(kWrong));
  OpenDump();
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("after optimizations"));
}

TEST_F(DumpTest, AnErrorGoesWithTheNextSuccess) {
  OpenDump();
  window_.Open({folder_.filePath(Q("missing.hlo"))});
  Settle();
  EXPECT_NE(TextOf("notice"), "(hidden)");
  ClickRow("passes", "dce");
  EXPECT_EQ(TextOf("notice"), "(hidden)");
  OpenText(ModuleWith(kFirst));
  ClickNode("e");
  Trigger("focus-paths");
  EXPECT_EQ(TextOf("notice"), "Select one instruction, then another.");
  Trigger("focus-near");
  EXPECT_EQ(TextOf("notice"), "(hidden)");
}

TEST_F(DumpTest, ShowsWhatAPassDidAndKeepsTheSelection) {
  OpenDump();
  ClickNode("e");
  Press(Qt::Key_N);
  EXPECT_EQ(TextOf("banner-title"), "0000 → 0001 algsimp");
  EXPECT_THAT(TextPaneLines(), HasSubstr("- %c = "));
  const QPoint place = NodePosition("e");
  Press(Qt::Key_N);
  EXPECT_EQ(TextOf("banner-title"), "0001 → 0003 wrong");
  EXPECT_EQ(Selection(), "e");
  EXPECT_EQ(NodePosition("e"), place);
  ClickRow("timeline", "cut");
  EXPECT_THAT(TextOf("notice"), HasSubstr("after_cut"));
}

TEST_F(DumpTest, HistoryLinksToTheDiffThatRemovedAnInstruction) {
  OpenDump();
  ClickNode("c");
  Press(Qt::Key_H);
  EXPECT_THAT(RowsOf("history-events"), HasSubstr("removed by algsimp"));
  EXPECT_THAT(RowsOf("history-events"), HasSubstr("stage 0001"));
  auto& events = Find<RowList>("history-events");
  events.setFocus();
  Press(Qt::Key_End);
  EXPECT_THAT(TextOf("banner-title"), HasSubstr("→ 0001 algsimp"));
  EXPECT_EQ(Selection(), "c");
}

TEST_F(DumpTest, BisectOpensTheDiffAtFault) {
  OpenDump();
  Press(Qt::Key_F7);
  EXPECT_EQ(TextOf("notice-text"), "Bisect: results first differ at wrong (stage 0003), in %y.");
  Click("notice-details");
  EXPECT_THAT(TextOf("notice-text"), HasSubstr("Skipped cut"));
  EXPECT_EQ(TextOf("banner-title"), "0001 → 0003 wrong");
  EXPECT_EQ(Selection(), "y");
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("✓ algsimp"));
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("! wrong"));

  const QString saved = folder_.filePath(Q("reproducer"));
  QDir().mkdir(saved);
  Trigger("save-reproducer");
  ChooseFile(saved);
  EXPECT_THAT(Must(ReadFile(ToFilePath(saved) / "after.hlo")), HasSubstr("subtract"));
}

TEST_F(DumpTest, OurPassOnARecordedStageIsSavedWithTheTimeline) {
  OpenDump();
  ClickRow("passes", "algsimp");
  Click("apply");
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("Made by hloscope\nhloscope's algsimp"));
  const QString saved = folder_.filePath(Q("saved"));
  QDir().mkdir(saved);
  Trigger("save-timeline");
  ChooseFile(saved);
  window_.Open({saved});
  Settle();
  EXPECT_EQ(window_.workspace().document.timeline().recorded_count(), 5);
}

TEST_F(DumpTest, TwoFilesOpenAsADiffThatExportsAsAReport) {
  window_.Open({Write("a.hlo", ModuleWith(kFirst)), Write("b.hlo", ModuleWith(kNoCopy))});
  Settle();
  EXPECT_EQ(TextOf("banner-title"), "a.hlo → b.hlo");
  EXPECT_THAT(TextOf("badge"), HasSubstr("same results"));
  ClickTab("bottom-tabs", "Changes");
  Find<QTableView>("changes").selectRow(0);
  Settle();
  EXPECT_EQ(Selection(), "c");
  Trigger("export-report");
  ChooseFile(folder_.filePath(Q("r.html")));
  EXPECT_THAT(Must(ReadFile(ToFilePath(folder_.filePath(Q("r.html"))))), HasSubstr("same results"));
}

TEST_F(DumpTest, PastingOpensTheHloInTheClipboard) {
  OpenText(ModuleWith(kFirst));
  QGuiApplication::clipboard()->setText(Q("INTERNAL: no good: %a = f32[2] abs(f32[2] %x)"));
  Trigger("open-clipboard");
  EXPECT_EQ(module().entry()->root()->name(), "a");
}

TEST_F(DumpTest, ASwitchIgnoresLayouts) {
  window_.Open({Write("a.hlo", "ENTRY main { x = f32[2,3]{1,0} iota(), iota_dimension=0 }"),
                Write("b.hlo", "ENTRY main { x = f32[2,3]{0,1} iota(), iota_dimension=0 }")});
  Settle();
  EXPECT_THAT(TextOf("status"), HasSubstr("1 changed"));
  for (QAction* action : window_.findChildren<QAction*>()) {
    if (action->iconText() == Q("Ignore Layouts")) action->trigger();
  }
  Settle();
  EXPECT_THAT(TextOf("status"), testing::EndsWith("verified"));
  EXPECT_EQ(TextOf("banner-title"), "a.hlo → b.hlo");
}

TEST_F(DumpTest, PreviewsWhatACommandPrints) {
  OpenText(ModuleWith(kFirst));
  SaveCommand(Q("sed \"s/ add(/ subtract(/\" {}"));
  Press(Qt::Key_B, Qt::ControlModifier);
  EXPECT_EQ(TextOf("banner-title"), "Preview: sed");
  EXPECT_THAT(TextOf("badge"), testing::StartsWith("! "));

  // No shell is involved, so this is a file's name, and not a second command.
  SaveCommand(Q("cat ;true"));
  Press(Qt::Key_B, Qt::ControlModifier);
  EXPECT_THAT(TextOf("notice"), testing::StartsWith("cat exited with 1\n"));
  EXPECT_THAT(TextOf("notice"), HasSubstr(";true"));
}

TEST_F(DumpTest, ACommandCanBeCancelled) {
  OpenText(ModuleWith(kFirst));
  window_.workspace().document.PreviewCommand(Q("sleep 600"));
  Trigger("cancel-work");
  EXPECT_TRUE(QThreadPool::globalInstance()->waitForDone(120'000));
  EXPECT_EQ(TextOf("banner"), "(hidden)");
}

TEST_F(DumpTest, ALongNameIsWrappedRatherThanCut) {
  Write(
      "dump/module_0001.f.0004.late.after_while-loop-invariant-code-motion-once-more.before_x.txt",
      ModuleWith(kFirst));
  OpenDump();
  const auto& timeline = Find<RowList>("timeline");
  const int last = timeline.count() - 1;
  EXPECT_EQ(timeline.LinesAt(last).join(QString()),
            Q("while-loop-invariant-code-motion-once-more"));
  EXPECT_GT(timeline.sizeHintForRow(last), timeline.sizeHintForRow(0));
}

TEST_F(DumpTest, TheTimelineHasTheRoomWhileADumpIsOpen) {
  OpenDump();
  EXPECT_GT(Find<QWidget>("timeline").height(), Find<QWidget>("passes").height());
  OpenText(ModuleWith(kFirst));
  EXPECT_LT(Find<QWidget>("timeline").height(), Find<QWidget>("passes").height());
}

}  // namespace
}  // namespace hloscope
