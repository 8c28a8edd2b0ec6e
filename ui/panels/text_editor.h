#pragma once

#include <QDialog>
#include <QTimer>

#include "ui/document/workspace.h"
#include "ui/widgets/code_editor.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

// Edit or paste HLO text, seeing its problems as you type, and preview it against the current
// stage. It is not modal, and keeps its text when it is closed.
class TextEditor final : public QDialog {
 public:
  TextEditor(Workspace& workspace, QWidget* parent);

  // Brings it up, with the current stage's text at the selected instruction, unless there are edits
  // that would be lost.
  void Present();
  bool HasUnappliedEdits() const { return text_->document()->isModified(); }

 private:
  QLineEdit* NewFindField();
  void LoadCurrentStage();
  void Check();
  void GoToProblem(int row);

  Workspace& workspace_;
  CodeEditor* text_ = new CodeEditor;
  RowList* problem_list_ = new RowList(tr("Problems of the text"), "edit-problems");
  QPushButton* preview_;
  std::vector<Diagnostic> problems_;
  int previewed_revision_ = -1;  // Of the text.
  QTimer pause_in_typing_;
  JobSlot loading_;
  JobSlot checking_;
};

}  // namespace hloscope
