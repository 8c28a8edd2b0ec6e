#pragma once

#include <optional>

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

// What is tied to the chosen dimension, and a field for its new size.
class DimensionCard final : public QWidget {
 public:
  explicit DimensionCard(Workspace& workspace);

 private:
  void Refresh();
  InfoPage Page() const;
  void Resize();

  Workspace& workspace_;
  InfoView* page_ = new InfoView(tr("The chosen dimension"), "dimension");
  QLineEdit* size_ = NewField(tr("New size"), "new-size");
  QPushButton* resize_ = NewButton(tr("Resize"), "resize", [this] { Resize(); }, "primary");
  std::optional<DimensionId> shown_;
};

}  // namespace hloscope
