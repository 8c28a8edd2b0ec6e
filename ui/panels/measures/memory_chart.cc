#include "ui/panels/measures/memory_chart.h"

#include <algorithm>

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPainter>

#include "core/base/wording.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int kKeyHeight = 18;

QColor InkOfRole(MemoryRole role) {
  const Theme& theme = CurrentTheme();
  const QColor inks[] = {theme.warning, theme.muted, theme.good, theme.accent};
  return inks[static_cast<size_t>(role)];
}

QColor FillOfRole(MemoryRole role) {
  QColor fill = InkOfRole(role);
  fill.setAlphaF(0.3F);
  return fill;
}

// Under the chart: what each colour stands for, and its bytes at the cursor.
void DrawRoleKey(QPainter& painter, const LiveBytes& live, int top) {
  const QString names[] = {QObject::tr("parameters"), QObject::tr("constants"),
                           QObject::tr("results"), QObject::tr("temporaries")};
  painter.setFont(UiFont(11));
  int x = 0;
  for (const MemoryRole role : kMemoryRoles) {
    if (live[role] * 1000 < live.total() || live[role] == 0) continue;
    const QString text =
        Q("%1 %2").arg(names[static_cast<size_t>(role)], Q(HumanBytes(live[role])));
    const int width = painter.fontMetrics().horizontalAdvance(text);
    painter.setPen(InkOfRole(role));
    painter.drawText(QRect(x, top, width + 1, kKeyHeight), Qt::AlignBottom, text);
    x += width + 10;
  }
}

}  // namespace

MemoryChart::MemoryChart() {
  setObjectName(Q("memory-chart"));
  setAccessibleName(tr("Live bytes at each step"));
  setToolTip(
      tr("Click or drag to see what is live at a step.\n"
         "← and → move by one, Home goes to the peak, Enter to the instruction."));
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(120, 50);
}

void MemoryChart::Show(std::shared_ptr<const MemorySpace> space, int32_t step) {
  space_ = std::move(space);
  step_ = step;
  MarkLifetime(std::nullopt);
}

void MemoryChart::MarkLifetime(std::optional<std::pair<int32_t, int32_t>> steps) {
  lifetime_ = steps;
  update();
}

int32_t MemoryChart::StepAt(int x) const {
  const int64_t column = std::clamp(x, 0, width() - 1);
  const int64_t first = column * step_count() / width();
  const int64_t end = std::max(first + 1, (column + 1) * step_count() / width());
  const auto begin = space_->curve.begin();
  return static_cast<int32_t>(
      std::ranges::max_element(begin + first, begin + end, {}, &LiveBytes::total) - begin);
}

void MemoryChart::paintEvent(QPaintEvent*) {
  if (space_ == nullptr) return;
  QPainter painter(this);
  const int floor = height() - kKeyHeight;
  const double scale =
      (floor - 4.0) / static_cast<double>(std::max<int64_t>(space_->peak_bytes(), 1));
  const auto y_of = [&](int64_t bytes) {
    return floor - qRound(scale * static_cast<double>(bytes));
  };
  if (lifetime_) {
    const double left = XOf(lifetime_->first);
    painter.fillRect(QRectF(left, 0, std::max(XOf(lifetime_->second + 1) - left, 1.0), floor),
                     CurrentTheme().line);
  }
  QPolygon outline;
  for (int x = 0; x < width(); ++x) {
    const LiveBytes& live = space_->curve[StepAt(x)];
    int64_t below = 0;
    for (const MemoryRole role : kMemoryRoles) {
      const int bottom = y_of(below);
      const int top = y_of(below += live[role]);
      painter.fillRect(x, top, 1, bottom - top, FillOfRole(role));
    }
    outline << QPoint(x, y_of(below)) << QPoint(x + 1, y_of(below));
  }
  painter.setPen(CurrentTheme().accent);
  painter.drawPolyline(outline);
  painter.fillRect(QRectF(std::clamp(XOf(step_ + 0.5) - 1, 0.0, width() - 2.0), 0, 2, floor),
                   CurrentTheme().text);
  DrawRoleKey(painter, space_->curve[step_], floor);
}

void MemoryChart::MoveTo(int32_t step) {
  step = std::clamp(step, 0, step_count() - 1);
  if (step != step_) emit moved(step);
}

void MemoryChart::mouseMoveEvent(QMouseEvent* event) {
  if (space_ != nullptr) MoveTo(StepAt(event->pos().x()));
}

void MemoryChart::mouseReleaseEvent(QMouseEvent*) {
  if (space_ != nullptr) emit chosen(step_);
}

void MemoryChart::keyPressEvent(QKeyEvent* event) {
  switch (space_ != nullptr ? event->key() : 0) {
    case Qt::Key_Left:
      return MoveTo(step_ - 1);
    case Qt::Key_Right:
      return MoveTo(step_ + 1);
    case Qt::Key_Home:
      return MoveTo(space_->peak_step);
    case Qt::Key_Return:
    case Qt::Key_Enter:
      return emit chosen(step_);
    default:
      QWidget::keyPressEvent(event);
  }
}

}  // namespace hloscope
