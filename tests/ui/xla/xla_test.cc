#include <QApplication>
#include <QClipboard>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTest>

#include "core/xla/compile.h"
#include "tests/support/hlo.h"
#include "tests/support/real_xla.h"
#include "tests/ui/window_test.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

class RealXlaWindowTest : public WindowTest {
 protected:
  void SetUp() override { HLOSCOPE_SKIP_WITHOUT_XLA(); }

  QString Record(const char* text, const char* name, const XlaOptions& options = {}) {
    const QString dump = folder_.filePath(Q(name));
    Must(CompileWithXla(*ReadModule("", text).module, ToFilePath(dump), options));
    return dump;
  }
  std::string Notice() { return Find<QWidget>("notice").accessibleName().toStdString(); }
};

TEST_F(RealXlaWindowTest, APassOfXlasPreviewsChainsAndAppliesAfterItsImport) {
  OpenText(kWorkForXla);
  Type("pass-filter", "xla:");
  ClickRow("passes", "List XLA's passes");
  ClickRow("passes", "xla:algsimp");
  EXPECT_EQ(TextOf("banner-title"), "Preview: XLA's algsimp, after XLA's import");
  EXPECT_THAT(TextOf("badge"), HasSubstr("same results"));
  ClickRow("passes", "xla:cse", Qt::ControlModifier);
  Click("apply");
  EXPECT_THAT(RowsOf("timeline"), testing::ContainsRegex("XLA's import.*\nXLA's algsimp, cse"));
  window_.workspace().document.undo_stack().setIndex(0);
  Settle();
  EXPECT_EQ(RowsOf("timeline"), "module.hlo 8\n");
}

TEST_F(RealXlaWindowTest, StableHloCanBePastedAndEdited) {
  const QString mlir = Q(R"(func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = stablehlo.%1 %x : tensor<4xf32>
    return %0 : tensor<4xf32>
  })");
  const auto with = [&](const char* op) { return QString(mlir).replace(Q("%1"), Q(op)); };
  Document& document = window_.workspace().document;
  QApplication::clipboard()->setText(with("tanh"));
  window_.OpenClipboard();
  Settle();
  EXPECT_EQ(document.current()->module->entry()->root()->opcode(), Opcode::kTanh);
  Trigger("edit");
  Find<QPlainTextEdit>("edit-text").setPlainText(with("negate"));
  Click("edit-preview");
  ASSERT_NE(document.preview(), nullptr);
  EXPECT_EQ(document.preview()->module->entry()->root()->opcode(), Opcode::kNegate);
}

TEST_F(RealXlaWindowTest, OneClickComparesOurResultWithXlas) {
  OpenText(kLoopThatXlaBreaks);
  ClickRow("passes", "simplify-while-loops");
  Click("compare-with-xla");
  EXPECT_EQ(TextOf("banner-title"), "hloscope's simplify-while-loops → XLA's simplify-while-loops");
  EXPECT_THAT(TextOf("badge"), HasSubstr("differ"));
}

TEST_F(RealXlaWindowTest, CompilingOpensATimelineInANewWindow) {
  OpenText(kWorkForXla);
  Trigger("compile");
  Click("xla-compile");
  MainWindow* other = nullptr;
  for (QWidget* widget : QApplication::topLevelWidgets()) {
    if (auto* window = qobject_cast<MainWindow*>(widget); window && window != &window_)
      other = window;
  }
  ASSERT_NE(other, nullptr);
  const Timeline& timeline = other->workspace().document.timeline();
  ASSERT_TRUE(QTest::qWaitFor([&] { return timeline.size() > 2; }, 60'000));
  EXPECT_EQ(timeline.Label(1), "import");
  EXPECT_EQ(RowsOf("timeline"), "module.hlo 8\n");
}

TEST_F(RealXlaWindowTest, ABisectionOffersToBeConfirmed) {
  window_.Open({Record(kLoopThatXlaBreaks, "dump")});
  Settle();
  Trigger("bisect");
  Click("notice-offer");
  EXPECT_THAT(Notice(), HasSubstr("wrong with simplify-while-loops, and right without it"));
}

TEST_F(RealXlaWindowTest, TwoDumpsOpenOnTheDiffOfTheirEnds) {
  window_.Open(
      {Record(kWorkForXla, "a"), Record(kWorkForXla, "b", {.disabled_passes = {"algsimp"}})});
  Settle();
  EXPECT_EQ(TextOf("banner-title"), "first at its end → second at its end");
  EXPECT_THAT(RowsOf("timeline"), HasSubstr("first parts at algsimp"));
}

}  // namespace
}  // namespace hloscope
