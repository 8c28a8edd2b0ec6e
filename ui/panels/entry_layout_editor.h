#pragma once

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/controls.h"

namespace hloscope {

// For a parameter or the root of the entry: its ShapeLayout, whether that matches the instruction,
// and ways to set, reset or clear it, each as a preview.
class EntryLayoutEditor final : public QWidget {
 public:
  explicit EntryLayoutEditor(Workspace& workspace);

 private:
  struct Part {
    std::optional<int64_t> parameter;  // None for the result.
    ShapeIndex index;
    Shape boundary;  // As the entry layout has it.
    Shape inside;    // As the instruction has it.
  };

  void FollowSelection();
  void ShowPart();
  void Preview(EntryLayoutEdit::Action action);

  Workspace& workspace_;
  std::vector<Part> parts_;
  QComboBox* part_ = NewChoice(tr("Part of the entry layout"), "layout-part");
  QLineEdit* layout_ = NewField(tr("no layout"), "layout");
  QLabel* note_ = NewParagraph("muted", "layout-note");
};

}  // namespace hloscope
