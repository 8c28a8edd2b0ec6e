#include "ui/panels/cost_table.h"

#include <algorithm>
#include <utility>

#include "core/base/wording.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr size_t kRows = 500;

Cell CostCell(const HloInstruction& instruction, const CostAnalysis& costs, int column) {
  const Cost total = OwnTotalCost(instruction, costs);
  const double runs = costs.RunsOf(*instruction.parent());
  const Cell cells[] = {{Q(instruction.Ref())},
                        {Q(instruction.opcode_spelling())},
                        {Q(HumanNumber(total.flops)), total.flops},
                        {Q(HumanBytes(total.bytes)), total.bytes},
                        {Q(HumanNumber(runs)), runs},
                        {Q(instruction.shape().ToStringWithoutLayout())}};
  return cells[column];
}

}  // namespace

CostTable::CostTable(Workspace& workspace)
    : workspace_(workspace),
      ranking_(NewChoice(tr("Ranking"), "ranking",
                         {tr("Most flops"), tr("Most bytes"), tr("Largest copies")})),
      table_(new RecordTable(tr("Costliest instructions"), "costs",
                             tr("Instruction,Op,Flops,Bytes,Runs,Shape").split(u','),
                             {220, 170, 80, 84, 60})) {
  title_->setFont(UiFont(12));
  ranking_->setMinimumWidth(140);
  NewColumn(this)->addWidget(NewTablePage(title_, ranking_, table_));
  connect(ranking_, &QComboBox::activated, this, &CostTable::Refresh);
  workspace.notifier.Listen(this, Change::kFacts, [this] { Refresh(); });
  connect(table_, &RecordTable::chosen, this,
          [this](int row) { workspace_.navigator.GoTo(rows_[row]); });
}

void CostTable::Refresh() {
  table_->Clear();
  facts_ = isVisible() ? workspace_.facts.get() : nullptr;
  if (facts_ == nullptr) return;
  const HloModule& module = *facts_->stage->module;
  const Cost& whole = facts_->costs.Of(*module.entry());
  title_->SetText(
      tr("One run: %1 flops · %2 read and written%3")
          .arg(Q(HumanNumber(whole.flops)), Q(HumanBytes(whole.bytes)),
               whole.has_unknown_trips ? tr(" · loops of unknown length count once") : QString()),
      Tone::kMuted);
  rows_ = Costliest(module, facts_->costs, static_cast<Ranking>(ranking_->currentIndex()), kRows);
  table_->SetRecords(rows_.size(), std::pair(facts_, rows_),
                     [](const auto& data, int row, int column) {
                       return CostCell(*data.second[row], data.first->costs, column);
                     });
}

}  // namespace hloscope
