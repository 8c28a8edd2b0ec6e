#include "ui/devices/devices_tab.h"

#include "core/analysis/metric/source_lines.h"
#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using SharedFacts = std::shared_ptr<const StageFacts>;

Cell BytesCell(double bytes) { return {Q(HumanBytes(bytes)), bytes}; }

Cell CollectiveCell(const SharedFacts& facts, int row, int column) {
  const Collective& each = facts->collectives[row];
  const Cell cells[] = {
      {Q(each.instruction->Ref())},         {Q(each.instruction->opcode_spelling())},
      BytesCell(each.total_bytes()),        {Q(HumanNumber(each.runs)), each.runs},
      {Q(SourceLineOf(*each.instruction))}, {Q(each.groups)}};
  return cells[column];
}

Cell ReplicatedCell(const SharedFacts& facts, int row, int column) {
  const ReplicatedArray& each = facts->replicated[row];
  const Cell cells[] = {{Q(each.instruction->Ref())},
                        {Q(each.instruction->opcode_spelling())},
                        BytesCell(static_cast<double>(each.shape.ByteSize())),
                        {Q(GroupDigits(each.copies)), static_cast<double>(each.copies)},
                        {Q(SourceLineOf(*each.instruction))},
                        {Q(each.shape.ToStringWithoutLayout())}};
  return cells[column];
}

}  // namespace

DevicesTab::DevicesTab(Workspace& workspace)
    : workspace_(workspace),
      choice_(NewChoice(tr("List"), "devices-list", {tr("Collectives"), tr("Replicated arrays")})),
      collectives_(new RecordTable(tr("Collectives"), "collectives",
                                   tr("Instruction,Op,Sent,Runs,Source,Groups").split(u','),
                                   {170, 150, 72, 52, 160})),
      replicated_(
          new RecordTable(tr("Replicated arrays"), "replicated",
                          tr("Instruction,Op,Each,Copies,Source,Shape on one device").split(u','),
                          {170, 150, 78, 66, 160})) {
  // Names and source lines differ at their ends.
  for (RecordTable* table : {collectives_, replicated_}) table->setTextElideMode(Qt::ElideMiddle);
  choice_->setMinimumWidth(150);
  QWidget* page = NewTablePage(title_, choice_, collectives_);
  page->layout()->addWidget(replicated_);
  NewColumn(this)->addWidget(page);
  ShowChosenList();
  connect(choice_, &QComboBox::currentIndexChanged, this, &DevicesTab::ShowChosenList);
  workspace.notifier.Listen(this, Change::kFacts, [this] { Refresh(); });
  connect(collectives_, &RecordTable::chosen, this,
          [this](int row) { workspace_.navigator.GoTo(facts_->collectives[row].instruction); });
  connect(replicated_, &RecordTable::chosen, this,
          [this](int row) { workspace_.navigator.GoTo(facts_->replicated[row].instruction); });
}

void DevicesTab::ShowChosenList() {
  collectives_->setVisible(choice_->currentIndex() == 0);
  replicated_->setVisible(choice_->currentIndex() == 1);
}

void DevicesTab::Refresh() {
  collectives_->Clear();
  replicated_->Clear();
  facts_ = isVisible() ? workspace_.facts.get() : nullptr;
  if (facts_ == nullptr) return;
  const HloModule& module = *facts_->stage->module;
  title_->SetText(Q(DescribeTraffic(module, facts_->costs, facts_->collectives)), Tone::kMuted);
  collectives_->SetRecords(facts_->collectives.size(), facts_, CollectiveCell);
  replicated_->SetRecords(facts_->replicated.size(), facts_, ReplicatedCell);
}

}  // namespace hloscope
