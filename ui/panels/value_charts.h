#pragma once

// The two pictures of an array.

#include <QImage>
#include <QWidget>

#include "core/eval/array_view.h"

namespace hloscope {

// An element as the number that is coloured: a complex one by its magnitude.
double NumberAt(const Literal& array, int64_t position);

// Blue below zero and orange above, deeper with the magnitude; red for what is not finite.
QColor HeatColour(double value, const ArrayStatistics& statistics);

// A plane of an array, a colour for each element.
class HeatMap final : public QWidget {
  Q_OBJECT

 public:
  // `plane` has rank 2. A large one is sampled.
  void SetPlane(const Literal& plane, const ArrayStatistics& statistics);

 signals:
  void picked(int row, int column);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  QImage image_;
  QSize plane_size_;
};

class HistogramChart final : public QWidget {
 public:
  void SetHistogram(Histogram histogram);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Histogram histogram_;
};

}  // namespace hloscope
