#pragma once

#include <vector>

#include <QCheckBox>
#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/panels/measures/stage_chart.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

// The stages, and the preview. Those that XLA recorded are squares, grouped by pipeline under a
// chart of their sizes or of a metric; ours are circles. Clicking a stage again changes between the
// stage alone and what it changed, and a click with Ctrl compares it with the current one.
class TimelinePanel final : public QWidget {
 public:
  explicit TimelinePanel(Workspace& workspace);

 private:
  void ShowFolder();
  void Refresh(bool scroll);
  Row RecordedRow(int index) const;
  void Choose(int index, Qt::KeyboardModifiers modifiers);

  Workspace& workspace_;
  QComboBox* modules_ = NewChoice(tr("Module of the dump"), "modules");
  QCheckBox* show_all_ = new QCheckBox;
  QComboBox* metrics_ =
      NewChoice(tr("What the chart shows"), "chart-metric", {tr("Chart: instructions")});
  StageChart* chart_;
  ElidedLabel* rise_ = new ElidedLabel("largest-rise", UiFont(11));
  RowList* list_ = new RowList(tr("Timeline"), "timeline");
  std::vector<int> stages_;  // By row; -1 for a heading or the preview.
};

}  // namespace hloscope
