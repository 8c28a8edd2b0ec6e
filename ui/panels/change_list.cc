#include "ui/panels/change_list.h"

#include <utility>

#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {
namespace {

const HloInstruction* ShownIn(const InstructionDiff& entry, const ComputationDiff& computation) {
  return entry.on(computation.SideOf(entry));
}

}  // namespace

ChangeList::ChangeList(Workspace& workspace) : workspace_(workspace) {
  NewColumn(this)->addWidget(list_);
  workspace.activity.Watch(grouping_);
  workspace.notifier.Listen(this, Change::kView, [this] { Refresh(); });
  connect(list_, &RowList::chosen, this, [this](int row) {
    Line& line = (*lines_)[row];
    const std::vector<int32_t>& members = line.group->instructions;
    workspace_.navigator.GoTo(
        ShownIn(diff_->instructions[members[line.next++ % members.size()]], *line.computation));
  });
}

void ChangeList::Refresh() {
  const std::shared_ptr<const ModuleDiff> wanted =
      isVisible() ? workspace_.document.view().diff : nullptr;
  if (std::exchange(diff_, wanted) == wanted) return;
  list_->SetRows({});
  list_->SetEmptyText({});
  grouping_.Cancel();
  if (diff_ == nullptr) return;
  grouping_.Start(
      [diff = diff_](const Cancellation&) {
        std::vector<Line> lines;
        for (auto pair = diff->computations.rbegin(); pair != diff->computations.rend(); ++pair) {
          if (pair->change_count == 0) continue;
          lines.push_back({&*pair});
          for (ChangeGroup& group : GroupChanges(*diff, &*pair))
            lines.push_back({&*pair, std::move(group)});
        }
        return lines;
      },
      [this](std::vector<Line> lines) {
        lines_ = std::make_shared<std::vector<Line>>(std::move(lines));
        list_->SetEmptyText(tr("No instruction differs."));
        list_->SetRows(lines_->size(), std::pair(diff_, lines_), [](const auto& data, int row) {
          return RowOf(*data.first, (*data.second)[row]);
        });
      });
}

Row ChangeList::RowOf(const ModuleDiff& diff, const Line& line) {
  if (!line.group) {
    const HloComputation* computation =
        line.computation->after ? line.computation->after : line.computation->before;
    return {.kind = Row::Kind::kHeading, .text = Q(computation->name()), .is_code = true};
  }
  // By DiffState.
  constexpr Tone kTones[] = {Tone::kMuted, Tone::kWarning, Tone::kGood, Tone::kBad, Tone::kAccent};
  const ChangeGroup& group = *line.group;
  const int64_t count = std::ssize(group.instructions);
  const HloInstruction* first =
      ShownIn(diff.instructions[group.instructions.front()], *line.computation);
  return {.mark = Q(SignOf(group.state)),
          .mark_tone = kTones[static_cast<int>(group.state)],
          .text = Q(group.description),
          .tone = group.has_loss ? Tone::kBad : Tone::kNormal,
          .is_code = true,
          .trailing = Q(count > 1 ? "the same in " + Count(count, "place") : first->Ref())};
}

}  // namespace hloscope
