#include <QApplication>
#include <QClipboard>
#include <QTest>
#include <QTextBlock>
#include <absl/strings/str_cat.h>

#include "core/io/text/printer.h"
#include "tests/ui/window_test.h"
#include "ui/text.h"
#include "ui/widgets/code_editor.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

class TextEditorTest : public WindowTest {
 protected:
  CodeEditor& Edit(const std::string& text) {
    OpenText(text);
    Trigger("edit");
    return editor();
  }
  CodeEditor& editor() { return dynamic_cast<CodeEditor&>(Find<QPlainTextEdit>("edit-text")); }
  void AwaitProblems() {
    ASSERT_TRUE(
        QTest::qWaitFor([this] { return Find<RowList>("edit-problems").count() > 0; }, 60'000));
  }
};

constexpr char kNegate[] = "ENTRY main {\n x = f32[4] parameter(0)\n ROOT y = f32[4] negate(x)\n}";

TEST_F(TextEditorTest, EditedTextShowsItsProblemsAndBecomesAPreview) {
  Edit(kNegate).setPlainText(Q(kNegate).replace(Q("y = f32[4]"), Q("y = f32[5]")));
  AwaitProblems();
  EXPECT_THAT(RowsOf("edit-problems"), HasSubstr("line 3"));
  editor().setPlainText(Q(kNegate).replace(Q("ROOT y"), Q("ROOT z")));
  Click("edit-preview");
  EXPECT_EQ(TextOf("banner-title"), "Preview: edited text");
  EXPECT_THAT(TextOf("badge"), HasSubstr("same results"));
}

TEST_F(TextEditorTest, ALargeStageOpensWholeAtTheSelectionAndCanBeSearched) {
  std::string text = "ENTRY main {\n v0 = f32[4] parameter(0)\n";
  for (int i = 1; i < 6000; ++i) absl::StrAppend(&text, "v", i, " = negate(v", i - 1, ")\n");
  OpenText(text + "}");
  window_.workspace().navigator.GoTo(module().FindInstruction("v4321"));
  Trigger("edit");
  EXPECT_EQ(editor().Text(), Q(PrintModule(module())));
  EXPECT_TRUE(editor().textCursor().block().text().startsWith(Q("  %v4321 =")));
  auto& find = Find<QLineEdit>("edit-find");
  find.setText(Q("%v17 ="));
  QTest::keyClick(&find, Qt::Key_Return);
  EXPECT_TRUE(editor().textCursor().block().text().startsWith(Q("  %v17 =")));
}

TEST_F(TextEditorTest, ALongLineIsHeldInShortPiecesAndLeavesWhole) {
  const QString text = Q("// Ends in the sign: ↩\nENTRY main {\n x = f32[] parameter(0), "
                         "metadata={op_name=\"%1\"}, control-predecessors={nowhere}\n}")
                           .arg(Q("a😀").repeated(3'000));
  Edit(kNegate).selectAll();
  QApplication::clipboard()->setText(text);
  editor().paste();
  for (QTextBlock block = editor().document()->begin(); block.isValid(); block = block.next())
    ASSERT_LT(block.length(), 1100);
  EXPECT_EQ(editor().Text(), text);
  QApplication::clipboard()->clear();
  editor().selectAll();
  editor().copy();
  EXPECT_EQ(QApplication::clipboard()->text(), text);

  AwaitProblems();
  emit Find<RowList>("edit-problems").chosen(0, {});
  EXPECT_EQ(editor().textCursor().selectedText(), Q("nowhere"));
}

}  // namespace
}  // namespace hloscope
