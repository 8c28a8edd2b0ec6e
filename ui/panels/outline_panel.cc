#include "ui/panels/outline_panel.h"

#include <algorithm>
#include <utility>

#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {

OutlinePanel::OutlinePanel(Workspace& workspace) : workspace_(workspace) {
  NewColumn(this)->addWidget(list_);
  workspace.notifier.Listen(this, Change::kFacts, [this] { Reset(); });
  connect(list_, &RowList::chosen, this, &OutlinePanel::Choose);
}

void OutlinePanel::Reset() {
  facts_ = workspace_.facts.get();
  chosen_ = nullptr;
  unfolded_.clear();
  // A long call tree would push the scopes out of sight.
  constexpr size_t kMaxUnfolded = 12;
  if (facts_ && facts_->calls.children.size() <= kMaxUnfolded) unfolded_.insert(&facts_->calls);
  // A scope with no siblings says nothing until it is unfolded.
  for (const OutlineNode* node = facts_ ? &facts_->scopes : nullptr;
       node && node->children.size() == 1;) {
    unfolded_.insert(node = &node->children.front());
  }
  Refresh();
}

void OutlinePanel::AddLines(const OutlineNode& node, int depth) {
  lines_.push_back({&node, depth, unfolded_.contains(&node)});
  if (!lines_.back().unfolded) return;
  for (const OutlineNode& child : node.children) AddLines(child, depth + 1);
}

void OutlinePanel::Refresh() {
  lines_.clear();
  if (facts_ != nullptr) {
    lines_.push_back({});
    AddLines(facts_->calls, 0);
    if (!facts_->scopes.children.empty()) lines_.push_back({});
    for (const OutlineNode& scope : facts_->scopes.children) AddLines(scope, 0);
  }
  list_->SetRows(lines_.size(), std::pair(facts_, lines_), [](const auto& data, int index) {
    return RowOf(*data.first, data.second[index], index == 0);
  });
  if (chosen_ == nullptr) return;
  list_->SetCurrent(
      static_cast<int>(std::ranges::find(lines_, chosen_, &Line::node) - lines_.begin()));
}

Row OutlinePanel::RowOf(const StageFacts& facts, const Line& line, bool is_first) {
  const auto [node, depth, unfolded] = line;
  if (node == nullptr)
    return {.kind = Row::Kind::kHeading, .text = is_first ? tr("Calls") : tr("Scopes")};
  const double all_flops = facts.calls.flops;
  return {.indent = depth,
          .mark = Q(node->children.empty() ? " "
                    : unfolded             ? "▾"
                                           : "▸"),
          .text = Q(node->label),
          .is_small = true,
          .detail = Q(node->detail),
          .trailing = Q(GroupDigits(node->instruction_count)),
          .bar = all_flops > 0 ? std::min(node->flops / all_flops, 1.0) : 0,
          .tooltip = tr("%1 %2\n%3, %4 flops")
                         .arg(Q(node->label), Q(node->detail),
                              Q(Count(node->instruction_count, "instruction")),
                              Q(HumanNumber(node->flops)))};
}

void OutlinePanel::Choose(int row) {
  const OutlineNode* node = lines_[row].node;
  const bool again = std::exchange(chosen_, node) == node;
  if (!unfolded_.insert(node).second && again) unfolded_.erase(node);
  Refresh();
  if (node->computation != nullptr) return workspace_.navigator.GoTo(node->computation);
  workspace_.navigator.GoTo(node->instruction);
}

}  // namespace hloscope
