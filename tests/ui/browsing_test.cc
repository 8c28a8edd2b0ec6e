#include <QAccessible>
#include <QClipboard>
#include <QDBusConnection>
#include <QDBusMessage>
#include <QMimeData>
#include <QSignalSpy>
#include <QTest>
#include <QWheelEvent>
#include <QWindow>

#include "tests/ui/window_test.h"
#include "ui/document/settings.h"
#include "ui/text.h"
#include "ui/theme/desktop_scheme.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using testing::Not;
using BrowsingTest = WindowTest;

TEST_F(BrowsingTest, TheInspectorAndTheTextFollowTheSelection) {
  OpenExampleFile("attention");
  EXPECT_EQ(TextOf("status"), "9 instructions · 1 computation · verified");
  ClickNode("q_flat");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("dot %q_flat Sums products"));
  EXPECT_THAT(TextOf("inspector"), HasSubstr("operand 1 %wq"));
  EXPECT_THAT(TextOf("inspector"), HasSubstr("flops 131 k"));
  EXPECT_THAT(TextOf("inspector"), HasSubstr("model.py:41"));
  EXPECT_THAT(TextPaneLines(), HasSubstr("> %q_flat = f32[32,32] dot("));

  auto& text = Find<CodeView>("text");
  QTest::mouseClick(text.viewport(), Qt::LeftButton, {}, text.PositionOf(text.current() + 1));
  EXPECT_EQ(Selection(), "q");
  Press(Qt::Key_C, Qt::ControlModifier);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
              HasSubstr("reshape(%q_flat), metadata="));
}

TEST_F(BrowsingTest, PansAndZooms) {
  OpenExampleFile("attention");
  auto& canvas = Find<GraphView>("canvas");
  const QPoint before = NodePosition("q");
  QTest::mousePress(&canvas, Qt::LeftButton, {}, {10, 200});
  QTest::mouseMove(&canvas, {50, 230});
  QTest::mouseRelease(&canvas, Qt::LeftButton, {}, {50, 230});
  EXPECT_EQ(NodePosition("q"), before + QPoint(40, 30));

  const QPoint pointer = NodePosition("q");
  QWheelEvent wheel(pointer, canvas.mapToGlobal(pointer), {}, {0, 240}, {}, Qt::ControlModifier,
                    Qt::NoScrollPhase, false);
  QApplication::sendEvent(&canvas, &wheel);
  Settle();
  EXPECT_GT(canvas.camera().zoom, 1);
  EXPECT_LE((NodePosition("q") - pointer).manhattanLength(), 2);
}

TEST_F(BrowsingTest, EntersCallsAndComesBack) {
  OpenExampleFile("inlining");
  DoubleClickNode("y");
  ClickNode("activation");
  Press(Qt::Key_Return);
  EXPECT_EQ(TextOf("breadcrumb"),
            "inlining.hlo › main › call %y › layer › call %activation › relu");
  EXPECT_THAT(TextPaneLines(), HasSubstr("maximum("));
  Press(Qt::Key_Backspace);
  Press(Qt::Key_Backspace);
  EXPECT_EQ(Selection(), "y");
  Press(Qt::Key_Left, Qt::AltModifier);
  EXPECT_EQ(TextOf("breadcrumb"), "inlining.hlo › main › call %y › layer");
  Press(Qt::Key_Right, Qt::AltModifier);
  EXPECT_EQ(Selection(), "y");
}

TEST_F(BrowsingTest, APinchZoomsAtTheFingers) {
  OpenExampleFile("attention");
  auto& canvas = Find<GraphView>("canvas");
  const QPoint fingers = NodePosition("q");
  const double before = canvas.camera().zoom;
  QNativeGestureEvent pinch(Qt::ZoomNativeGesture, QPointingDevice::primaryPointingDevice(), 2,
                            fingers, fingers, canvas.mapToGlobal(fingers), 0.5, {});
  QApplication::sendEvent(&canvas, &pinch);
  Settle();
  EXPECT_DOUBLE_EQ(canvas.camera().zoom, before * 1.5);
  EXPECT_LE((NodePosition("q") - fingers).manhattanLength(), 2);
}

TEST_F(BrowsingTest, WhatIsInsideACallOpenedInPlaceIsSelectedThere) {
  OpenExampleFile("inlining");
  ClickNode("y");
  Trigger("open-in-place");
  ClickNode("activation");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("call %activation"));
  EXPECT_THAT(TextPaneLines(), HasSubstr("%y = "));
  Press(Qt::Key_Return);
  EXPECT_THAT(TextOf("breadcrumb"), testing::EndsWith("layer › call %activation › relu"));
}

