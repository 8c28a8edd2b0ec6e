#include "core/diff/patterns/halves.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "core/diff/patterns/census.h"

namespace hloscope {
namespace {

constexpr size_t kMaxHalfSize = 24;

bool Reads(const Place& place, Side side, Op value) {
  return absl::c_any_of(place.outputs, [&](auto& output) { return output.on(side) == value; }) ||
         absl::c_any_of(place.on(side),
                        [&](Op op) { return absl::c_linear_search(op->operands(), value); });
}

// Whether its sides may well not agree: they read other values, or one of them does nothing.
bool IsHalf(const Place& place) {
  if (place.outputs.size() != 1 || place.before.size() + place.after.size() > kMaxHalfSize)
    return false;
  const auto is_one_sided = [&](const SharedValue& input) {
    return !Reads(place, Side::kBefore, input.before) || !Reads(place, Side::kAfter, input.after);
  };
  return place.before.empty() || place.after.empty() || absl::c_any_of(place.inputs, is_one_sided);
}

// Whether a kind of op that one had, the other now has.
bool TradeAnOp(const Place& a, const Place& b) {
  const auto have_one_in_common = [](const Instructions& ours, const Instructions& theirs) {
    return std::ranges::find_first_of(ours, theirs, {}, &HloInstruction::opcode,
                                      &HloInstruction::opcode) != ours.end();
  };
  return have_one_in_common(a.before, b.after) || have_one_in_common(a.after, b.before);
}

template <typename List>
void AddMissing(const List& more, List& list) {
  for (const auto& each : more) {
    if (!absl::c_linear_search(list, each)) list.push_back(each);
  }
}

// `between` reads the output of `first`. It reads that of `second` too, or else is its input.
void Absorb(const ModuleDiff& diff, int32_t between, bool reads_both, Place& first, Place second) {
  const InstructionDiff& entry = diff.instructions[between];
  const SharedValue middle{entry.before, entry.after};
  for (const Side side : kSides) {
    Instructions& held = side == Side::kBefore ? first.before : first.after;
    if (reads_both) AddMissing(second.on(side), held);
    AddMissing({middle.on(side)}, held);
    AddMissing(second.on(side), held);
  }
  AddMissing(second.inputs, first.inputs);
  for (int64_t i = 0; i < entry.before->operand_count(); ++i) {
    const SharedValue operand{entry.before->operand(i), entry.after->operand(i)};
    if (operand == first.outputs[0] || operand == second.outputs[0]) continue;
    if (operand.before->opcode() == Opcode::kConstant &&
        operand.after->opcode() == Opcode::kConstant) {
      first.before.insert(first.before.begin(), operand.before);
      first.after.insert(first.after.begin(), operand.after);
    } else {
      AddMissing({operand}, first.inputs);
    }
  }
  std::erase(first.inputs, middle);
  first.outputs = {reads_both ? middle : second.outputs[0]};
  AddMissing(second.entries, first.entries);
  first.entries.push_back(between);
  absl::c_sort(first.entries);
  first.rewired.insert(first.rewired.end(), second.rewired.begin(), second.rewired.end());
  std::erase(first.rewired, between);
}

}  // namespace

void JoinHalves(const ModuleDiff& diff, std::vector<Place>& places) {
  // The halves by what they give and by what they read.
  absl::flat_hash_map<std::pair<Op, Op>, size_t> givers;
  absl::flat_hash_map<Op, size_t> readers;
  std::vector<bool> is_free(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    if (!IsHalf(places[i])) continue;
    is_free[i] = true;
    givers.try_emplace({places[i].outputs[0].before, places[i].outputs[0].after}, i);
    for (const SharedValue& input : places[i].inputs) readers.try_emplace(input.after, i);
  }
  for (size_t i = 0; i < places.size(); ++i) {
    if (!is_free[i] || places[i].rewired.size() != 1) continue;
    const int32_t between = places[i].rewired[0];
    const InstructionDiff& entry = diff.instructions[between];
    const int64_t count = entry.before->operand_count();
    if (IsPlumbing(entry.after) || count != entry.after->operand_count() || count > kMaxHalfSize)
      continue;
    size_t other = i;
    for (int64_t operand = 0; operand < count && other == i; ++operand) {
      const auto giver =
          givers.find({entry.before->operand(operand), entry.after->operand(operand)});
      if (giver != givers.end()) other = giver->second;
    }
    const bool reads_both = other != i;
    if (const auto reader = readers.find(entry.after); !reads_both && reader != readers.end()) {
      other = reader->second;
    }
    if (other == i || !is_free[other] || !TradeAnOp(places[i], places[other])) continue;
    is_free[i] = is_free[other] = false;
    Absorb(diff, between, reads_both, places[i], std::exchange(places[other], {}));
  }
  std::erase_if(places,
                [](const Place& each) { return each.entries.empty() && each.rewired.empty(); });
}

}  // namespace hloscope
