#pragma once

#include <optional>

#include <QWidget>

#include "core/timeline/measures/measures.h"
#include "ui/document/workspace.h"

namespace hloscope {

// A bar for each recorded stage: its instructions, or the metric that the Measurer charts. The
// stage that added most is marked, and a click goes to a stage.
class StageChart final : public QWidget {
 public:
  explicit StageChart(Workspace& workspace);

  // "1.2 GiB (×2.1)", against the stage `from`. Empty if the amount is not known.
  QString Describe(int index, int from) const;
  // None if no stage has more than the one before it.
  std::optional<Rise> LargestRise() const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  int count() const { return workspace_.document.timeline().recorded_count(); }
  int StageAt(int x) const;
  std::optional<double> AmountOf(int index) const;

  Workspace& workspace_;
};

}  // namespace hloscope
