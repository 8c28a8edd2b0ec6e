#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/diff/aligned_text.h"
#include "ui/document/workspace.h"
#include "ui/panels/shapes/instruction_lines.h"
#include "ui/widgets/code_view.h"

namespace hloscope {

// The text of the computation on the canvas or, in a diff, the text diff of the whole module. It
// follows the selection both ways, and shows what the steps of a plan have done so far.
class TextPane final : public CodeView {
 public:
  explicit TextPane(Workspace& workspace);

  // The highlighted lines, whole: with the metadata and the constants that the pane leaves out.
  QString SelectedText() const;

 protected:
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;

 private:
  void ShowPicture();
  void ShowComputation();
  CodeLine LineOfComputation(int row) const;
  std::optional<DimensionId> DimensionAt(const QMouseEvent* event) const;
  void ShowDiffRows();
  void FollowSelection();
  void ShowAddedLine();  // Of the current step of a plan, if it adds any.
  void Choose(int row);
  const HloInstruction* InstructionAt(int row) const;

  Workspace& workspace_;
  Navigator& navigator_;
  std::unique_ptr<AlignedText> diff_;   // Null unless a diff is shown.
  std::vector<InstructionLine> lines_;  // Otherwise these, after the computation's header.
};

}  // namespace hloscope
