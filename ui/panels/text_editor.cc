#include "ui/panels/text_editor.h"

#include <utility>

#include <QShortcut>
#include <absl/algorithm/container.h>

#include "core/base/wording.h"
#include "core/io/text/printer.h"
#include "core/ir/verifier/verifier.h"
#include "core/xla/stablehlo.h"
#include "ui/panels/report_lists.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr char kName[] = "edited text";
constexpr int kCheckDelayMs = 250;
// Qt's editor takes seconds to load more.
constexpr size_t kMaxBytes = 32 << 20;

struct Printed {
  QString text;  // Empty if it is too long.
  size_t bytes;
};

struct Checked {
  bool parses;
  std::vector<Diagnostic> problems;
};

}  // namespace

TextEditor::TextEditor(Workspace& workspace, QWidget* parent)
    : QDialog(parent), workspace_(workspace) {
  setWindowTitle(tr("Edit as text"));
  resize(960, 640);
  text_->setObjectName(Q("edit-text"));
  text_->setAccessibleName(tr("HLO text"));
  problem_list_->SetEmptyText(tr("No problems."));
  problem_list_->setFixedHeight(110);
  preview_ = NewButton(
      tr("Preview"), "edit-preview",
      [this] {
        previewed_revision_ = text_->document()->revision();
        workspace_.document.Preview([stage = workspace_.document.current(),
                                     text = text_->Text()](const Cancellation& cancellation) {
          return PreviewModule(stage, ReadAnyModule(kName, text.toStdString(), cancellation));
        });
      },
      "primary");
  preview_->setShortcut(Q("Ctrl+Return"));

  QHBoxLayout* buttons = NewRow(nullptr, {12, 6, 12, 12}, 8);
  buttons->addWidget(
      NewButton(tr("Load the Current Stage"), "edit-load", [this] { LoadCurrentStage(); }));
  buttons->addWidget(NewFindField());
  buttons->addStretch();
  buttons->addWidget(NewButton(tr("Close"), "edit-close", [this] { hide(); }));
  buttons->addWidget(preview_);
  QVBoxLayout* column = NewColumn(this, {}, 4);
  column->addWidget(text_, 1);
  column->addWidget(problem_list_);
  column->addLayout(buttons);
  for (QPushButton* button : findChildren<QPushButton*>()) button->setAutoDefault(false);

  workspace.activity.Watch(loading_);
  workspace.activity.Watch(checking_);
  pause_in_typing_.setSingleShot(true);
  connect(text_, &QPlainTextEdit::textChanged, this,
          [this] { pause_in_typing_.start(kCheckDelayMs); });
  connect(&pause_in_typing_, &QTimer::timeout, this, &TextEditor::Check);
  workspace.notifier.Listen(this, Change::kCurrent, [this] {
    const bool is_applied = workspace_.document.current()->label == kName &&
                            text_->document()->revision() == previewed_revision_;
    if (is_applied) text_->document()->setModified(false);
  });
  connect(problem_list_, &RowList::chosen, this, &TextEditor::GoToProblem);
}

QLineEdit* TextEditor::NewFindField() {
  QLineEdit* field = NewField(tr("Find (Ctrl+F)"), "edit-find");
  connect(field, &QLineEdit::returnPressed, this,
          [this, field] { MarkInvalid(field, !text_->FindNext(field->text())); });
  connect(new QShortcut(QKeySequence::Find, this), &QShortcut::activated, field, [field] {
    field->setFocus();
    field->selectAll();
  });
  return field;
}

void TextEditor::Present() {
  if (!text_->document()->isModified()) LoadCurrentStage();
  show();
  raise();
  activateWindow();
}

void TextEditor::LoadCurrentStage() {
  const Op selection = workspace_.navigator.selection();
  const QString definition = selection != nullptr ? Q(" " + selection->Ref() + " = ") : QString();
  loading_.Start(
      [module = workspace_.document.current()->module](const Cancellation&) {
        const std::string text = PrintModule(*module);
        return Printed{text.size() <= kMaxBytes ? Q(text) : QString(), text.size()};
      },
      [this, definition](const Printed& printed) {
        text_->setPlaceholderText(
            printed.text.isEmpty()
                ? tr("This stage is %1 of text, which is better saved and edited elsewhere. "
                     "Or paste a module here.")
                      .arg(Q(HumanBytes(printed.bytes)))
                : tr("Paste a module here."));
        text_->SetText(printed.text);
        if (const qsizetype found = printed.text.indexOf(definition); found > 0)
          text_->Select(found + 1, 0);
      });
}

void TextEditor::Check() {
  checking_.Start(
      [text = text_->Text()](const Cancellation& cancellation) {
        ModuleFile file = ReadAnyModule(kName, text.toStdString(), cancellation);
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
  if (!span.known()) return;
  const QString text = text_->Text();
  qsizetype start = 0;
  for (int line = 1; line < span.line; ++line) {
    start = text.indexOf(u'\n', start) + 1;
    if (start == 0) return;  // The text has changed since.
  }
  const QByteArray bytes = text.mid(start, span.column + span.length).toUtf8();
  const auto length_of = [&](int byte_count) {
    return QString::fromUtf8(bytes.left(byte_count)).size();
  };
  const qsizetype begin = length_of(span.column - 1);
  text_->Select(start + begin, length_of(span.column - 1 + span.length) - begin);
  text_->setFocus();
}

}  // namespace hloscope
