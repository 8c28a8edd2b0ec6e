#include "ui/panels/timeline_panel.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/strip.h>

#include "core/base/wording.h"
#include "core/timeline/save_timeline.h"
#include "core/timeline/xla/xla_passes.h"
#include "ui/panels/banner.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

// Long counts would leave no room for the name of the pass, so they are summed.
std::string ShortSummary(const DiffCounts& counts) {
  constexpr size_t kLongest = 11;
  const std::string each = ChangeSummary(counts);
  const int64_t total = counts.added + counts.removed + counts.changed + counts.moved;
  return each.size() <= kLongest ? each : "±" + GroupDigits(total);
}

QString Hint(const QString& title, const QString& figures) {
  return QObject::tr(
             "%1\n%2\n\nClick again for the stage alone, or for what it changed.\n"
             "Ctrl+click compares it with the current stage.")
      .arg(title, figures);
}

// The heading has the name of the pipeline, or of the pass that the step is inside.
QString TitleUnderItsHeading(const DumpStage& step) {
  return step.kind == DumpStage::Kind::kPipelineStart
             ? QObject::tr("start")
             : Q(absl::StripPrefix(step.Title(), step.pipeline + ": "));
}

Row RowOf(const Stage& stage) {
  const int64_t size = stage.module->instruction_count();
  return {.node = Row::Node::kFilled,
          .text = Q(TitleOf(stage)),
          .tone = HasErrors(stage.problems) ? Tone::kBad : Tone::kNormal,
          .trailing = Q(stage.diff() ? ChangeSummary(stage.diff()->counts) : GroupDigits(size)),
          .tooltip = Hint(Q(TitleOf(stage)), Q(Count(size, "instruction")))};
}

void Mark(const Verdict& verdict, Row& row) {
  row.mark_tone = ToneOf(verdict);
  const bool differs = verdict.outcome == Verdict::Outcome::kDifferent;
  row.text.prepend(Q(differs ? "! " : verdict.agrees() ? "✓ " : "? "));
  if (differs) row.tone = Tone::kBad;
  row.tooltip.prepend(Q(verdict.summary + "\n\n"));
}

}  // namespace

TimelinePanel::TimelinePanel(Workspace& workspace)
    : workspace_(workspace), chart_(new StageChart(workspace)) {
  show_all_->setObjectName(Q("show-all-stages"));
  show_all_->setFont(UiFont(11));
  show_all_->setToolTip(tr("Also list the stages that changed nothing"));
  QHBoxLayout* title = NewRow(nullptr);
  title->addWidget(NewHeading(tr("Timeline")), 1);
  title->addWidget(show_all_);
  QVBoxLayout* top = NewColumn(nullptr, {16, 14, 12, 8}, 8);
  top->addLayout(title);
  AddWidgets(top, {modules_, metrics_, chart_, rise_});
  rise_->AllowTwoLines();
  list_->WrapRows();
  for (const MetricInfo& info : AllMetrics()) metrics_->addItem(tr("Chart: %1").arg(Q(info.title)));
  QVBoxLayout* column = NewColumn(this);
  column->addLayout(top);
  column->addWidget(list_);

  Document& document = workspace.document;
  connect(list_, &RowList::chosen, this,
          [this](int row, Qt::KeyboardModifiers modifiers) { Choose(stages_[row], modifiers); });
  connect(modules_, &QComboBox::activated, this, [this, &document](int index) {
    modules_->setCurrentIndex(document.timeline().module_index());
    if (!document.HasUnsavedStages()) return document.OpenModule(index);
    emit workspace_.activity.failed(
        tr("Save or undo your stages first: they belong to this module."));
  });
  connect(metrics_, &QComboBox::activated, this, [this](int index) {
    workspace_.measurer.Chart(index > 0 ? std::optional(AllMetrics()[index - 1].kind)
                                        : std::nullopt);
  });
  connect(show_all_, &QCheckBox::clicked, this, [this] { Refresh(/*scroll=*/true); });
  workspace.notifier.Listen(
      this,
      Change::kTimeline | Change::kView | Change::kSummaries | Change::kTotals | Change::kVerdicts,
      [this](Changes changes) {
        if (changes & Change::kOpened) ShowFolder();
        Refresh(/*scroll=*/changes.testFlag(Change::kView));
      });
  ShowFolder();
}

void TimelinePanel::ShowFolder() {
  const Timeline& timeline = workspace_.document.timeline();
  modules_->clear();
  if (timeline.folder() != nullptr) {
    for (const DumpModule& module : timeline.folder()->modules) {
      modules_->addItem(Q(module.Label() + " · " + Count(std::ssize(module.stages), "stage")));
    }
    modules_->setCurrentIndex(timeline.module_index());
  }
  modules_->setVisible(modules_->count() > 1);
  for (QWidget* part : std::initializer_list<QWidget*>{metrics_, chart_, rise_}) {
    part->setVisible(timeline.recorded_count() > 1);
  }
  show_all_->hide();
}

