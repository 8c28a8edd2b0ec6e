#include "ui/panels/measures/stage_chart.h"

#include <algorithm>
#include <vector>

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include "core/base/wording.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {

StageChart::StageChart(Workspace& workspace) : workspace_(workspace) {
  setObjectName(Q("stage-chart"));
  setFixedHeight(40);
  setAccessibleName(tr("Chart of the stages"));
}

int StageChart::StageAt(int x) const { return std::clamp(x * count() / width(), 0, count() - 1); }

std::optional<double> StageChart::AmountOf(int index) const {
  if (workspace_.measurer.charted()) return workspace_.measurer.TotalOfStage(index);
  const StepSummary* summary = index >= 0 ? workspace_.summaries.Of(index) : nullptr;
  if (summary == nullptr || !summary->error.ok()) return std::nullopt;
  return static_cast<double>(summary->instruction_count);
}

QString StageChart::Describe(int index, int from) const {
  const std::optional<double> amount = AmountOf(index);
  if (!amount) return {};
  const std::optional<MetricKind> kind = workspace_.measurer.charted();
  const QString text =
      Q(kind ? Info(*kind).format(*amount) : GroupDigits(static_cast<int64_t>(*amount)));
  const QString change = Q(DescribeChange(AmountOf(from), amount));
  return change.isEmpty() ? text : Q("%1 (%2)").arg(text, change);
}

std::optional<Rise> StageChart::LargestRise() const {
  if (count() == 0) return std::nullopt;
  std::vector<std::optional<double>> amounts;
  for (int i = 0; i < count(); ++i) amounts.push_back(AmountOf(i));
  return FindLargestRise(*workspace_.document.timeline().recording(), amounts);
}

bool StageChart::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || count() == 0) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const int index = StageAt(help->x());
  const QString label = Q(workspace_.document.timeline().Label(index));
  QToolTip::showText(help->globalPos(), PlainTooltip(label + u'\n' + Describe(index, index - 1)),
                     this);
  return true;
}

void StageChart::paintEvent(QPaintEvent*) {
  if (count() == 0) return;
  double largest = 0;
  for (int i = 0; i < count(); ++i) largest = std::max(largest, AmountOf(i).value_or(0));
  QPainter painter(this);
  const double step = static_cast<double>(width()) / count();
  const auto draw = [&](int i, const QColor& colour) {
    const double bar =
        std::max(1.0, largest > 0 ? height() * AmountOf(i).value_or(0) / largest : 0);
    painter.fillRect(QRectF(i * step, height() - bar, std::max(step - (step > 4), 1.0), bar),
                     colour);
  };
  for (int i = 0; i < count(); ++i) draw(i, CurrentTheme().border);
  if (const std::optional<Rise> rise = LargestRise()) draw(rise->to, CurrentTheme().warning);
  draw(workspace_.document.current_index(), CurrentTheme().accent);
}

void StageChart::mousePressEvent(QMouseEvent* event) {
  workspace_.document.ShowChange(StageAt(event->pos().x()));
}

}  // namespace hloscope
