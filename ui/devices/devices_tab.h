#pragma once

#include <memory>

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table.h"

namespace hloscope {

// The collectives of the stage by the bytes that they send, or its largest replicated arrays.
class DevicesTab final : public QWidget {
 public:
  explicit DevicesTab(Workspace& workspace);

 protected:
  void showEvent(QShowEvent*) override { Refresh(); }

 private:
  void Refresh();
  void ShowChosenList();

  Workspace& workspace_;
  ElidedLabel* title_ = new ElidedLabel("", UiFont(12));
  QComboBox* choice_;
  RecordTable* collectives_;
  RecordTable* replicated_;
  std::shared_ptr<const StageFacts> facts_;
};

}  // namespace hloscope