Row TimelinePanel::RecordedRow(int index) const {
  const DumpStage& step = workspace_.document.timeline().recording()->step(index);
  const StepSummary* summary = workspace_.summaries.Of(index);
  const bool is_ours = IsMadeByHloscope(step);
  Row row{.node = is_ours ? Row::Node::kFilled : Row::Node::kSquare,
          .text = TitleUnderItsHeading(step),
          .is_small = true};
  if (step.step >= 0) row.mark = Q(step.Number());
  QString figures;
  if (summary != nullptr && !summary->error.ok()) {
    row.tone = Tone::kBad;
    row.trailing = tr("unreadable");
    figures = Q(summary->error.message());
  } else if (summary != nullptr) {
    row.tone = summary->changed_nothing ? Tone::kFaint : Tone::kNormal;
    row.trailing = Q(summary->compared_with ? ShortSummary(summary->counts)
                                            : GroupDigits(summary->instruction_count));
    if (workspace_.measurer.charted()) row.trailing = chart_->Describe(index, index - 1);
    figures = (is_ours ? tr("Made by hloscope: %1") : tr("Recorded by XLA: %1"))
                  .arg(Q(Count(summary->instruction_count, "instruction")));
  }
  row.tooltip = Hint(Q(step.path.filename().string()), figures);
  return row;
}

void TimelinePanel::Refresh(bool scroll) {
  const Document& document = workspace_.document;
  const Timeline& timeline = document.timeline();
  std::vector<Row> rows;
  stages_.clear();
  const auto add = [&](Row row, int stage) {
    rows.push_back(std::move(row));
    stages_.push_back(stage);
  };
  int idle_count = 0;
  std::string pipeline;
  for (int index = 0; index < timeline.size(); ++index) {
    const bool is_shown = index == document.current_index() || index == document.before_index();
    const bool is_recorded = index < timeline.recorded_count();
    const bool is_end = is_recorded && timeline.recording()->step(index).step < 0;
    const bool is_idle = workspace_.summaries.ChangedNothing(index) && !is_end;
    idle_count += is_idle;
    if (is_idle && !show_all_->isChecked() && index != document.current_index()) continue;
    const std::string group = is_recorded            ? timeline.recording()->step(index).pipeline
                              : timeline.recording() ? "Made by hloscope"
                                                     : "";
    if (std::exchange(pipeline, group) != group && !group.empty()) {
      add({.kind = Row::Kind::kHeading, .text = Q(group).replace(u'_', u' ')}, -1);
    }
    add(is_recorded ? RecordedRow(index) : RowOf(*timeline.InMemory(index)), index);
    rows.back().mark_tone = is_shown ? Tone::kAccent : Tone::kFaint;
    if (const Verdict* verdict = workspace_.bisector.VerdictOf(index)) Mark(*verdict, rows.back());
  }
  auto shown = static_cast<int>(absl::c_find(stages_, document.current_index()) - stages_.begin());
  if (const StagePtr preview = document.preview()) {
    shown = static_cast<int>(rows.size());
    add({.node = Row::Node::kHollow,
         .mark_tone = Tone::kAccent,
         .text = Q(TitleOf(*preview)),
         .tone = Tone::kAccent,
         .trailing = Q(ChangeSummary(preview->diff()->counts)),
         .tooltip = tr("%1\nA preview: Apply keeps it.").arg(Q(TitleOf(*preview)))},
        -1);
    rows.back().detail = tr("preview");
  }
  list_->SetRows(std::move(rows));
  list_->SetCurrent(shown, scroll);
  show_all_->setText(tr("%1 with no change").arg(idle_count));
  show_all_->setVisible(idle_count > 0);
  chart_->update();
  const std::optional<Rise> rise = chart_->LargestRise();
  rise_->SetText(
      rise ? tr("Rose most to %1 %2")
                 .arg(chart_->Describe(rise->to, rise->from), Q(timeline.Attribution(rise->to)))
           : QString(),
      workspace_.measurer.charted() ? Tone::kWarning : Tone::kMuted);
}

void TimelinePanel::Choose(int index, Qt::KeyboardModifiers modifiers) {
  if (index < 0) return;
  Document& document = workspace_.document;
  const int current = document.current_index();
  if (modifiers & (Qt::ControlModifier | Qt::ShiftModifier)) {
    return document.Compare(std::min(index, current), std::max(index, current));
  }
  // What one wants of a recorded stage is what its pass did; of one's own, to go on from it.
  const bool wants_change = index == current ? document.view().diff == nullptr
                                             : index < document.timeline().recorded_count();
  wants_change ? document.ShowChange(index) : document.Select(index);
}

}  // namespace hloscope
