#include "ui/panels/text_editor.h"

#include <utility>

#include <QTextBlock>
#include <absl/algorithm/container.h>

#include "core/io/text/printer.h"
#include "core/ir/verifier/verifier.h"
#include "ui/panels/report_lists.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr char kName[] = "edited text";
constexpr int kCheckDelayMs = 250;
// Qt's editor takes seconds over more.
constexpr int64_t kMaxInstructions = 5000;
constexpr size_t kMaxBytes = 1 << 20;

struct Checked {
  bool parses;
  std::vector<Diagnostic> problems;
};

}  // namespace

TextEditor::TextEditor(Workspace& workspace, QWidget* parent)
    : QDialog(parent), document_(workspace.document) {
  setWindowTitle(tr("Edit as text"));
  resize(960, 640);
  text_->setObjectName(Q("edit-text"));
  text_->setAccessibleName(tr("HLO text"));
  text_->setFont(CodeFont());
  text_->setFrameShape(QFrame::NoFrame);
  text_->setLineWrapMode(QPlainTextEdit::NoWrap);
  text_->setPlaceholderText(
      tr("Paste a module here. A large stage is better saved and edited elsewhere."));
  problem_list_->SetEmptyText(tr("No problems."));
  problem_list_->setFixedHeight(110);
  preview_ = NewButton(
      tr("Preview"), "edit-preview",
      [this] {
        previewed_revision_ = text_->document()->revision();
        document_.Preview([stage = document_.current(),
                           text = text_->toPlainText().toStdString()](const Cancellation&) {
          return PreviewModule(stage, ReadModule(kName, text));
        });
      },
      "primary");
  preview_->setShortcut(Q("Ctrl+Return"));

  QHBoxLayout* buttons = NewRow(nullptr, {12, 6, 12, 12}, 8);
  buttons->addWidget(
      NewButton(tr("Load the Current Stage"), "edit-load", [this] { LoadCurrentStage(); }));
  buttons->addStretch();
  buttons->addWidget(NewButton(tr("Close"), "edit-close", [this] { hide(); }));
  buttons->addWidget(preview_);
  QVBoxLayout* column = NewColumn(this, {}, 4);
  column->addWidget(text_, 1);
  column->addWidget(problem_list_);
  column->addLayout(buttons);
  for (QPushButton* button : findChildren<QPushButton*>()) button->setAutoDefault(false);

  workspace.activity.Watch(checking_);
  pause_in_typing_.setSingleShot(true);
  connect(text_, &QPlainTextEdit::textChanged, this,
          [this] { pause_in_typing_.start(kCheckDelayMs); });
  connect(&pause_in_typing_, &QTimer::timeout, this, &TextEditor::Check);
  workspace.notifier.Listen(this, Change::kCurrent, [this] {
    const bool is_applied =
        document_.current()->label == kName && text_->document()->revision() == previewed_revision_;
    if (is_applied) text_->document()->setModified(false);
  });
  connect(problem_list_, &RowList::chosen, this, &TextEditor::GoToProblem);
}

void TextEditor::Present() {
  if (!text_->document()->isModified()) LoadCurrentStage();
  show();
  raise();
  activateWindow();
}

void TextEditor::LoadCurrentStage() {
  const HloModule& module = *document_.current()->module;
  const std::string text =
      module.instruction_count() <= kMaxInstructions ? PrintModule(module) : "";
  text_->selectAll();  // Unlike setting the text, this can be undone.
  text_->insertPlainText(text.size() <= kMaxBytes ? Q(text) : QString());
  text_->moveCursor(QTextCursor::Start);
  text_->document()->setModified(false);
}

void TextEditor::Check() {
  checking_.Start(
      [text = text_->toPlainText().toStdString()](const Cancellation&) {
        ModuleFile file = ReadModule(kName, text);
        if (file.module) absl::c_move(Verify(*file.module), std::back_inserter(file.diagnostics));
        return Checked{file.module != nullptr, std::move(file.diagnostics)};
      },
      [this](Checked checked) {
        preview_->setEnabled(checked.parses);
        problems_ = std::move(checked.problems);
        problem_list_->SetRows(problems_.size(), problems_, [](const auto& problems, int row) {
          return ProblemRow(problems[row], /*with_line=*/true);
        });
      });
}

void TextEditor::GoToProblem(int row) {
  const SourceSpan& span = problems_[row].span;
  const QTextBlock line = text_->document()->findBlockByNumber(span.line - 1);
  if (!span.known() || !line.isValid()) return;
  const QByteArray bytes = line.text().toUtf8();
  const auto position_of = [&](int byte) {
    return line.position() + static_cast<int>(QString::fromUtf8(bytes.left(byte)).size());
  };
  QTextCursor cursor(line);
  cursor.setPosition(position_of(span.column - 1));
  cursor.setPosition(position_of(span.column - 1 + span.length), QTextCursor::KeepAnchor);
  text_->setTextCursor(cursor);
  text_->setFocus();
}

}  // namespace hloscope
