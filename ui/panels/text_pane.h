#pragma once

#include <memory>

#include "core/diff/aligned_text.h"
#include "ui/document/navigator.h"
#include "ui/widgets/code_view.h"

namespace hloscope {

// The text of the computation on the canvas or, in a diff, the text diff of the whole module. It
// follows the selection both ways.
class TextPane final : public CodeView {
 public:
  TextPane(Navigator& navigator, Notifier& notifier);

  // The highlighted lines, whole: with the metadata and the constants that the pane leaves out.
  QString SelectedText() const;

 private:
  void ShowPicture();
  void ShowDiffRows();
  void FollowSelection();
  void Choose(int row);
  const HloInstruction* InstructionAt(int row) const;

  Navigator& navigator_;
  std::unique_ptr<AlignedText> diff_;  // Null unless a diff is shown.
  Instructions instructions_;          // Otherwise these, after the computation's header.
};

}  // namespace hloscope
