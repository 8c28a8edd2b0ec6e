#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/diff/structural/matchers.h"

namespace hloscope {
namespace {

// Numbers the values of one module as if its unmatched calls and fusions were inlined, so that an
// instruction has the same number wherever it stands.
class ValueNumbers {
 public:
  // The side after takes the numbers of its matches from the side before, so that an edit does not
  // change every number downstream of it.
  ValueNumbers(const MatchContext& context, Side side, const ValueNumbers* before)
      : context_(context),
        side_(side),
        before_(before),
        first_(context.matching.module(side).instruction_id_limit()),
        current_(first_.size()),
        // Calls can fan out exponentially.
        budget_(8 * context.matching.module(side).instruction_count() +
                8 * context.matching.module(Other(side)).instruction_count()) {
    for (const HloComputation* each :
         std::views::reverse(context.matching.module(side).computations())) {
      if (context.matching.Of(side, each) != nullptr || ProducerOf(each->root()) == nullptr) {
        Number(*each, nullptr);
      }
    }
  }

  // Of an instruction in a computation with several callers: as the first of them sees it.
  uint64_t operator[](const HloInstruction* instruction) const {
    return first_[ToIndex(instruction->id())].number;
  }
  // What computes its value: itself, unless it is a call, a parameter or a read of a known tuple.
  const HloInstruction* ProducerOf(const HloInstruction* instruction) const {
    return first_[ToIndex(instruction->id())].producer;
  }

 private:
  struct Value {
    uint64_t number = 0;
    const HloInstruction* producer = nullptr;
  };

  Value& Current(const HloInstruction* instruction) { return current_[ToIndex(instruction->id())]; }

  Value Number(const HloComputation& computation, const HloInstruction* caller) {
    // A matched computation keeps the numbers that it has on its own.
    const bool is_borrowed =
        caller != nullptr && context_.matching.Of(side_, &computation) != nullptr;
    for (const HloInstruction* instruction : computation.instructions()) {
      const HloInstruction* match =
          is_borrowed ? nullptr : context_.matching.Of(side_, instruction);
      const Value value = match != nullptr && before_ != nullptr
                              ? Value{(*before_)[match], instruction}
                              : Compute(instruction, caller, match == nullptr);
      Current(instruction) = value;
      if (!is_borrowed && ProducerOf(instruction) == nullptr)
        first_[ToIndex(instruction->id())] = value;
      if (instruction->opcode() != Opcode::kTuple) continue;
      for (int64_t i = 0; i < instruction->operand_count(); ++i) {
        elements_[Combine(value.number, i)] = Current(instruction->operand(i));
      }
    }
    return Current(computation.root());
  }

  Value Compute(const HloInstruction* instruction, const HloInstruction* caller,
                bool is_unmatched) {
    uint64_t number = context_.prints(side_)[instruction].own;
    if (instruction->opcode() == Opcode::kParameter) {
      const int64_t index = instruction->parameter_number();
      if (caller != nullptr && index >= 0 && index < caller->operand_count()) {
        return Current(caller->operand(index));
      }
      return {Combine(Combine(number, ToIndex(side_)), ToIndex(instruction->id())), instruction};
    }
    if (instruction->opcode() == Opcode::kGetTupleElement && instruction->operand_count() == 1) {
      const auto element = elements_.find(
          Combine(Current(instruction->operand(0)).number, instruction->tuple_index()));
      if (element != elements_.end()) return element->second;
    }
    if (is_unmatched && IsPlainCall(*instruction) && budget_ > 0) {
      budget_ -= instruction->callee()->instruction_count();
      return Number(*instruction->callee(), instruction);
    }
    for (const HloInstruction* operand : instruction->operands())
      number = Combine(number, Current(operand).number);
    return {number, instruction};
  }

  const MatchContext& context_;
  Side side_;
  const ValueNumbers* before_;
  std::vector<Value> first_;  // Both by id.
  std::vector<Value> current_;
  absl::flat_hash_map<uint64_t, Value> elements_;  // By the number of a tuple and an index.
  int64_t budget_;
};

// The unmatched instructions that could have moved, users first. Parameters stay behind.
Instructions Movable(const Matching& matching, Side side) {
  Instructions movable;
  for (const HloInstruction* each : matching.module(side).instructions()) {
    if (!matching.Of(side, each) && each->opcode() != Opcode::kParameter) movable.push_back(each);
  }
  std::ranges::reverse(movable);
  return movable;
}

// A move has one end in a fusion, or in a computation that came or went.
bool CanMove(const Matching& matching, const HloInstruction* before, const HloInstruction* after) {
  const HloComputation* home = matching.Of(Side::kBefore, before->parent());
  return home != after->parent() &&
         (home == nullptr || matching.Of(Side::kAfter, after->parent()) == nullptr ||
          before->parent()->IsFusionBody() || after->parent()->IsFusionBody());
}

// Whether CanMove could hold of them, or they are calls that came or went.
bool MayHoldAMove(const Matching& matching, Side side, const Instructions& movable) {
  return std::ranges::any_of(movable, [&](const HloInstruction* each) {
    return matching.Of(side, each->parent()) == nullptr || each->parent()->IsFusionBody() ||
           IsPlainCall(*each);
  });
}

// Users of what was fused or inlined have a new operand, but the same value in it.
void FindReplacements(Matching& matching, const ValueNumbers& old_numbers,
                      const ValueNumbers& new_numbers) {
  const auto crosses_call = [&](Side side, const HloInstruction* value) {
    if (value->opcode() == Opcode::kGetTupleElement && value->operand_count() == 1)
      value = value->operand(0);
    return IsPlainCall(*value) && matching.Of(side, value) == nullptr;
  };
  const auto consider = [&](const HloInstruction* before, const HloInstruction* after) {
    if (old_numbers[before] == new_numbers[after] &&
        (crosses_call(Side::kBefore, before) || crosses_call(Side::kAfter, after))) {
      matching.SetReplacement(before, after);
    }
  };
  for (const HloComputation* computation : matching.module(Side::kBefore).computations()) {
    const HloComputation* counterpart = matching.Of(Side::kBefore, computation);
    if (counterpart == nullptr) continue;
    consider(computation->root(), counterpart->root());
    for (const HloInstruction* user : computation->instructions()) {
      const HloInstruction* match = matching.Of(Side::kBefore, user);
      if (match == nullptr || match->operand_count() != user->operand_count()) continue;
      for (int64_t i = 0; i < user->operand_count(); ++i)
        consider(user->operand(i), match->operand(i));
    }
  }
}

class MoveMatcher {
 public:
  MoveMatcher(const MatchContext& context, Instructions before, Instructions after)
      : context_(context), before_(std::move(before)), after_(std::move(after)) {}

