#include "ui/panels/measures/cost_table.h"

#include <algorithm>
#include <utility>

#include <QGuiApplication>

#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr size_t kRows = 500;

enum CostColumn {
  kInstruction,
  kWork,
  kSource,
  kShare,
  kAmount,
  kFlops,
  kFlopRate,
  kBytes,
  kByteRate,
  kRuns,
};

struct CostRows {
  std::shared_ptr<const Measurements> measured;
  MetricKind kind;
  std::vector<RankedGroup> groups;
};

Cell CostCell(const CostRows& rows, int row, int column) {
  const RankedGroup& group = rows.groups[row];
  const Metric& metric = *rows.measured->Of(rows.kind);
  const Op first = group.members.front();
  const size_t count = group.members.size();
  const double share = group.amount / metric.total();
  const Cell cells[] = {
      {count > 1 ? Q("%1 × %2").arg(QString::number(count), Q(first->Ref())) : Q(first->Ref())},
      {Q(group.work)},
      {Q(group.line)},
      {Q(HumanShare(share)), share},
      {Q(metric.Format(group.amount)), group.amount},
      {Q(HumanNumber(group.cost.flops)), group.cost.flops},
      {Q(HumanNumber(group.per_second.flops)), group.per_second.flops},
      {Q(HumanBytes(group.cost.bytes)), group.cost.bytes},
      {Q(HumanBytes(group.per_second.bytes)), group.per_second.bytes},
      {Q(HumanNumber(group.runs)), group.runs},
      {Q(first->shape().ToStringWithoutLayout())}};
  return cells[column];
}

}  // namespace

CostTable::CostTable(Workspace& workspace)
    : workspace_(workspace),
      ranking_(NewChoice(tr("Ranking"), "ranking")),
      table_(new RecordTable(
          tr("Costliest instructions"), "costs",
          tr("Instruction,Work,Source,Share,Amount,Flops,Flops/s,Bytes,Bytes/s,Runs,Shape")
              .split(u','),
          {170, 140, 165, 52, 72, 58, 62, 72, 72, 52})) {
  table_->setTextElideMode(Qt::ElideMiddle);
  for (const MetricInfo& info : AllMetrics()) ranking_->addItem(tr("By %1").arg(Q(info.title)));
  ranking_->addItem(tr("Largest copies"));
  ranking_->setMinimumWidth(200);
  NewColumn(this)->addWidget(NewTablePage(title_, ranking_, table_));
  connect(ranking_, &QComboBox::activated, this, &CostTable::Refresh);
  workspace.notifier.Listen(this, Change::kMeasurements | Change::kProfile,
                            [this](Changes changes) {
                              if (changes & Change::kProfile) {
                                ranking_->setCurrentIndex(static_cast<int>(MetricKind::kTime));
                              }
                              Refresh();
                            });
  connect(table_, &RecordTable::chosen, this, [this](int row) {
    is_newly_chosen_ = QGuiApplication::mouseButtons() != Qt::NoButton;
    workspace_.navigator.GoTo(groups_[row_ = row].members.front());
  });
  connect(table_, &RecordTable::clicked, this, [this] {
    if (!std::exchange(is_newly_chosen_, false) && row_ >= 0) GoToNextOf(row_);
  });
}

void CostTable::GoToNextOf(int row) {
  const Instructions& members = groups_[row].members;
  const auto at = std::ranges::find(members, workspace_.navigator.selection());
  workspace_.navigator.GoTo(members.end() - at > 1 ? at[1] : members.front());
}

void CostTable::Refresh() {
  table_->Clear();
  row_ = -1;
  shown_ = isVisible() ? workspace_.measurer.get() : nullptr;
  if (shown_ == nullptr) return title_->SetText({});
  const bool only_copies = ranking_->currentIndex() == std::ssize(AllMetrics());
  const MetricKind kind =
      only_copies ? MetricKind::kBytes : AllMetrics()[ranking_->currentIndex()].kind;
  const absl::StatusOr<Metric>& metric = shown_->Of(kind);
  if (!metric.ok()) {
    return title_->SetText(Q(metric.status().message()) + tr(": File › Open Profile…"),
                           Tone::kMuted);
  }
  ShowTitle(*metric);
  const Timing* timing = shown_->timing ? &*shown_->timing : nullptr;
  groups_ = Rank(shown_->module(), shown_->facts->costs, *metric, {kRows, only_copies, timing});
  table_->setColumnHidden(kAmount, kind == MetricKind::kFlops || kind == MetricKind::kBytes);
  for (const int rate : {kFlopRate, kByteRate})
    table_->setColumnHidden(rate, kind != MetricKind::kTime);
  table_->SetRecords(groups_.size(), CostRows{shown_, kind, groups_}, CostCell);
}

void CostTable::ShowTitle(const Metric& metric) {
  const bool is_doubtful =
      metric.kind() == MetricKind::kTime ? shown_->timing->is_doubtful() : !metric.caveat().empty();
  QString text =
      tr("One run: %1 · from %2")
          .arg(Q(metric.kind() == MetricKind::kFlops ? metric.Format(metric.total()) + " flops"
                                                     : metric.Format(metric.total())),
               Q(metric.source()));
  if (!metric.caveat().empty()) text += Q(" · ") + Q(metric.caveat());
  title_->SetText(text, is_doubtful ? Tone::kWarning : Tone::kMuted);
}

}  // namespace hloscope
