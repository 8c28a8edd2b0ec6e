#include "core/diff/module_diff.h"

#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/diff/comparison.h"
#include "core/diff/matching.h"

namespace hloscope {
namespace {

// In the order of DiffState.
constexpr int64_t DiffCounts::* kCounts[] = {&DiffCounts::unchanged, &DiffCounts::changed,
                                             &DiffCounts::added, &DiffCounts::removed,
                                             &DiffCounts::moved};

// Visits the items of `after` in order, and each item that only `before` has straight after the one
// that it followed there. `match_of(side, item)` gives an item's match in the other list, or null.
template <typename List, typename MatchOf, typename Visit>
void Merge(const List& before, const List& after, const MatchOf& match_of, const Visit& visit) {
  absl::flat_hash_map<typename List::value_type, typename List::const_iterator> gone_after;
  typename List::value_type anchor = nullptr;
  for (auto item = before.begin(); item != before.end(); ++item) {
    if (match_of(Side::kBefore, *item) != nullptr) {
      anchor = *item;
    } else {
      gone_after.try_emplace(anchor, item);
    }
  }
  const auto visit_gone_after = [&](typename List::value_type kept) {
    const auto first = gone_after.find(kept);
    if (first == gone_after.end()) return;
    for (auto item = first->second; item != before.end() && !match_of(Side::kBefore, *item);
         ++item) {
      visit(Side::kBefore, *item);
    }
  };
  visit_gone_after(nullptr);
  for (const auto item : after) {
    visit(Side::kAfter, item);
    if (const auto match = match_of(Side::kAfter, item)) visit_gone_after(match);
  }
}

class DiffMaker {
 public:
  DiffMaker(ModuleDiff& diff, const Matching& matching, const ComparisonRules& rules)
      : diff_(diff), matching_(matching), rules_(rules) {}

  void AddComputation(Side side, const HloComputation* computation) {
    const HloComputation* match = matching_.Of(side, computation);
    ComputationDiff pair{.before = side == Side::kBefore ? computation : match,
                         .after = side == Side::kAfter ? computation : match};
    const auto match_here = [&](Side of, const HloInstruction* instruction) {
      const HloInstruction* other = matching_.Of(of, instruction);
      return other != nullptr && other->parent() == pair.on(Other(of)) ? other : nullptr;
    };
    const auto add = [&](Side of, const HloInstruction* instruction) {
      pair.instructions.push_back(EntryOf(of, instruction));
      pair.change_count +=
          diff_.instructions[pair.instructions.back()].state != DiffState::kUnchanged;
    };
    const InstructionList none;
    Merge(pair.before ? pair.before->instructions() : none,
          pair.after ? pair.after->instructions() : none, match_here, add);
    Index(pair, diff_.computation_index, diff_.computations.size());
    diff_.computations.push_back(std::move(pair));
  }

 private:
  template <typename Pair>
  static void Index(const Pair& pair, std::vector<int32_t> (&indices)[2], size_t index) {
    for (const Side side : kSides) {
      if (pair.on(side) == nullptr) continue;
      indices[ToIndex(side)][ToIndex(pair.on(side)->id())] = static_cast<int32_t>(index);
    }
  }

  // Makes it, unless the instruction moved and its other computation came first.
  int32_t EntryOf(Side side, const HloInstruction* instruction) {
    const int32_t& index = diff_.instruction_index[ToIndex(side)][ToIndex(instruction->id())];
    if (index >= 0) return index;
    const HloInstruction* match = matching_.Of(side, instruction);
    InstructionDiff entry{.before = side == Side::kBefore ? instruction : match,
                          .after = side == Side::kAfter ? instruction : match};
    if (match == nullptr) {
      entry.state = side == Side::kBefore ? DiffState::kRemoved : DiffState::kAdded;
    } else {
      entry.changes = CompareInstruction(entry.before, matching_, rules_);
      if (!entry.changes.empty()) entry.state = DiffState::kChanged;
      if (matching_.IsMoved(entry.before)) entry.state = DiffState::kMoved;
    }
    ++(diff_.counts.*kCounts[static_cast<size_t>(entry.state)]);
    Index(entry, diff_.instruction_index, diff_.instructions.size());
    diff_.instructions.push_back(std::move(entry));
    return index;
  }

  ModuleDiff& diff_;
  const Matching& matching_;
  const ComparisonRules& rules_;
};

}  // namespace

ModuleDiff MakeDiff(std::shared_ptr<const HloModule> before, std::shared_ptr<const HloModule> after,
                    const Matching& matching, const ComparisonRules& rules) {
  ModuleDiff diff{.before = std::move(before), .after = std::move(after)};
  for (const Side side : kSides) {
    diff.instruction_index[ToIndex(side)].assign(diff.module(side).instruction_id_limit(), -1);
    diff.computation_index[ToIndex(side)].assign(diff.module(side).computation_id_limit(), -1);
  }
  diff.instructions.reserve(diff.after->instruction_count());
  diff.header_changes = CompareHeaders(diff.before->header(), diff.after->header(), rules);
  DiffMaker maker(diff, matching, rules);
  Merge(
      diff.before->computations(), diff.after->computations(),
      [&](Side side, const HloComputation* computation) { return matching.Of(side, computation); },
      [&](Side side, const HloComputation* computation) {
        maker.AddComputation(side, computation);
      });
  return diff;
}

int64_t DiffCounts::Of(DiffState state) const { return this->*kCounts[static_cast<size_t>(state)]; }

}  // namespace hloscope
