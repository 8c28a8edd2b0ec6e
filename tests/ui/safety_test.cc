#include <atomic>

#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPointer>
#include <QTest>
#include <QThreadPool>
#include <QTimer>
#include <absl/strings/str_cat.h>

#include "core/base/file.h"
#include "tests/support/hlo.h"
#include "tests/ui/window_test.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

class SafetyTest : public WindowTest {
 protected:
  // Asks the window to close, and gives the question that it put, if any.
  std::string CloseAndAnswer(QMessageBox::StandardButton answer) {
    std::string question;
    QTimer answering;
    answering.callOnTimeout([&] {
      auto* box = window_.findChild<QMessageBox*>();
      question = box->text().toStdString();
      box->button(answer)->click();
    });
    answering.start();
    window_.close();
    return question;
  }

  void Apply(const char* pass) {
    ClickRow("passes", pass);
    Click("apply");
  }

  // A module on which every job takes a while: its loop runs until the limit on trips.
  QString WriteSlowModule() {
    std::string text = R"(
        always { i = f32[] parameter(0)  ROOT yes = pred[] constant(true) }
        step { i = f32[] parameter(0)  ROOT next = f32[] sine(i) }
        ENTRY main { x = f32[] parameter(0)  v0 = while(x), condition=always, body=step )";
    for (int i = 1; i < 1200; ++i) absl::StrAppend(&text, "v", i, " = negate(v", i - 1, ")\n");
    return Write("slow.hlo", text + "}");
  }

  // Starts one of each kind of job, and waits for none.
  void StartJobs(MainWindow& window) {
    Workspace& workspace = window.workspace();
    workspace.document.PreviewPasses({"algsimp"});
    workspace.runner.Run();
    workspace.runner.FindNan();
    workspace.finder.SetQuery(Q("op:negate"));
    workspace.bisector.Bisect({});
    EXPECT_GT(workspace.activity.running_count(), 0);
  }
};

TEST_F(SafetyTest, ClosingAsksOnlyIfAStageWouldBeLost) {
  OpenExampleFile("inlining");
  Apply("call-inliner");
  EXPECT_EQ(CloseAndAnswer(QMessageBox::Cancel), "There are stages that are not saved.");
  EXPECT_TRUE(window_.isVisible());
  window_.workspace().document.undo_stack().undo();
  EXPECT_EQ(CloseAndAnswer(QMessageBox::Cancel), "");
  EXPECT_FALSE(window_.isVisible());
}

TEST_F(SafetyTest, SavingOneBranchOfTheTimelineLeavesTheOtherUnsaved) {
  OpenExampleFile("inlining");
  Apply("call-inliner");
  ClickRow("timeline", "inlining.hlo");
  Apply("fusion");
  Trigger("save");
  ChooseFile(folder_.filePath(Q("fused.hlo")));
  EXPECT_TRUE(window_.isWindowModified());
  window_.workspace().saver.SaveTimeline(folder_.filePath(Q("all")));
  Settle();
  EXPECT_FALSE(window_.isWindowModified());
}

TEST_F(SafetyTest, ClosingAsksAboutEditedTextUntilItIsApplied) {
  OpenExampleFile("inlining");
  Trigger("edit");
  Find<QPlainTextEdit>("edit-text").insertPlainText(Q("// A note.\n"));
  EXPECT_EQ(CloseAndAnswer(QMessageBox::Cancel), "The edited text has not been applied.");
  Click("edit-preview");
  window_.workspace().document.Apply();
  EXPECT_EQ(CloseAndAnswer(QMessageBox::Discard), "There are stages that are not saved.");
  EXPECT_FALSE(window_.isVisible());
}

TEST_F(SafetyTest, ASaveThatFailsSaysSoAndLeavesTheStageUnsaved) {
  OpenExampleFile("inlining");
  Apply("call-inliner");
  window_.workspace().saver.SaveModule(window_.workspace().document.current()->module,
                                       Q("/dev/full"));
  Settle();
  EXPECT_THAT(TextOf("notice"), HasSubstr("cannot write /dev/full: No space left on device"));
  EXPECT_TRUE(window_.isWindowModified());
}

TEST_F(SafetyTest, ASaveThatLosesSomethingLeavesTheStageUnsaved) {
  OpenExampleFile("inlining");
  Trigger("edit");
  Find<QPlainTextEdit>("edit-text")
      .setPlainText(Q("HloModule m, alias_passthrough_params=true e { x = s32[] constant(1) }"));
  Click("edit-preview");
  Workspace& workspace = window_.workspace();
  workspace.document.Apply();
  workspace.saver.SaveModule(workspace.document.current()->module, folder_.filePath(Q("m.pb")));
  Settle();
  EXPECT_THAT(TextOf("notice"), HasSubstr("alias_passthrough_params is not written"));
  EXPECT_TRUE(window_.isWindowModified());
}

TEST_F(SafetyTest, ASaveThatIsCancelledLeavesTheOldFile) {
  const QString path = Write("old.svg", "old");
  std::atomic<bool> started = false;
  window_.workspace().saver.SaveFile(path, [&](const Cancellation& cancellation) {
    started = true;
    while (!cancellation.cancelled()) QThread::yieldCurrentThread();
    return "new";
  });
  ASSERT_TRUE(QTest::qWaitFor([&] { return started.load(); }, 120'000));
  Trigger("cancel-work");
  ASSERT_TRUE(QThreadPool::globalInstance()->waitForDone(120'000));
  EXPECT_EQ(Must(ReadFile(ToFilePath(path))), "old");
}

TEST_F(SafetyTest, AFileThatOpensLateDoesNotReplaceAStageAppliedMeanwhile) {
  OpenExampleFile("inlining");
  ClickRow("passes", "call-inliner");
  window_.Reload();
  window_.workspace().document.Apply();
  Settle();
  EXPECT_THAT(TextOf("notice"), HasSubstr("unsaved stages"));
  EXPECT_EQ(module().computations().size(), 1);
}

TEST_F(SafetyTest, ReloadingAndSwitchingStageWhileJobsRunShowsTheLastRequest) {
  const QString path = WriteSlowModule();
  window_.Open({path, path, Q("resources/examples/attention.hlo")});
  Settle();
  for (const int pause_ms : {0, 2, 20, 100}) {
    StartJobs(window_);
    QTest::qWait(pause_ms);
    window_.workspace().document.Select(1);
    StartJobs(window_);
    window_.Reload();
    QTest::qWait(pause_ms);
  }
  Trigger("cancel-work");
  ClickRow("timeline", "attention.hlo");
  EXPECT_EQ(TextOf("status"), "9 instructions · 1 computation · verified");
  ClickNode("q_flat");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("dot %q_flat"));
}

TEST_F(SafetyTest, ClosingWhileJobsRunEndsThem) {
  const QString path = WriteSlowModule();
  for (const int pause_ms : {0, 2, 20, 100}) {
    const QPointer<MainWindow> window = MainWindow::Spawn();
    window->Open({path, path});
    ASSERT_TRUE(QTest::qWaitFor([&] { return window->workspace().document.current() != nullptr; },
                                120'000));
    StartJobs(*window);
    QTest::qWait(pause_ms);
    window->close();
    EXPECT_TRUE(QTest::qWaitFor([&] { return window.isNull(); }, 120'000));
    EXPECT_TRUE(QThreadPool::globalInstance()->waitForDone(120'000));
    QCoreApplication::processEvents();  // Their results arrive, for a window that is gone.
  }
}

}  // namespace

}  // namespace hloscope
