#include "tests/ui/window_test.h"

#include <stdexcept>
#include <vector>

#include <QApplication>
#include <QFileDialog>
#include <QTabBar>
#include <QTest>
#include <QTextBrowser>

#include "core/base/file.h"
#include "tests/support/hlo.h"
#include "ui/text.h"

namespace hloscope {
namespace {

// Only a hang takes this long.
constexpr int kPatienceMs = 120'000;

void Require(bool condition, const std::string& failure) {
  if (!condition) throw std::runtime_error(failure);
}

}  // namespace

WindowTest::WindowTest() {
  for (QAbstractItemView* view : window_.findChildren<QAbstractItemView*>()) {
    new QAbstractItemModelTester(view->model(),
                                 QAbstractItemModelTester::FailureReportingMode::Fatal, view);
  }
  window_.show();
  Require(QTest::qWaitForWindowActive(&window_), "the window does not come up");
}

WindowTest::~WindowTest() {
  std::vector<MainWindow*> others;
  for (QWidget* widget : QApplication::topLevelWidgets()) {
    if (auto* window = qobject_cast<MainWindow*>(widget); window && window != &window_)
      others.push_back(window);
  }
  qDeleteAll(others);
}

void WindowTest::Settle() {
  QCoreApplication::processEvents();
  Require(QTest::qWaitFor([this] { return window_.IsSettled(); }, kPatienceMs),
          "the window does not settle");
  QCoreApplication::processEvents();
}

QString WindowTest::Write(const std::string& name, const std::string& contents) const {
  const QString path = folder_.filePath(Q(name));
  std::filesystem::create_directories(ToFilePath(path).parent_path());
  Must(WriteFileAtomically(ToFilePath(path), contents));
  return path;
}

void WindowTest::OpenText(const std::string& text, const char* name) {
  window_.Open({Write(name, text)});
  Settle();
}

void WindowTest::OpenExampleFile(const char* name) {
  window_.Open({Q("resources/examples/%1.hlo").arg(Q(name))});
  Settle();
}

void WindowTest::Click(const char* button) {
  auto& widget = Find<QAbstractButton>(button);
  Require(widget.isVisible() && widget.isEnabled(), std::string(button) + " cannot be clicked");
  QTest::mouseClick(&widget, Qt::LeftButton, {}, {8, widget.height() / 2});
  Settle();
}

QPoint WindowTest::NodePosition(const char* instruction, Side side) {
  const View& view = window_.workspace().document.view();
  const HloInstruction* found =
      (side == Side::kAfter ? view.stage : view.before)->module->FindInstruction(instruction);
  Require(found != nullptr, std::string("no instruction ") + instruction);
  const std::optional<QPoint> position = Find<GraphView>("canvas").PositionOf(view.RefTo(found));
  Require(position.has_value(), std::string(instruction) + " is not on the canvas");
  return *position;
}

void WindowTest::ClickNode(const char* instruction, Side side) {
  QTest::mouseClick(&Find<GraphView>("canvas"), Qt::LeftButton, {},
                    NodePosition(instruction, side));
  Settle();
}

void WindowTest::DoubleClickNode(const char* instruction) {
  ClickNode(instruction);
  QTest::mouseDClick(&Find<GraphView>("canvas"), Qt::LeftButton, {}, NodePosition(instruction));
  Settle();
}

void WindowTest::ClickRow(const char* list, const char* text, Qt::KeyboardModifiers modifiers) {
  auto& rows = Find<RowList>(list);
  Require(rows.isVisible(), std::string(list) + " is not shown");
  for (int row = 0; row < rows.count(); ++row) {
    const Row shown = rows.RowAt(row);
    if (shown.kind == Row::Kind::kHeading || !(shown.mark + u' ' + shown.text).contains(Q(text)))
      continue;
    const QModelIndex index = rows.model()->index(row, 0);
    rows.scrollTo(index);
    QTest::mouseClick(rows.viewport(), Qt::LeftButton, modifiers, rows.visualRect(index).center());
    return Settle();
  }
  Require(false, std::string("no row has ") + text + " in:\n" + RowsOf(list));
}

void WindowTest::ClickTab(const char* tabs, const char* title) {
  QTabBar* bar = Find<QTabWidget>(tabs).tabBar();
  for (int tab = 0; tab < bar->count(); ++tab) {
    if (!bar->isTabVisible(tab) || !bar->tabText(tab).startsWith(Q(title))) continue;
    QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(tab).center());
    return Settle();
  }
  Require(false, std::string("no tab ") + title);
}

void WindowTest::Press(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(window_.focusWidget(), key, modifiers);
  Settle();
}

void WindowTest::Type(const char* field, const char* text) {
  auto& widget = Find<QLineEdit>(field);
  QTest::mouseClick(&widget, Qt::LeftButton);
  widget.selectAll();
  QTest::keyClicks(&widget, Q(text));
  Settle();
}

void WindowTest::Trigger(const char* action) {
  Require(Find<QAction>(action).isEnabled(), std::string(action) + " is disabled");
  Find<QAction>(action).trigger();
  Settle();
}

void WindowTest::ChooseFile(const QString& path) {
  auto* dialog = window_.findChild<QFileDialog*>();
  Require(dialog != nullptr, "no file dialog is open");
  auto* name = dialog->findChild<QLineEdit*>(Q("fileNameEdit"));
  name->setText(path);
  static_cast<QDialog*>(dialog)->accept();
  Settle();
  QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
  window_.activateWindow();
  Require(QTest::qWaitForWindowActive(&window_), "the window does not come back");
}

std::string WindowTest::TextOf(const char* widget) {
  auto& found = Find<QWidget>(widget);
  if (!found.isVisible()) return "(hidden)";
  if (const auto* page = qobject_cast<QTextBrowser*>(&found))
    return page->toPlainText().simplified().toStdString();
  if (const auto* label = qobject_cast<QLabel*>(&found)) return label->text().toStdString();
  return found.accessibleName().toStdString();
}

std::string WindowTest::RowsOf(const char* list) {
  const auto& rows = Find<RowList>(list);
  QString text;
  for (int index = 0; index < rows.count(); ++index) {
    const Row row = rows.RowAt(index);
    text +=
        QStringList({row.mark, row.text, row.detail, row.trailing}).join(u' ').simplified() + u'\n';
  }
  return text.toStdString();
}

std::string WindowTest::TextPaneLines() {
  const auto& pane = Find<CodeView>("text");
  QString text;
  for (int row = 0; row < pane.count(); ++row) {
    const CodeLine line = pane.LineAt(row);
    if (row == pane.current()) text += Q("> ");
    if (line.kind == CodeLine::Kind::kRemoved) text += Q("- ");
    if (line.kind == CodeLine::Kind::kAdded) text += Q("+ ");
    text += line.text + u'\n';
  }
  return text.toStdString();
}

std::string WindowTest::Selection() {
  const HloInstruction* selection = window_.workspace().navigator.selection();
  return selection != nullptr ? selection->name() : "";
}

}  // namespace hloscope
