#include "core/diff/patterns/census.h"

#include <algorithm>
#include <tuple>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/diff/patterns.h"

namespace hloscope {
namespace {

constexpr int kLeastNamed = 2;

}  // namespace

bool IsPlumbing(Op op) {
  return op->opcode() == Opcode::kTuple || op->opcode() == Opcode::kGetTupleElement ||
         op->opcode() == Opcode::kParameter || op->opcode() == Opcode::kOptimizationBarrier;
}

int Significance(Op op) {
  if (IsPlumbing(op)) return 0;
  if (op->opcode() == Opcode::kWhile) return 9;
  switch (Info(op->opcode()).category) {
    case OpCategory::kContraction:
      return 8;
    case OpCategory::kCommunication:
      return 7;
    case OpCategory::kFusion:
    case OpCategory::kCall:
      return 6;
    case OpCategory::kReduction:
      return 5;
    case OpCategory::kElementwise:
      return op->opcode() == Opcode::kConvert ? kLeastNamed : 4;
    case OpCategory::kMovement:
      return op->opcode() == Opcode::kBroadcast || op->opcode() == Opcode::kReshape ? kLeastNamed
                                                                                    : 3;
    default:
      return op->opcode() == Opcode::kConstant ? 1 : kLeastNamed;
  }
}

Census::Census(const ModuleDiff& diff, const Place& place) {
  const ComputationDiff& home = diff.computations[place.computation];
  const auto is_at_home = [&](int32_t index) {
    const InstructionDiff& entry = diff.instructions[index];
    return entry.state == DiffState::kMoved || home.Holds(entry, Side::kBefore) != nullptr ||
           home.Holds(entry, Side::kAfter) != nullptr;
  };
  const bool any_at_home = absl::c_any_of(place.entries, is_at_home);
  for (const int32_t index : place.entries) {
    if (any_at_home && !is_at_home(index)) continue;
    const InstructionDiff& entry = diff.instructions[index];
    if (entry.state == DiffState::kMoved) {
      moved.push_back(&entry);
    } else if (entry.state == DiffState::kChanged && entry.changes[0].field != "opcode") {
      changed.push_back(&entry);
    } else {
      if (entry.before != nullptr) removed.push_back(entry.before);
      if (entry.after != nullptr) added.push_back(entry.after);
    }
  }
}

std::string ListOps(const Instructions& ops, size_t limit, bool with_counts) {
  std::vector<std::tuple<int, absl::string_view>> sorted;
  for (const Op op : ops) sorted.emplace_back(-Significance(op), op->opcode_spelling());
  absl::c_sort(sorted);
  std::string text;
  size_t named = 0;
  for (auto each = sorted.begin(), next = each; each != sorted.end(); each = next) {
    next = std::upper_bound(each, sorted.end(), *each);
    const auto [insignificance, spelling] = *each;
    if (named > 0 && -insignificance < kLeastNamed) break;
    if (named++ == limit) return text + ", …";
    absl::StrAppend(&text, text.empty() ? "" : ", ",
                    with_counts && next - each > 1 ? absl::StrCat(next - each, " ") : "", spelling);
  }
  return text;
}

Op LeadOf(const ModuleDiff& diff, const Place& place) {
  const ComputationDiff& home = diff.computations[place.computation];
  Op lead = nullptr;
  int best = -1;
  for (const int32_t index : place.entries.empty() ? place.rewired : place.entries) {
    const InstructionDiff& entry = diff.instructions[index];
    for (const Side side : kSides) {
      const Op op = entry.on(side);
      if (op == nullptr) continue;
      const int rank = Significance(op) + (op->parent() == home.on(side) ? 100 : 0);
      if (rank < best) continue;
      lead = op;
      best = rank;
    }
  }
  return lead;
}

}  // namespace hloscope
