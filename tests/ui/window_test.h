#pragma once

#include <memory>
#include <string>

#include <QAbstractItemModelTester>
#include <QTemporaryDir>
#include <gmock/gmock.h>

#include "ui/widgets/row_list.h"
#include "ui/window/main_window.h"

namespace hloscope {

// Drives the real window with clicks and keys, and reads back what it shows. Every action waits
// until the window has settled, and every model runs under QAbstractItemModelTester.
class WindowTest : public testing::Test {
 protected:
  WindowTest();
  ~WindowTest() override;  // Also of the windows that the first one opened.

  // Each opens it as a plain file, with no preview.
  void OpenExampleFile(const char* name);
  void OpenText(const std::string& text, const char* name = "module.hlo");
  QString Write(const std::string& name, const std::string& contents) const;
  void Settle();

  template <typename Widget>
  Widget& Find(const char* name) {
    Widget* widget = window_.findChild<Widget*>(QString::fromUtf8(name));
    if (widget == nullptr) throw std::runtime_error(std::string("no widget named ") + name);
    return *widget;
  }

  void Click(const char* button);
  void ClickNode(const char* instruction, Side side = Side::kAfter);
  void DoubleClickNode(const char* instruction);
  // The first row of the list whose text has `text`.
  void ClickRow(const char* list, const char* text, Qt::KeyboardModifiers modifiers = {});
  void ClickTab(const char* tabs, const char* title);
  void Press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void Type(const char* field, const char* text);
  void Trigger(const char* action);
  // Answers the file dialog that is open.
  void ChooseFile(const QString& path);

  std::string TextOf(const char* widget);
  // A line for each row: its mark, text, detail and trailing text.
  std::string RowsOf(const char* list);
  std::string TextPaneLines();
  std::string Selection();
  QPoint NodePosition(const char* instruction, Side side = Side::kAfter);
  const HloModule& module() { return *window_.workspace().document.view().stage->module; }

  QTemporaryDir folder_;
  MainWindow window_;
};

}  // namespace hloscope
