#include "ui/panels/measures/memory_pane.h"

#include <algorithm>
#include <utility>

#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr int kAdviceRows = 3;
constexpr int kPaddingColumn = 5;

Cell BytesCell(int64_t count) {
  const auto bytes = static_cast<double>(count);
  return {count > 0 ? Q(HumanBytes(bytes)) : QString(), bytes};
}

// A row leads with what its author knows it by, which the name of an instruction seldom is.
Cell HoldingCell(const Holding& holding, int column) {
  const size_t count = holding.buffers.size();
  const bool is_by_line = holding.name.starts_with('%') && !holding.line.empty();
  const Cell cells[] = {
      {Q(is_by_line ? holding.line : holding.name)},
      BytesCell(holding.bytes),
      {count > 1 ? Q("%1 × %2").arg(QString::number(count), Q(holding.shape)) : Q(holding.shape)},
      {Q(Spelling(holding.largest().role))},
      {Q("%1–%2").arg(holding.first).arg(holding.last), holding.last - holding.first},
      BytesCell(holding.padding),
      {Q(holding.largest().value.instruction->Ref())}};
  return cells[column];
}

}  // namespace

MemoryPane::MemoryPane(Workspace& workspace)
    : workspace_(workspace),
      to_peak_(NewButton(tr("Peak"), "memory-peak", [this] { ShowPeak(); })),
      to_last_stage_(NewButton(tr("Last stage"), "memory-last-stage",
                               [document = &workspace.document] {
                                 document->Select(document->timeline().recorded_count() - 1);
                               })),
      grouping_(NewChoice(tr("Grouping"), "memory-grouping",
                          {tr("By value"), tr("By line"), tr("By block")})),
      table_(new RecordTable(tr("Live buffers"), "live",
                             tr("Live here,Bytes,Shape,Kind,Steps,Padding,Instruction").split(u','),
                             {164, 68, 200, 84, 90, 68, 260})) {
  to_last_stage_->setToolTip(tr("XLA has scheduled that stage, and assigned its buffers"));
  table_->setTextElideMode(Qt::ElideMiddle);
  QHBoxLayout* top = NewRow(nullptr, {16, 0, 12, 4}, 10);
  QVBoxLayout* titles = NewColumn(nullptr);
  titles->addWidget(title_, 0, Qt::AlignLeft);
  titles->addWidget(source_, 0, Qt::AlignLeft);
  top->addLayout(titles);
  top->addStretch();
  AddWidgets(top, {to_peak_, to_last_stage_, spaces_, grouping_});
  QHBoxLayout* middle = NewRow(nullptr, {16, 0, 0, 4}, 12);
  middle->addWidget(chart_, 7);
  middle->addWidget(table_, 13);
  QVBoxLayout* column = NewColumn(this);
  column->addLayout(top);
  column->addLayout(middle, 1);
  column->addWidget(advice_);

  Navigator& navigator = workspace.navigator;
  connect(spaces_, &QComboBox::activated, this, &MemoryPane::ShowPeak);
  connect(grouping_, &QComboBox::activated, this, [this] { ShowStep(step_); });
  connect(chart_, &MemoryChart::moved, this, &MemoryPane::ShowStep);
  connect(chart_, &MemoryChart::chosen, this,
          [this, &navigator](int32_t step) { navigator.GoTo(shown_->memory.steps[step]); });
  connect(table_, &RecordTable::chosen, this, [this, &navigator](int row) {
    chart_->MarkLifetime(std::pair(holdings_[row].first, holdings_[row].last));
    navigator.GoTo(holdings_[row].largest().value.instruction);
  });
  connect(advice_, &RowList::chosen, this, [this, &navigator](int row) {
    navigator.GoTo(workspace_.measurer.advice()[row].instruction);
  });
  workspace.notifier.Listen(this, Change::kMeasurements | Change::kAdvice, [this](Changes changes) {
    changes& Change::kMeasurements ? Refresh() : ShowAdvice();
  });
}

void MemoryPane::Refresh() {
  const std::shared_ptr<const Measurements> measured = workspace_.measurer.get();
  if (measured != nullptr && measured == shown_) return;
  table_->Clear();
  chart_->Show(nullptr, 0);
  holdings_.clear();
  lines_ = {};
  spaces_->clear();
  shown_ = isVisible() ? measured : nullptr;
  ShowAdvice();
  const Document& document = workspace_.document;
  to_last_stage_->setVisible(document.current_index() + 1 < document.timeline().recorded_count());
  if (shown_ == nullptr) {
    title_->SetText({});
    source_->SetText({});
    to_peak_->hide();
    return spaces_->hide();
  }
  for (const MemorySpace& each : shown_->memory.spaces) {
    spaces_->addItem(tr("Space %1").arg(each.number));
  }
  spaces_->setVisible(spaces_->count() > 1);
  ShowPeak();
}

void MemoryPane::ShowAdvice() {
  std::vector<Row> rows;
  for (const Advice& each : shown_ ? workspace_.measurer.advice() : std::vector<Advice>()) {
    rows.push_back(
        {.mark = Q("!"), .mark_tone = Tone::kWarning, .text = Q(each.text), .is_small = true});
  }
  advice_->LimitHeight(std::min<int>(rows.size(), kAdviceRows));
  advice_->setVisible(!rows.empty());
  advice_->SetRows(std::move(rows));
}

void MemoryPane::ShowPeak() {
  const MemoryUse& memory = shown_->memory;
  QStringList notes = {tr("from %1").arg(Q(memory.source))};
  if (const std::optional<int64_t> allocated = space().allocated_bytes) {
    notes << tr("it allocates %1").arg(BytesCell(*allocated).text);
  }
  if (!memory.caveat.empty()) notes << Q(memory.caveat);
  for (const std::string& warning : shown_->reports.warnings) notes << Q(warning);
  const bool is_sure = memory.caveat.empty() && shown_->reports.warnings.empty();
  source_->SetText(notes.join(Q("; ")), is_sure ? Tone::kMuted : Tone::kWarning);
  ShowStep(space().peak_step);
}

void MemoryPane::ShowStep(int32_t step) {
  if (shown_ == nullptr) return;
  step_ = step;
  const bool is_peak = step == space().peak_step;
  title_->SetText((is_peak ? tr("Peak %1 at %2") : tr("%1 at %2"))
                      .arg(Q(HumanBytes(space().curve[step].total())),
                           Q(DescribeStep(shown_->memory.steps[step], shown_->facts->map))));
  to_peak_->setVisible(!is_peak);
  chart_->Show({shown_, &space()}, step);
  holdings_ = GroupBuffers(space().LiveAt(step), static_cast<HoldingKey>(grouping_->currentIndex()),
                           shown_->facts->map, lines_);
  table_->setColumnHidden(kPaddingColumn, std::ranges::none_of(holdings_, &Holding::padding));
  table_->SetRecords(holdings_.size(), holdings_, [](const auto& all, int row, int column) {
    return HoldingCell(all[row], column);
  });
}

}  // namespace hloscope
