#include <algorithm>
#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/diff/structural/matchers.h"
#include "core/diff/structural/names.h"

namespace hloscope {
namespace {

class ComputationMatcher {
 public:
  explicit ComputationMatcher(const MatchContext& context)
      : context_(context), matching_(context.matching) {}

  void Run() {
    const auto contents = [&](Side side, const HloComputation* each) {
      return context_.prints(side)[each];
    };
    Add(matching_.module(Side::kBefore).entry(), matching_.module(Side::kAfter).entry());
    for (const auto& group : Groups(contents)) {
      if (group.IsOnePair()) Add(group.before[0], group.after[0]);
    }
    FollowCalls();

    // What is left has no caller, or none that is matched.
    const auto name = [](Side, const HloComputation* each) {
      return std::hash<std::string>()(each->name());
    };
    const auto signature = [](Side, const HloComputation* each) {
      uint64_t key = Combine(each->root()->shape().hash(), each->callers().empty());
      for (const auto* parameter : each->parameters())
        key = Combine(key, parameter->shape().hash());
      return key;
    };
    PairIfAlike(Groups(contents));
    PairIfAlike(Groups(name));
    PairIfAlike(Groups(signature));
  }

 private:
  using Pair = std::pair<const HloComputation*, const HloComputation*>;

  // Callers come first, since a match between them settles their callees.
  template <typename KeyOf>
  std::vector<Group<HloComputation>> Groups(const KeyOf& key_of) const {
    Computations before = matching_.module(Side::kBefore).computations();
    Computations after = matching_.module(Side::kAfter).computations();
    std::ranges::reverse(before);
    std::ranges::reverse(after);
    return GroupUnmatched(matching_, before, after, key_of);
  }

  void Add(const HloComputation* before, const HloComputation* after) {
    if (!matching_.AreFree(before, after)) return;
    matching_.Add(before, after);
    unvisited_.emplace_back(before, after);
  }

  // Matches the instructions of each new pair, and then what the matched ones call. Callees that
  // differ wait, since each may yet turn out to have an equal.
  void FollowCalls() {
    std::deque<Pair> differing;
    while (!unvisited_.empty() || !differing.empty()) {
      if (unvisited_.empty()) {
        Add(differing.front().first, differing.front().second);
        differing.pop_front();
        continue;
      }
      const auto [before, after] = unvisited_.front();
      unvisited_.pop_front();
      MatchIdenticalSubgraphs(context_, *before, *after);
      MatchContext here = context_;
      here.names_are_kept = names_.Match(context_, *before, *after);
      MatchNeighbours(here, *before, *after);
      for (const HloInstruction* caller : before->instructions()) {
        const HloInstruction* match = matching_.Of(Side::kBefore, caller);
        if (match == nullptr) continue;
        for (size_t i = 0; i < caller->callees().size() && i < match->callees().size(); ++i) {
          const Pair callees(caller->callees()[i], match->callees()[i]);
          if (context_.before[callees.first] == context_.after[callees.second]) {
            Add(callees.first, callees.second);
          } else {
            differing.push_back(callees);
          }
        }
      }
    }
  }

  // Whether over half of their instructions have a like on the other side. Any two fusions may have
  // like parameters, so those count only where nothing calls either.
  bool AreAlike(const HloComputation& before, const HloComputation& after) const {
    if (context_.before[&before] == context_.after[&after]) return true;
    const bool are_dead = before.callers().empty() && after.callers().empty();
    const auto counts = [&](const HloInstruction* each) {
      return are_dead || each->opcode() != Opcode::kParameter;
    };
    absl::flat_hash_map<uint64_t, int64_t> unpaired;
    for (const HloInstruction* each : before.instructions()) ++unpaired[context_.before[each].own];
    int64_t shared = 0;
    for (const HloInstruction* each : after.instructions()) {
      shared += counts(each) && unpaired[context_.after[each].own]-- > 0;
    }
    return 2 * shared > std::max(std::ranges::count_if(before.instructions(), counts),
                                 std::ranges::count_if(after.instructions(), counts));
  }

  void PairIfAlike(const std::vector<Group<HloComputation>>& groups) {
    for (const auto& group : groups) {
      size_t next = 0;
      for (const HloComputation* before : group.before) {
        if (matching_.Of(Side::kBefore, before) != nullptr) continue;
        while (next < group.after.size() && matching_.Of(Side::kAfter, group.after[next])) ++next;
        if (next == group.after.size()) break;
        const HloComputation* after = group.after[next++];
        if (AreAlike(*before, *after)) Add(before, after);
        FollowCalls();
      }
    }
  }

  const MatchContext& context_;
  Matching& matching_;
  NameMatcher names_;
  std::deque<Pair> unvisited_;  // Matched, but their instructions not yet.
};

}  // namespace

void MatchComputations(const MatchContext& context) { ComputationMatcher(context).Run(); }

}  // namespace hloscope
