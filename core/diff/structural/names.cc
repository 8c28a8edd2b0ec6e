#include "core/diff/structural/names.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>

namespace hloscope {
namespace {

// In a small module, a few namesakes prove nothing, and structure alone does well.
constexpr int64_t kLeastKept = 40;
constexpr int64_t kKeptForEachShifted = 100;

}  // namespace

bool NameMatcher::Match(const MatchContext& context, const HloComputation& before,
                        const HloComputation& after) {
  Matching& matching = context.matching;
  const auto has_same_users = [&](Op a, Op b) {
    return context.before[a].users == context.after[b].users;
  };
  int64_t kept = 0;
  int64_t shifted = 0;
  Instructions others;
  for (const Op op : before.instructions()) {
    const Op match = matching.Of(Side::kBefore, op);
    if (match != nullptr && match->name() == op->name()) {
      ++kept;
    } else if (match != nullptr && has_same_users(op, match)) {
      ++shifted;
    } else {
      others.push_back(op);
    }
  }

  // What has only its inputs in common with its match gives way to a namesake.
  absl::flat_hash_map<absl::string_view, Op> by_name;
  for (const Op op : after.instructions()) {
    if (others.empty()) break;
    const Op match = matching.Of(Side::kAfter, op);
    if (match == nullptr || (match->name() != op->name() && !has_same_users(match, op)))
      by_name[op->name()] = op;
  }
  std::vector<std::pair<Op, Op>> namesakes;
  for (const Op op : others) {
    const auto found = by_name.find(op->name());
    if (found == by_name.end() || op->opcode() != found->second->opcode()) continue;
    if (op->shape().dimensions() != found->second->shape().dimensions()) {
      ++shifted;
    } else if (context.before[op].source == context.after[found->second].source) {
      namesakes.emplace_back(op, found->second);
    }
  }
  // A computation that a pass has cloned has new names throughout, which says nothing of the
  // others.
  if (4 * (kept + std::ssize(namesakes)) < before.instruction_count()) return false;
  kept_ += kept;
  shifted_ += shifted;
  // In a run of identical layers nothing is beyond doubt, but namesakes read namesakes.
  const int64_t consistent = std::ranges::count_if(namesakes, [](const auto& pair) {
    return std::ranges::equal(pair.first->operands(), pair.second->operands(), {},
                              &HloInstruction::name, &HloInstruction::name);
  });
  if (kept_ + consistent < kLeastKept || shifted_ * kKeptForEachShifted > kept_) return false;
  for (const auto& [op, namesake] : namesakes) {
    matching.Remove(Side::kBefore, op);
    matching.Remove(Side::kAfter, namesake);
    matching.Add(op, namesake);
  }
  return true;
}

}  // namespace hloscope
