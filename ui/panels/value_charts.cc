#include "ui/panels/value_charts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <QMouseEvent>
#include <QPainter>

#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int64_t kMaxImageSide = 256;
constexpr int kAxisHeight = 16;

}  // namespace

double NumberAt(const Literal& array, int64_t position) {
  return IsComplex(array.element_type()) ? std::abs(array.GetComplex(position))
                                         : array.GetDouble(position);
}

QColor HeatColour(double value, const ArrayStatistics& statistics) {
  const Theme& theme = CurrentTheme();
  if (!std::isfinite(value)) return theme.bad;
  const double reach = std::max(std::abs(statistics.min), std::abs(statistics.max));
  QColor colour = value < 0 ? theme.accent : QColor(0xF59E0B);
  colour.setAlphaF(reach > 0 ? static_cast<float>(std::min(std::abs(value) / reach, 1.0)) : 0);
  return colour;
}

void HeatMap::SetPlane(const Literal& plane, const ArrayStatistics& statistics) {
  const int64_t rows = plane.shape().dimension(0);
  const int64_t columns = plane.shape().dimension(1);
  plane_size_ = QSize(static_cast<int>(columns), static_cast<int>(rows));
  image_ = QImage(plane_size_.boundedTo({kMaxImageSide, kMaxImageSide}), QImage::Format_ARGB32);
  for (int y = 0; y < image_.height(); ++y) {
    for (int x = 0; x < image_.width(); ++x) {
      const int64_t position = y * rows / image_.height() * columns + x * columns / image_.width();
      image_.setPixelColor(x, y, HeatColour(NumberAt(plane, position), statistics));
    }
  }
  update();
}

void HeatMap::paintEvent(QPaintEvent*) {
  if (image_.isNull()) return;
  QPainter painter(this);
  painter.drawImage(rect(), image_);
  painter.setPen(CurrentTheme().line);
  painter.drawRect(rect().adjusted(0, 0, -1, -1));
}

void HeatMap::mousePressEvent(QMouseEvent* event) {
  emit picked(static_cast<int>(event->position().y() / height() * plane_size_.height()),
              static_cast<int>(event->position().x() / width() * plane_size_.width()));
}

void HistogramChart::SetHistogram(Histogram histogram) {
  histogram_ = std::move(histogram);
  update();
}

void HistogramChart::paintEvent(QPaintEvent*) {
  const std::vector<int64_t>& counts = histogram_.counts;
  if (counts.empty()) return;
  QPainter painter(this);
  const double tallest = static_cast<double>(std::ranges::max(counts));
  const double floor = height() - kAxisHeight;
  const double step = static_cast<double>(width()) / static_cast<double>(counts.size());
  for (size_t bin = 0; bin < counts.size(); ++bin) {
    if (counts[bin] == 0) continue;
    const double bar = std::max(1.0, floor * static_cast<double>(counts[bin]) / tallest);
    painter.fillRect(QRectF(step * static_cast<double>(bin), floor - bar, step - 1, bar),
                     CurrentTheme().accent);
  }
  painter.fillRect(QRectF(0, floor, width(), 1), CurrentTheme().border);
  painter.setPen(CurrentTheme().muted);
  painter.setFont(CodeFont(10));
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignLeft,
                   QString::number(histogram_.min, 'g', 3));
  painter.drawText(rect(), Qt::AlignBottom | Qt::AlignRight,
                   QString::number(histogram_.max, 'g', 3));
}

}  // namespace hloscope
