#pragma once

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table.h"

namespace hloscope {

// The costliest instructions of the stage, over one run of it.
class CostTable final : public QWidget {
 public:
  explicit CostTable(Workspace& workspace);

 protected:
  void showEvent(QShowEvent*) override { Refresh(); }

 private:
  void Refresh();

  Workspace& workspace_;
  ElidedLabel* title_ = new ElidedLabel;
  QComboBox* ranking_;
  RecordTable* table_;
  std::shared_ptr<const StageFacts> facts_;
  Instructions rows_;
};

}  // namespace hloscope
