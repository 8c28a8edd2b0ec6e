#include "ui/panels/pattern_table.h"

#include <utility>

#include <QHeaderView>
#include <absl/algorithm/container.h>

#include "core/base/wording.h"
#include "core/diff/patterns/figures.h"
#include "ui/panels/pattern_page.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

enum PatternColumn {
  kPlacesColumn,
  kRuleColumn,
  kOriginColumn,
  kFlopsColumn,
  kBytesColumn,
  kLoopStateColumn,
  kFirstFurtherColumn
};

QStringList PatternTitles() {
  QStringList titles = QObject::tr("Places,Change,Mostly from,Flops,Bytes,Loop state").split(u',');
  for (const FurtherAmount& each : kFurtherAmounts) titles << Capitalized(each.label);
  return titles;
}

Cell PatternCell(const std::shared_ptr<const DiffPatterns>& all, int row, int column) {
  const Pattern& pattern = all->patterns[row];
  const auto change = [](const std::string& text, double amount) {
    return Cell{.text = Q(text), .number = amount, .ink = InkOf(ToneOfChange(amount))};
  };
  switch (column) {
    case kPlacesColumn:
      return {Q(GroupDigits(std::ssize(pattern.places)) + " ×"), pattern.places.size()};
    case kRuleColumn:
      return {.text = Q(pattern.rule), .ink = pattern.has_loss ? InkOf(Tone::kBad) : QColor()};
    case kOriginColumn:
      return {.text = Q(pattern.origin), .ink = InkOf(Tone::kMuted)};
    case kFlopsColumn:
      return change(SignedNumber(pattern.effect.flops), pattern.effect.flops);
    case kBytesColumn:
      return change(SignedBytes(pattern.effect.bytes), pattern.effect.bytes);
    case kLoopStateColumn:
      return change(SignedBytes(pattern.effect.loop_state), pattern.effect.loop_state);
    default:
      const FurtherAmount& further = kFurtherAmounts[column - kFirstFurtherColumn];
      return change(Signed(further, pattern.effect), pattern.effect.*further.of);
  }
}

}  // namespace

PatternTable::PatternTable(Workspace& workspace)
    : workspace_(workspace),
      table_(new RecordTable(tr("Patterns of change"), "changes", PatternTitles(),
                             {64, 0, 164, 68, 88, 88, 88, 96, 80})) {
  table_->horizontalHeader()->setStretchLastSection(false);
  table_->horizontalHeader()->setSectionResizeMode(kRuleColumn, QHeaderView::Stretch);
  NewColumn(this)->addWidget(NewTablePage(totals_, new QWidget, table_));

  workspace.notifier.Listen(this, Change::kReview, [this] {
    if (std::exchange(shown_, workspace_.patterns.get()) != workspace_.patterns.get())
      ShowPatterns();
    const std::optional<PatternBrowser::Position> position = workspace_.patterns.position();
    table_->SetCurrent(position ? position->pattern : -1);
  });
  connect(table_, &RecordTable::chosen, this, [this](int row) { workspace_.patterns.GoTo({row}); });
}

void PatternTable::ShowPatterns() {
  if (shown_ == nullptr) {
    totals_->SetText({});
    return table_->Clear();
  }
  QStringList totals;
  for (const TotalLine& line : DescribeTotals(*shown_)) {
    totals << Q(line.label + " " + line.Brief());
  }
  totals_->SetText(shown_->patterns.empty() ? tr("No instruction differs.") : totals.join(Q(" · ")),
                   Tone::kMuted);
  table_->SetRecords(shown_->patterns.size(), shown_, PatternCell);
  const auto show_if = [&](int column, auto has_value) {
    table_->setColumnHidden(column, absl::c_none_of(shown_->patterns, has_value));
  };
  show_if(kFlopsColumn, [](const Pattern& each) { return each.effect.flops != 0; });
  show_if(kOriginColumn, [](const Pattern& each) { return !each.origin.empty(); });
  show_if(kLoopStateColumn, [](const Pattern& each) { return each.effect.loop_state != 0; });
  for (int i = 0; i < std::ssize(kFurtherAmounts); ++i) {
    show_if(kFirstFurtherColumn + i,
            [i](const Pattern& each) { return each.effect.*kFurtherAmounts[i].of != 0; });
  }
}

}  // namespace hloscope