TEST_F(BrowsingTest, ADroppedFileOpensAndBecomesRecent) {
  const QString path = Write("dropped.hlo", "e { c = s32[] constant(1) }");
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(path)});
  QDragEnterEvent enter({600, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window_.windowHandle(), &enter);
  QDropEvent drop({600, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
  QApplication::sendEvent(window_.windowHandle(), &drop);
  Settle();
  EXPECT_EQ(TextOf("breadcrumb"), "dropped.hlo › e");
  EXPECT_EQ(RecentFiles().value(0), path);
}

TEST_F(BrowsingTest, TheThemeFollowsTheDesktopUnlessOneIsChosen) {
  const auto prefer = [](uint scheme) {
    QSignalSpy heard(qApp->findChild<DesktopScheme*>(), &DesktopScheme::changed);
    QDBusMessage signal =
        QDBusMessage::createSignal(Q("/org/freedesktop/portal/desktop"),
                                   Q("org.freedesktop.portal.Settings"), Q("SettingChanged"));
    signal << Q("org.freedesktop.appearance") << Q("color-scheme")
           << QVariant::fromValue(QDBusVariant(scheme));
    QDBusConnection::sessionBus().send(signal);
    ASSERT_TRUE(heard.wait(120'000));
  };
  ApplyTheme(ThemeChoice::kSystem);
  prefer(1);
  EXPECT_TRUE(CurrentTheme().dark);
  prefer(0);
  EXPECT_FALSE(CurrentTheme().dark);
  ApplyTheme(ThemeChoice::kLight);
  prefer(1);
  EXPECT_FALSE(CurrentTheme().dark);
  prefer(0);
}

TEST_F(BrowsingTest, EveryControlHasANameForScreenReaders) {
  OpenExampleFile("nested_loops");
  for (QWidget* widget : window_.findChildren<QWidget*>()) {
    if (!(widget->focusPolicy() & Qt::TabFocus) || widget->focusProxy() != nullptr) continue;
    // A hidden button gets its text when it is shown, and a combo box speaks for its list.
    if ((widget->inherits("QPushButton") && !widget->isVisible()) || widget->window() != &window_)
      continue;
    EXPECT_FALSE(QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty())
        << widget->metaObject()->className() << " in "
        << widget->parent()->metaObject()->className();
  }
}

TEST_F(BrowsingTest, ArrowKeysWalkTheGraph) {
  OpenExampleFile("attention");
  ClickNode("scores");
  Press(Qt::Key_Up);
  EXPECT_EQ(Selection(), "q");
  Press(Qt::Key_Right);
  EXPECT_EQ(Selection(), "k");
  Press(Qt::Key_Down);
  EXPECT_EQ(Selection(), "scores");
}

TEST_F(BrowsingTest, SearchGoesIntoOtherComputations) {
  OpenExampleFile("inlining");
  Press(Qt::Key_Slash);
  ASSERT_TRUE(Find<QLineEdit>("search").hasFocus());
  Type("search", "op:maximum");
  EXPECT_EQ(RowsOf("hits"), "%positive maximum f32[4,8] relu\n");
  Press(Qt::Key_Return);
  EXPECT_EQ(Selection(), "positive");
  EXPECT_THAT(TextOf("breadcrumb"), HasSubstr("› relu"));
}

TEST_F(BrowsingTest, TheOutlineLeadsToComputations) {
  OpenExampleFile("inlining");
  ClickTab("left-tabs", "Outline");
  ClickRow("outline", "layer");
  EXPECT_EQ(RowsOf("outline"), "Calls\n▾ main 13\n▾ layer 8\nrelu 4\n");
  EXPECT_THAT(TextOf("breadcrumb"), HasSubstr("call %hidden › layer"));
}

TEST_F(BrowsingTest, ABrokenModuleOpensOnItsProblems) {
  OpenText("ENTRY main {\n x = f32[4] parameter(0)\n ROOT y = f32[5] negate(x)\n}");
  EXPECT_THAT(TextOf("status"), HasSubstr("1 problem"));
  ClickRow("problems", "%y");
  EXPECT_EQ(Selection(), "y");
  EXPECT_THAT(RowsOf("problems"), HasSubstr("line 3"));
}

TEST_F(BrowsingTest, AFileThatCannotBeReadLeavesWhatIsOpen) {
  OpenExampleFile("attention");
  OpenText("ENTRY main {\n x = f32[4 parameter(0)\n}", "cut.hlo");
  EXPECT_THAT(TextOf("notice"), HasSubstr("cut.hlo:2:"));
  EXPECT_EQ(module().name(), "attention");
}

TEST_F(BrowsingTest, MarkupInAModuleStaysText) {
  OpenText(
      R"(ENTRY main { x = f32[] parameter(0), metadata={op_name="<b>a</b>&amp;%1<img src=x>"} })");
  ClickNode("x");
  EXPECT_THAT(TextOf("inspector"), HasSubstr("<b>a</b>&amp;%1<img src=x>"));
}

TEST_F(BrowsingTest, OffersToReloadAFileThatChanged) {
  OpenText("HloModule first\nENTRY main { x = f32[] parameter(0) }");
  Write("module.hlo", "HloModule second\nENTRY main { x = f32[] parameter(0) }");
  ASSERT_TRUE(QTest::qWaitFor([this] { return Find<QWidget>("notice").isVisible(); }, 60'000));
  Click("notice-offer");
  EXPECT_EQ(module().name(), "second");
}

TEST_F(BrowsingTest, EveryExampleOpensOnWhatItsLessonIsAbout) {
  for (const Example& example : Examples()) {
    SCOPED_TRACE(example.name);
    window_.OpenExample(example);
    Settle();
    EXPECT_THAT(TextOf("lesson"), HasSubstr(example.title));
    EXPECT_EQ(TextOf("notice"), "(hidden)");
    EXPECT_EQ(Find<QWidget>("banner").isVisible(),
              !example.passes.empty() || example.while_request);
    if (!example.passes.empty()) {
      EXPECT_THAT(TextOf("badge"), Not(HasSubstr("!")));
    }
  }
}

TEST_F(BrowsingTest, TheGalleryIsOfferedAtTheStart) {
  window_.Welcome();
  Settle();
  Click("more-examples");
  ClickRow("examples", "Inline calls");
  Click("open-example");
  EXPECT_EQ(TextOf("banner-title"), "Preview: hloscope's call-inliner");
}

TEST_F(BrowsingTest, ADoubleClickInTheGalleryOpensTheExample) {
  Trigger("examples");
  ClickRow("examples", "Inline calls");
  const auto& list = Find<RowList>("examples");
  QTest::mouseDClick(list.viewport(), Qt::LeftButton, {},
                     list.visualRect(list.currentIndex()).center());
  Settle();
  EXPECT_EQ(TextOf("banner-title"), "Preview: hloscope's call-inliner");
}

}  // namespace
}  // namespace hloscope