  void Run() {
    FindReplacements(matching_, old_numbers_, new_numbers_);
    for (const HloComputation* computation : matching_.module(Side::kBefore).computations()) {
      if (const HloComputation* match = matching_.Of(Side::kBefore, computation)) {
        PairProducers(computation->root(), match->root());
      }
      for (const HloInstruction* each : computation->instructions()) {
        if (matching_.Of(Side::kBefore, each) != nullptr) unvisited_.push_back(each);
      }
    }
    FollowOperands();

    const auto own = [&](Side side, const HloInstruction* each) {
      return context_.prints(side)[each].own;
    };
    const auto value = [&](Side side, const HloInstruction* each) {
      return Combine(own(side, each), (side == Side::kBefore ? old_numbers_ : new_numbers_)[each]);
    };
    // For what was also rewired, or given a layout, on its way.
    const auto source = [&](Side side, const HloInstruction* each) -> uint64_t {
      const uint64_t from = context_.prints(side)[each].source;
      if (from == 0 || IsPlainCall(*each)) return 0;
      return Combine(Combine(from, static_cast<uint64_t>(each->opcode())), each->shape().hash());
    };
    PairBy(value, /*twins_too=*/false);
    PairBy(source, /*twins_too=*/false);
    PairBy(value, /*twins_too=*/true);
    PairBy(own, /*twins_too=*/false);
    PairBy(source, /*twins_too=*/true);
  }

 private:
  bool Pair(const HloInstruction* before, const HloInstruction* after) {
    if (!matching_.AreFree(before, after) || !CanMove(matching_, before, after)) return false;
    matching_.Add(before, after);
    unvisited_.push_back(before);
    return true;
  }

  void PairProducers(const HloInstruction* before, const HloInstruction* after) {
    before = old_numbers_.ProducerOf(before);
    after = new_numbers_.ProducerOf(after);
    if (before->opcode() != Opcode::kParameter &&
        context_.before[before].own == context_.after[after].own) {
      Pair(before, after);
    }
  }

  // Twins have the same value, but each has its own users.
  void FollowOperands() {
    while (!unvisited_.empty()) {
      const HloInstruction* before = unvisited_.back();
      const HloInstruction* after = matching_.Of(Side::kBefore, before);
      unvisited_.pop_back();
      if (before->operand_count() != after->operand_count()) continue;
      for (int64_t i = 0; i < before->operand_count(); ++i)
        PairProducers(before->operand(i), after->operand(i));
    }
  }

  template <typename KeyOf>
  void PairBy(const KeyOf& key_of, bool twins_too) {
    constexpr size_t kMaxTried = 8;
    for (const auto& group : GroupUnmatched(matching_, before_, after_, key_of)) {
      if (!twins_too && !group.IsOnePair()) continue;
      size_t first = 0;
      for (const HloInstruction* before : group.before) {
        while (first < group.after.size() && matching_.Of(Side::kAfter, group.after[first]))
          ++first;
        for (size_t i = first; i < group.after.size() && i < first + kMaxTried; ++i) {
          if (Pair(before, group.after[i])) FollowOperands();
        }
      }
    }
  }

  const MatchContext& context_;
  Matching& matching_ = context_.matching;
  const Instructions before_;  // Those that are Movable.
  const Instructions after_;
  const ValueNumbers old_numbers_{context_, Side::kBefore, nullptr};
  const ValueNumbers new_numbers_{context_, Side::kAfter, &old_numbers_};
  Instructions unvisited_;  // Of the side before: matched, but their operands not yet followed.
};

}  // namespace

void MatchMoves(const MatchContext& context) {
  Instructions before = Movable(context.matching, Side::kBefore);
  Instructions after = Movable(context.matching, Side::kAfter);
  if (MayHoldAMove(context.matching, Side::kBefore, before) ||
      MayHoldAMove(context.matching, Side::kAfter, after)) {
    MoveMatcher(context, std::move(before), std::move(after)).Run();
  }
}

}  // namespace hloscope
