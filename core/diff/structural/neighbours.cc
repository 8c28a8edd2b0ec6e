#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <queue>

#include "core/diff/comparison.h"
#include "core/diff/structural/likeness.h"
#include "core/diff/structural/matchers.h"

namespace hloscope {
namespace {

class NeighbourMatcher {
 public:
  NeighbourMatcher(const MatchContext& context, const HloComputation& before,
                   const HloComputation& after)
      : context_(context), matching_(context.matching) {
    // Users come first, so that twins are paired from the top and their operands follow.
    for (const auto& [side, computation] :
         {std::pair(Side::kBefore, &before), {Side::kAfter, &after}}) {
      Instructions& unmatched = unmatched_[ToIndex(side)];
      unmatched.assign(computation->instructions().rbegin(), computation->instructions().rend());
    }
    if (!DropMatched()) return;
    Propose(before.root(), after.root());
    for (int64_t i = 0; i < before.parameter_count() && i < after.parameter_count(); ++i) {
      Propose(before.parameter(i), after.parameter(i));
    }
    ProposeFromTheEnd(before.parameters(), after.parameters());
    for (const HloInstruction* instruction : before.instructions()) {
      if (const auto* match = matching_.Of(Side::kBefore, instruction))
        ProposeAround(instruction, match);
    }
  }

  void Run() {
    // Choosing among twins is a guess, so it waits until every edge has had its say.
    for (const bool guess : {false, true}) {
      for (const int mark : {kConvincing, kPlausible, kPossible}) {
        // Each round can uncover more, but a bound on them keeps the time linear.
        constexpr int kMaxRounds = 4;
        for (int round = 0; round < kMaxRounds && DropMatched(); ++round) {
          const int64_t matched_before = match_count_;
          Rescore();
          Accept(mark);
          ProposeLookalikes(mark, guess);
          if (match_count_ == matched_before) break;
        }
      }
    }
  }

 private:
  struct Candidate {
    // Of equally alike pairs, the one proposed first wins.
    bool operator<(const Candidate& other) const {
      return std::tie(likeness, other.number) < std::tie(other.likeness, number);
    }

    int likeness;
    int64_t number;
    const HloInstruction* before;
    const HloInstruction* after;
  };

  // Says whether both sides have any left.
  bool DropMatched() {
    for (const Side side : kSides) {
      std::erase_if(unmatched_[ToIndex(side)], [&](const HloInstruction* each) {
        return matching_.Of(side, each) != nullptr;
      });
    }
    return !unmatched_[0].empty() && !unmatched_[1].empty();
  }

  void Propose(const HloInstruction* before, const HloInstruction* after) {
    if (!matching_.AreFree(before, after)) return;
    candidates_.push({Likeness(context_, before, after), proposal_count_++, before, after});
  }

  // Where some were put in or taken out, those that follow keep their distance from the end.
  void ProposeFromTheEnd(InstructionSpan before, InstructionSpan after) {
    if (before.size() == after.size()) return;
    for (auto ours = before.rbegin(), theirs = after.rbegin();
         ours != before.rend() && theirs != after.rend() &&
         LookCompatible((*ours)->shape(), (*theirs)->shape());
         ++ours, ++theirs) {
      Propose(*ours, *theirs);
    }
  }

  void Rescore() {
    std::priority_queue<Candidate> old = std::exchange(candidates_, {});
    absl::flat_hash_set<std::pair<const HloInstruction*, const HloInstruction*>> seen;
    for (; !old.empty(); old.pop()) {
      if (seen.emplace(old.top().before, old.top().after).second)
        Propose(old.top().before, old.top().after);
    }
  }

  void Accept(int mark) {
    while (!candidates_.empty() && candidates_.top().likeness >= mark) {
      const Candidate best = candidates_.top();
      candidates_.pop();
      if (!matching_.AreFree(best.before, best.after)) continue;
      if (Likeness(context_, best.before, best.after) < best.likeness) {
        Propose(best.before, best.after);
        continue;
      }
      matching_.Add(best.before, best.after);
      ++match_count_;
      ProposeAround(best.before, best.after);
    }
  }

