#pragma once

#include <vector>

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

// The passes, each with the number of rewrites that it would make. Choosing one previews it; with
// Ctrl, it joins the chain that is being previewed.
class PassPanel final : public QWidget {
 public:
  explicit PassPanel(Workspace& workspace);

 private:
  void Refresh();
  void ShowPreviewedPass();
  void Choose(int row, Qt::KeyboardModifiers modifiers);
  std::vector<std::string> Chain() const;

  Workspace& workspace_;
  QLineEdit* filter_;
  RowList* list_;
  std::vector<const Pass*> passes_;  // By row; null for a heading.
};

}  // namespace hloscope
