#pragma once

#include <QSpinBox>
#include <QStackedWidget>
#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/panels/value_charts.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/info_page.h"
#include "ui/widgets/table.h"

namespace hloscope {

// The value of the selected instruction in a run: a table of one plane of it, a heat map of that
// plane and a histogram of the whole, with a choice of plane and of the trip of each loop around
// it. Choosing an element shows where it came from, in place of the histogram.
class ValuesPane final : public QWidget {
 public:
  explicit ValuesPane(Workspace& workspace);

 private:
  // What takes a look at every element, and so is worked out in the background.
  struct ArraySummary {
    Literal array;
    ArrayStatistics statistics;
    Histogram histogram;
    Literal plane;
  };

  QWidget* NewInvitation();
  QWidget* NewArrayPage();
  void Refresh();
  void ShowMessage(const QString& text);
  void RefreshDeviceControl();
  void RebuildIterationControls();
  void RebuildSliceControls();
  void StartSummary();
  void Show(ArraySummary summary);
  void ShowSourcesOf(const QModelIndex& cell);

  Workspace& workspace_;
  ElidedLabel* title_ = new ElidedLabel("value-title", UiFont(12));
  QWidget* device_control_ = new QWidget;
  QSpinBox* device_;
  QHBoxLayout* iteration_controls_ = NewRow(nullptr, {}, 6);
  QHBoxLayout* slice_controls_ = NewRow(nullptr, {}, 6);
  QStackedWidget* pages_ = new QStackedWidget;
  QLabel* message_ = NewParagraph("muted");
  TableModel model_{this};
  QTableView* table_ = new QTableView;
  HeatMap* heat_map_ = new HeatMap;
  HistogramChart* histogram_ = new HistogramChart;
  InfoView* sources_ = new InfoView(tr("Where the element came from"), "element-sources");

  Instructions controlled_loops_;
  Shape sliced_shape_;  // That the choices below are for.
  std::vector<Literal> arrays_;
  int array_index_ = 0;
  SliceChoice slice_;
  JobSlot summarizing_;
};

}  // namespace hloscope
