#include "ui/window/status_bar.h"

#include <QProgressBar>
#include <QTimer>

#include "core/base/wording.h"
#include "core/diff/change_list.h"
#include "ui/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/controls.h"

namespace hloscope {
namespace {

// Work that is over sooner than this is not worth a flicker.
constexpr int kProgressDelayMs = 200;
constexpr int kMessageMs = 8000;

QString Summary(const Workspace& workspace) {
  const View& view = workspace.document.view();
  if (view.empty()) return {};
  if (view.steps != nullptr) return QObject::tr("Nothing has been changed yet");
  const HloModule& module = *view.stage->module;
  const std::vector<Diagnostic>& problems = view.stage->problems;
  QStringList parts = {
      Q(Count(module.instruction_count(), "instruction")),
      Q(Count(std::ssize(module.computations()), "computation")),
      problems.empty() ? QObject::tr("verified") : Q(Count(std::ssize(problems), "problem"))};
  if (view.diff != nullptr) {
    for (const DiffState state : kChangeStates) {
      const int64_t count = view.diff->counts.Of(state);
      if (count > 0) parts << Q(GroupDigits(count)) + u' ' + Q(Spelling(state));
    }
  }
  return parts.join(Q(" · "));
}

QWidget* NewProgress(Activity& activity) {
  auto* progress = new QWidget;
  QLabel* label = NewLabel();
  auto* bar = new QProgressBar;
  bar->setRange(0, 0);
  bar->setTextVisible(false);
  bar->setFixedWidth(80);
  QHBoxLayout* row = NewRow(progress, {0, 0, 8, 0}, 10);
  row->addWidget(label);
  row->addWidget(bar);
  row->addWidget(
      NewButton(QObject::tr("Cancel"), "cancel", [&activity] { activity.CancelShown(); }, "link"));

  auto* delay = new QTimer(progress);
  delay->setSingleShot(true);
  QObject::connect(delay, &QTimer::timeout, progress, &QWidget::show);
  const auto refresh = [=, &activity] {
    label->setText(activity.label());
    if (activity.label().isEmpty()) {
      delay->stop();
      progress->hide();
    } else if (!delay->isActive()) {
      delay->start(kProgressDelayMs);
    }
  };
  QObject::connect(&activity, &Activity::changed, progress, refresh);
  refresh();
  return progress;
}

}  // namespace

QStatusBar* NewStatusBar(Workspace& workspace) {
  auto* bar = new QStatusBar;
  bar->setSizeGripEnabled(false);
  bar->setFont(UiFont(12));
  bar->setFixedHeight(25);
  QLabel* summary = NewLabel();
  summary->setObjectName(Q("status"));
  summary->setIndent(9);
  bar->addWidget(summary);
  QWidget* progress = NewProgress(workspace.activity);
  bar->addPermanentWidget(progress);
  progress->hide();

  workspace.notifier.Listen(bar, Change::kView | Change::kProposal, [bar, summary, &workspace] {
    summary->setText(Summary(workspace));
    bar->clearMessage();
  });
  QObject::connect(&workspace.activity, &Activity::succeeded, bar,
                   [bar](const QString& message) { bar->showMessage(u' ' + message, kMessageMs); });
  return bar;
}

}  // namespace hloscope
