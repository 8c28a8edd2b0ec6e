#include "ui/panels/outline_panel.h"

#include <algorithm>
#include <utility>

#include "core/analysis/map/block_facts.h"
#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {

OutlinePanel::OutlinePanel(Workspace& workspace) : workspace_(workspace) {
  NewColumn(this)->addWidget(list_);
  workspace.notifier.Listen(this, Change::kFacts | Change::kMap, [this](Changes changes) {
    if (changes & Change::kFacts) Reset();
    FollowMap();
  });
  connect(list_, &RowList::chosen, this, &OutlinePanel::Choose);
}

void OutlinePanel::Reset() {
  facts_ = workspace_.facts.get();
  chosen_ = nullptr;
  unfolded_.clear();
  constexpr size_t kMaxUnfolded = 12;
  if (facts_ && facts_->calls.children.size() <= kMaxUnfolded) unfolded_.insert(&facts_->calls);
  Refresh();
}

// Unfolds what is open on the map, and the way to its selection.
void OutlinePanel::FollowMap() {
  const MapBrowser& map = workspace_.map;
  if (facts_ == nullptr || !map.is_shown()) return;
  for (std::vector<const OutlineNode*> pending = {&facts_->blocks}; !pending.empty();) {
    const OutlineNode* node = pending.back();
    pending.pop_back();
    for (const OutlineNode& child : node->children) {
      if (child.block == map.selection()) chosen_ = &child;
      if (!map.state().opened.contains(child.block)) continue;
      unfolded_.insert(&child);
      pending.push_back(&child);
    }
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
    if (!facts_->blocks.children.empty()) lines_.push_back({});
    for (const OutlineNode& block : facts_->blocks.children) AddLines(block, 0);
    lines_.push_back({});
    AddLines(facts_->calls, 0);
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
    return {.kind = Row::Kind::kHeading,
            .text = is_first && !facts.blocks.children.empty() ? tr("Blocks") : tr("Calls")};
  const double all_flops = facts.calls.flops;
  return {.indent = depth,
          .mark = Q(node->children.empty() ? " "
                    : unfolded             ? "▾"
                                           : "▸"),
          .text = Q(node->label),
          .is_small = true,
          .detail = Q(node->detail),
          .trailing = Q(node->computation ? GroupDigits(node->instruction_count)
                                          : ShareText(node->flops, all_flops)),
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
  MapBrowser& map = workspace_.map;
  if (map.is_shown())
    return map.state().opened.contains(node->block) && again ? map.Toggle(node->block)
                                                             : map.GoTo(node->block);
  map.Leave(node->block);
}

}  // namespace hloscope
