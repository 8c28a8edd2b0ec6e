#pragma once

#include <memory>
#include <vector>

#include <QWidget>

#include "core/analysis/memory/holdings.h"
#include "ui/document/workspace.h"
#include "ui/panels/measures/memory_chart.h"
#include "ui/widgets/row_list.h"
#include "ui/widgets/table.h"

namespace hloscope {

// Memory over the steps of the stage, what is live at one of them, and what may help.
class MemoryPane final : public QWidget {
 public:
  explicit MemoryPane(Workspace& workspace);

 protected:
  void showEvent(QShowEvent*) override { Refresh(); }

 private:
  void Refresh();
  void ShowAdvice();
  void ShowPeak();
  void ShowStep(int32_t step);
  const MemorySpace& space() const { return shown_->memory.spaces[spaces_->currentIndex()]; }

  Workspace& workspace_;
  ElidedLabel* title_ = new ElidedLabel("memory-title", UiFont(12, QFont::DemiBold));
  ElidedLabel* source_ = new ElidedLabel("memory-source", UiFont(11));
  QPushButton* to_peak_;
  QPushButton* to_last_stage_;
  QComboBox* spaces_ = NewChoice(tr("Memory space"), "memory-space");
  QComboBox* grouping_;
  MemoryChart* chart_ = new MemoryChart;
  RecordTable* table_;
  RowList* advice_ = new RowList(tr("What may help"), "memory-advice");

  std::shared_ptr<const Measurements> shown_;
  SourceLines lines_;
  int32_t step_ = 0;
  std::vector<Holding> holdings_;
};

}  // namespace hloscope
