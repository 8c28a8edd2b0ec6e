#include "ui/panels/bottom_panel.h"

#include <QTabBar>

#include "core/base/wording.h"
#include "ui/devices/devices_tab.h"
#include "ui/panels/measures/cost_table.h"
#include "ui/panels/measures/memory_pane.h"
#include "ui/panels/pattern_table.h"
#include "ui/panels/report_lists.h"
#include "ui/panels/slot_table.h"
#include "ui/panels/values_pane.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {

BottomPanel::BottomPanel(Workspace& workspace)
    : workspace_(workspace), text_(new TextPane(workspace)) {
  setObjectName(Q("bottom-tabs"));
  tabBar()->setFont(UiFont(12));
  for (QWidget* content : std::initializer_list<QWidget*>{
           text_, new PatternTable(workspace), NewRewriteList(workspace), NewDeclineList(workspace),
           NewSlotTable(workspace), new ValuesPane(workspace), new CostTable(workspace),
           new MemoryPane(workspace), new DevicesTab(workspace), NewProblemList(workspace),
           NewHitList(workspace), NewHistoryList(workspace)}) {
    auto* page = new QWidget;
    page->setProperty("role", Q("surface"));
    NewColumn(page, {0, 4, 0, 0})->addWidget(content);
    addTab(page, {});
  }

  workspace.notifier.Listen(this,
                            Change::kView | Change::kReview | Change::kLoop | Change::kHistory |
                                Change::kRunFinished | Change::kSearch | Change::kProfile,
                            [this](Changes changes) {
                              Refresh();
                              if (const std::optional<Tab> tab = TabToShow(changes))
                                setCurrentIndex(*tab);
                            });
  Refresh();
}

std::optional<BottomPanel::Tab> BottomPanel::TabToShow(Changes changes) {
  const View& view = workspace_.document.view();
  const QString& query = workspace_.finder.query();
  // The first place that a document shows brings up its pattern. Later, the user's choice holds.
  if (changes & Change::kOpened) has_shown_place_ = false;
  if (workspace_.patterns.place() != nullptr && !std::exchange(has_shown_place_, true))
    return kChanges;
  if (changes & Change::kOpened) return view.stage->problems.empty() ? kText : kProblems;
  if (changes & Change::kSearch && std::exchange(query_, query) != query && !query.isEmpty())
    return kSearch;
  if (changes & Change::kHistory && workspace_.history.history()) return kHistory;
  if (changes & Change::kProfile) return kCost;
  if (changes & Change::kRunFinished) return kValues;
  const RewriteLog* log = changes & Change::kView ? view.log() : nullptr;
  if (log != nullptr && log->rewrites.empty() && !log->declines.empty()) return kDeclined;
  return std::nullopt;
}

void BottomPanel::Set(Tab tab, const QString& title, bool visible, std::optional<size_t> count) {
  if (!visible && currentIndex() == tab) {
    setCurrentIndex(kText);
    has_shown_place_ &= tab != kChanges;
  }
  const QString text =
      count ? Q("%1 (%2)").arg(title, Q(GroupDigits(static_cast<int64_t>(*count)))) : title;
  // Each of these measures every tab again.
  if (tabText(tab) != text) setTabText(tab, text);
  if (isTabVisible(tab) != visible) setTabVisible(tab, visible);
}

void BottomPanel::Refresh() {
  const View& view = workspace_.document.view();
  const RewriteLog* log = view.log();
  const size_t problems =
      view.empty() ? 0 : view.stage->problems.size() + view.stage->faults().size();
  Set(kText, view.diff ? tr("Text diff") : tr("Text"));
  Set(kChanges, tr("Changes"), view.diff != nullptr);
  Set(kHistory, tr("History"), workspace_.history.history().has_value());
  Set(kRewrites, tr("Rewrites"), log != nullptr, log ? log->rewrites.size() : 0);
  Set(kDeclined, tr("Declined"), log != nullptr, log ? log->declines.size() : 0);
  Set(kSlots, tr("Slots"), workspace_.loops.loop() != nullptr && view.diff == nullptr);
  Set(kValues, tr("Values"));
  Set(kCost, tr("Cost"));
  Set(kMemory, tr("Memory"));
  if (std::exchange(counted_, view.stage).lock() != view.stage || view.empty()) {
    Set(kDevices, tr("Devices"), !view.empty() && NamedDevices(*view.stage->module).count() > 1);
  }
  Set(kProblems, tr("Problems"), true, problems > 0 ? std::optional(problems) : std::nullopt);
  Set(kSearch, tr("Search"), !workspace_.finder.query().isEmpty(),
      workspace_.finder.result_count());
}

}  // namespace hloscope
