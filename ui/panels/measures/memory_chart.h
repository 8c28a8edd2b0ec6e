#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <QWidget>

#include "core/analysis/memory/memory_use.h"

namespace hloscope {

// Live bytes over the steps of a module, stacked by role, with a cursor that the user moves.
class MemoryChart final : public QWidget {
  Q_OBJECT

 public:
  MemoryChart();

  // Null shows nothing.
  void Show(std::shared_ptr<const MemorySpace> space, int32_t step);
  // Shades the steps from the first to the last.
  void MarkLifetime(std::optional<std::pair<int32_t, int32_t>> steps);

 signals:
  void moved(int32_t step);
  void chosen(int32_t step);  // On letting go, or by Enter.

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  int32_t step_count() const { return static_cast<int32_t>(space_->curve.size()); }
  // The fullest of those that share the column of pixels, so that no spike is lost.
  int32_t StepAt(int x) const;
  double XOf(double step) const { return step * width() / step_count(); }
  void MoveTo(int32_t step);

  std::shared_ptr<const MemorySpace> space_;
  int32_t step_ = 0;
  std::optional<std::pair<int32_t, int32_t>> lifetime_;
};

}  // namespace hloscope
