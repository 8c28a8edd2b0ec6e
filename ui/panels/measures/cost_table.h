#pragma once

#include <memory>
#include <vector>

#include <QWidget>

#include "core/analysis/metric/ranking.h"
#include "ui/document/workspace.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table.h"

namespace hloscope {

// The costliest instructions of the stage over one run of it, by any metric, with those that are
// alike in one row. Clicking a row again goes to the next of them.
class CostTable final : public QWidget {
 public:
  explicit CostTable(Workspace& workspace);

 protected:
  void showEvent(QShowEvent*) override { Refresh(); }

 private:
  void Refresh();
  void ShowTitle(const Metric& metric);
  void GoToNextOf(int row);

  Workspace& workspace_;
  ElidedLabel* title_ = new ElidedLabel("cost-title", UiFont(12));
  QComboBox* ranking_;  // The metrics in their order, then the copies.
  RecordTable* table_;
  std::shared_ptr<const Measurements> shown_;
  std::vector<RankedGroup> groups_;
  int row_ = -1;  // That was chosen last.
  bool is_newly_chosen_ = false;
};

}  // namespace hloscope
