#include "ui/panels/pattern_table.h"

#include <utility>

#include <QHeaderView>
#include <absl/algorithm/container.h>

#include "core/base/wording.h"
#include "core/diff/patterns/figures.h"
#include "ui/panels/pattern_page.h"
#include "ui/text.h"

namespace hloscope {
namespace {

enum PatternColumn { kPlacesColumn, kRuleColumn, kOriginColumn, kFirstEffectColumn };

QStringList PatternTitles() {
  QStringList titles = QObject::tr("Places,Change,Mostly from").split(u',');
  for (const EffectColumn& each : EffectColumns()) titles << Capitalized(each.label);
  return titles;
}

Cell PatternCell(const std::shared_ptr<const DiffPatterns>& all, int row, int column) {
  const Pattern& pattern = all->patterns[row];
  switch (column) {
    case kPlacesColumn:
      return {Q(GroupDigits(std::ssize(pattern.places)) + " ×"), pattern.places.size()};
    case kRuleColumn:
      return {.text = Q(pattern.rule), .ink = pattern.has_loss ? InkOf(Tone::kBad) : QColor()};
    case kOriginColumn:
      return {.text = Q(pattern.origin), .ink = InkOf(Tone::kMuted)};
    default:
      const EffectColumn& effect = EffectColumns()[column - kFirstEffectColumn];
      const double amount = pattern.effect.*effect.of;
      return {.text = Q(effect.TextOf(pattern.effect)),
              .number = amount,
              .ink = InkOf(ToneOfChange(amount))};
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
  show_if(kOriginColumn, [](const Pattern& each) { return !each.origin.empty(); });
  for (int i = 0; i < std::ssize(EffectColumns()); ++i) {
    const auto of = EffectColumns()[i].of;
    if (of == &Amounts::bytes) continue;  // It is always shown.
    show_if(kFirstEffectColumn + i, [of](const Pattern& each) { return each.effect.*of != 0; });
  }
}

}  // namespace hloscope
