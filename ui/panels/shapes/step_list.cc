#include "ui/panels/shapes/step_list.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <absl/strings/match.h>

#include "core/analysis/call_path.h"
#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {
namespace {

QString StepText(const PlanStep& step, const ShapeChange& change) {
  const Op instruction = change.module().Find(step.instruction);
  QString text = Q(instruction->Ref());
  if (step.kind != PlanStep::Kind::kChanged && step.kind != PlanStep::Kind::kBlocked) {
    return Q(Spelling(step.kind)) + u' ' + text;
  }
  const absl::string_view op = instruction->opcode_spelling();
  if (!absl::StartsWith(instruction->name(), op)) text.prepend(Q(op) + u' ');
  if (!change.groups.empty()) return text;
  const HloComputation* home = instruction->parent();
  return Q(step.callers.empty() ? home->name()
                                : CalleeRole(change.module().Find(step.callers.back()), home)) +
         Q(": ") + text;
}

Row StepRow(const ShapeChange& change, int index, int current) {
  const PlanStep& step = change.plan.steps[index];
  // By StepState: pending, done, current, blocked.
  constexpr const char* kMarks[] = {"·", "✓", "▶", "!"};
  constexpr Tone kMarkTones[] = {Tone::kMuted, Tone::kGood, Tone::kAccent, Tone::kBad};
  constexpr Tone kTones[] = {Tone::kMuted, Tone::kNormal, Tone::kNormal, Tone::kBad};
  const auto state = static_cast<int>(StateOfStep(change.plan, index, current));
  const QString text = StepText(step, change);
  return {.indent = change.groups.empty() ? static_cast<int>(step.callers.size()) : 1,
          .mark = Q(kMarks[state]),
          .mark_tone = kMarkTones[state],
          .text = text,
          .tone = kTones[state],
          .is_small = true,
          .trailing = step.new_value ? Q("→ %1").arg(*step.new_value) : QString(),
          .tooltip = text + u'\n' + Q(step.reason)};
}

Row GroupRow(const StepGroup& group, bool is_unfolded) {
  // The end of a scope says the most, and the list is narrow.
  const QString title = Q(group.title);
  const bool is_deep = title.contains(u'/');
  return {.mark = Q(is_unfolded ? "▾" : "▸"),
          .text = is_deep ? title.section(u'/', -1) : title,
          .is_small = true,
          .detail = is_deep ? title.section(u'/', 0, -2) : QString(),
          .trailing = Q(GroupDigits(std::ssize(group.steps))),
          .tooltip = title + u'\n' + Q(Count(std::ssize(group.steps), "step"))};
}

}  // namespace

StepList::StepList(Workspace& workspace) : workspace_(workspace) {
  QLabel* heading = NewHeading(tr("Steps"));
  heading->setContentsMargins(16, 12, 0, 6);
  QVBoxLayout* column = NewColumn(this);
  column->addWidget(heading);
  column->addWidget(list_);
  setFocusProxy(list_);
  connect(list_, &RowList::chosen, this, &StepList::Choose);
  workspace.notifier.Listen(this, Change::kProposal | Change::kStep, [this] { Refresh(true); });
}

void StepList::Refresh(bool scroll) {
  if (std::exchange(change_, workspace_.document.shape_change()) !=
      workspace_.document.shape_change()) {
    unfolded_.clear();
  }
  const int current = workspace_.stepper.index();
  entries_.clear();
  if (change_ != nullptr && change_->groups.empty()) {
    for (int step = 0; step < std::ssize(change_->plan.steps); ++step)
      entries_.push_back({.step = step});
  }
  for (int number = 0; change_ != nullptr && number < std::ssize(change_->groups); ++number) {
    const StepGroup& group = change_->groups[number];
    const bool is_unfolded = unfolded_.contains(number);
    entries_.push_back({.group = number, .is_unfolded = is_unfolded});
    for (const int step : group.steps) {
      if (is_unfolded || step == current || std::ranges::binary_search(group.decisions, step)) {
        entries_.push_back({.step = step});
      }
    }
  }
  list_->SetRows(entries_.size(), std::tuple(change_, entries_, current),
                 [](const auto& data, int row) {
                   const auto& [change, entries, now] = data;
                   const Entry& entry = entries[row];
                   return entry.step ? StepRow(*change, *entry.step, now)
                                     : GroupRow(change->groups[*entry.group], entry.is_unfolded);
                 });
  list_->SetCurrent(
      static_cast<int>(std::ranges::find(entries_, current, &Entry::step) - entries_.begin()),
      scroll);
}

void StepList::Choose(int row) {
  const Entry entry = entries_[row];
  if (entry.step) return workspace_.stepper.GoToStep(*entry.step);
  if (unfolded_.erase(*entry.group) == 0) unfolded_.insert(*entry.group);
  Refresh(false);
  list_->SetCurrent(row, false);
}

}  // namespace hloscope