  void ProposeAround(const HloInstruction* before, const HloInstruction* after) {
    const auto label = [&](Side side, const HloInstruction* each) {
      return context_.prints(side)[each].label;
    };
    ProposeFromTheEnd(before->operands(), after->operands());
    const int64_t count = std::min(before->operand_count(), after->operand_count());
    for (int64_t i = 0; i < count; ++i) {
      const HloInstruction* ours = before->operand(i);
      const HloInstruction* theirs = after->operand(i);
      Propose(ours, theirs);
      if (label(Side::kBefore, ours) == label(Side::kAfter, theirs) || IsSwap(ours, theirs))
        continue;
      // Something may have been put in between, or taken out.
      constexpr size_t kMaxBeyond = 3;
      for (const auto* beyond : theirs->operands().subspan(0, kMaxBeyond)) Propose(ours, beyond);
      for (const auto* beyond : ours->operands().subspan(0, kMaxBeyond)) Propose(beyond, theirs);
    }
    if (count > 1) ProposeUnique(before->operands(), after->operands(), label);

    const Instructions our_users = UnmatchedUsers(Side::kBefore, before);
    const Instructions their_users = UnmatchedUsers(Side::kAfter, after);
    if (our_users.size() != 1 || their_users.size() != 1) {
      return ProposeUnique(our_users, their_users, label);
    }
    const HloInstruction* ours = our_users[0];
    const HloInstruction* theirs = their_users[0];
    Propose(ours, theirs);
    if (ours->opcode() == theirs->opcode() || IsSwap(ours, theirs)) return;
    if (theirs->uses().size() == 1) Propose(ours, theirs->uses()[0].user);
    if (ours->uses().size() == 1) Propose(ours->uses()[0].user, theirs);
  }

  // One op for another is one change, and so a better account than an op that came or went.
  bool IsSwap(const HloInstruction* before, const HloInstruction* after) const {
    return before->opcode() != after->opcode() && matching_.AreFree(before, after) &&
           Likeness(context_, before, after) >= kPossible;
  }

  Instructions UnmatchedUsers(Side side, const HloInstruction* instruction) const {
    Instructions users;
    for (const HloInstruction::Use& use : instruction->uses()) {
      const bool is_repeat = !users.empty() && users.back() == use.user;
      if (!is_repeat && matching_.Of(side, use.user) == nullptr) users.push_back(use.user);
    }
    return users;
  }

  template <typename KeyOf>
  void ProposeUnique(InstructionSpan before, InstructionSpan after, const KeyOf& key_of) {
    for (const auto& group : GroupUnmatched(matching_, before, after, key_of)) {
      if (group.IsOnePair()) Propose(group.before[0], group.after[0]);
    }
  }

  // Of the matches of its operands, as both sides would give it; 0 if it has none.
  uint64_t OperandsKey(Side side, const HloInstruction* instruction) const {
    uint64_t key = 0;
    for (const HloInstruction* operand : instruction->operands()) {
      const HloInstruction* match = matching_.Of(side, operand);
      if (match != nullptr)
        key += Combine(1, ToIndex((side == Side::kBefore ? operand : match)->id()));
    }
    return key;
  }

  // For what no edge leads to: proposes those that share a key, the most telling key first.
  void ProposeLookalikes(int mark, bool guess) {
    constexpr int kKeyCount = 8;
    for (int kind = 0; kind < kKeyCount && DropMatched(); ++kind) {
      const auto key_of = [&](Side side, const HloInstruction* each) {
        const Fingerprint& print = context_.prints(side)[each];
        const auto opcode = static_cast<uint64_t>(each->opcode()) + 1;
        const uint64_t operands = OperandsKey(side, each);
        uint64_t sizes = 0;
        if (each->shape().is_array()) {
          for (const int64_t size : each->shape().dimensions()) sizes = Combine(sizes, size);
        }
        const uint64_t keys[kKeyCount] = {Combine(print.inputs, print.users),
                                          print.nearby,
                                          Combine(Combine(print.own, operands), print.source),
                                          Combine(print.own, print.source),
                                          print.own,
                                          Combine(Combine(print.operation, sizes), print.source),
                                          Combine(opcode, operands),
                                          Combine(opcode, print.source)};
        return keys[kind];
      };
      const auto groups = GroupUnmatched(matching_, unmatched_[0], unmatched_[1], key_of);
      for (const auto& group : groups) {
        if (group.IsOnePair()) Propose(group.before[0], group.after[0]);
      }
      Accept(mark);
      if (!guess) continue;
      for (const auto& group : groups) {
        if (!group.IsOnePair()) PairTwins(group, mark);
      }
    }
  }

  // Each is tried against the first few of the other side that are still unmatched.
  void PairTwins(const Group<HloInstruction>& group, int mark) {
    constexpr size_t kMaxTried = 8;
    size_t first = 0;
    for (const HloInstruction* before : group.before) {
      while (first < group.after.size() && matching_.Of(Side::kAfter, group.after[first])) ++first;
      for (size_t i = first; i < group.after.size() && i < first + kMaxTried; ++i) {
        const HloInstruction* after = group.after[i];
        if (matching_.AreFree(before, after) && Likeness(context_, before, after) >= mark)
          Propose(before, after);
      }
      Accept(mark);
    }
  }

  const MatchContext& context_;
  Matching& matching_;
  Instructions unmatched_[2];
  std::priority_queue<Candidate> candidates_;
  int64_t proposal_count_ = 0;
  int64_t match_count_ = 0;
};

}  // namespace

void MatchNeighbours(const MatchContext& context, const HloComputation& before,
                     const HloComputation& after) {
  NeighbourMatcher(context, before, after).Run();
}

}  // namespace hloscope
