#include "core/diff/change_list.h"

#include <algorithm>
#include <numeric>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/base/wording.h"

namespace hloscope {
namespace {

// The part of `value` around its first difference from `other`.
std::string Excerpt(absl::string_view value, absl::string_view other) {
  constexpr size_t kMaxSize = 72;
  if (value.size() <= kMaxSize) return std::string(value);
  const size_t common = std::ranges::mismatch(value, other).in1 - value.begin();
  size_t begin = common > kMaxSize / 2 ? common - kMaxSize / 4 : 0;
  size_t end = std::min(begin + kMaxSize, value.size());
  const auto splits_character = [&](size_t at) {
    return at < value.size() && (value[at] & 0xC0) == 0x80;
  };
  while (begin > 0 && splits_character(begin)) --begin;
  while (splits_character(end)) ++end;
  return absl::StrCat(begin > 0 ? "..." : "", value.substr(begin, end - begin),
                      end < value.size() ? "..." : "");
}

std::string DescribeWithoutNames(const InstructionDiff& entry) {
  const HloInstruction* instruction = entry.after != nullptr ? entry.after : entry.before;
  std::vector<std::string> parts;
  if (entry.state == DiffState::kMoved) {
    parts.emplace_back(entry.after->parent()->IsFusionBody()    ? "moved into a fusion"
                       : entry.before->parent()->IsFusionBody() ? "moved out of a fusion"
                                                                : "moved to another computation");
  } else if (entry.state != DiffState::kChanged) {
    parts.emplace_back(Spelling(entry.state));
  }
  for (const FieldChange& change : entry.changes) {
    const bool has_names =
        absl::StartsWith(change.before, "%") || absl::StartsWith(change.after, "%");
    parts.push_back(has_names ? absl::StrCat("other ", change.field) : Describe(change));
  }
  return absl::StrCat(instruction->opcode_spelling(), ": ", absl::StrJoin(parts, "; "));
}

bool HasLoss(const InstructionDiff& entry) {
  return std::ranges::any_of(entry.changes, &FieldChange::is_loss);
}

std::vector<ChangeGroup> GroupEntries(const ModuleDiff& diff, const std::vector<int32_t>& indices) {
  std::vector<ChangeGroup> groups;
  absl::flat_hash_map<std::string, size_t> positions;
  for (const int32_t index : indices) {
    const InstructionDiff& entry = diff.instructions[index];
    if (entry.state == DiffState::kUnchanged) continue;
    const auto [position, is_new] =
        positions.try_emplace(DescribeWithoutNames(entry), groups.size());
    if (is_new) groups.push_back({entry.state, position->first, HasLoss(entry)});
    groups[position->second].instructions.push_back(index);
  }
  std::ranges::stable_partition(groups, &ChangeGroup::has_loss);
  return groups;
}

}  // namespace

absl::string_view Spelling(DiffState state) {
  constexpr absl::string_view kSpellings[] = {"unchanged", "changed", "added", "removed", "moved"};
  return kSpellings[static_cast<size_t>(state)];
}

absl::string_view SignOf(DiffState state) {
  constexpr absl::string_view kSigns[] = {"", "~", "+", "−", "→"};
  return kSigns[static_cast<size_t>(state)];
}

std::string Summarize(const ModuleDiff& diff) {
  if (diff.empty()) return "no differences";
  std::vector<std::string> parts;
  for (const DiffState state : kChangeStates) {
    const int64_t count = diff.counts.Of(state);
    if (count > 0) parts.push_back(absl::StrCat(GroupDigits(count), " ", Spelling(state)));
  }
  if (!diff.header_changes.empty()) parts.emplace_back("header changed");
  return absl::StrCat(absl::StrJoin(parts, ", "), "; ", GroupDigits(diff.counts.unchanged),
                      " unchanged");
}

std::string Describe(const FieldChange& change) {
  if (change.field == "root") return change.after.empty() ? "no longer the root" : "now the root";
  const std::string before = Excerpt(change.before, change.after);
  const std::string after = Excerpt(change.after, change.before);
  if (after.empty()) return absl::StrCat("lost its ", change.field, " ", before);
  if (before.empty()) return absl::StrCat("gained ", change.field, " ", after);
  return absl::StrCat(change.field, " ", before, " → ", after);
}

std::vector<ChangeGroup> GroupChanges(const ModuleDiff& diff, const ComputationDiff* computation) {
  std::vector<int32_t> all(computation == nullptr ? diff.instructions.size() : 0);
  std::iota(all.begin(), all.end(), 0);
  return GroupEntries(diff, computation == nullptr ? all : computation->instructions);
}

std::vector<ChangeGroup> GroupLosses(const ModuleDiff& diff) {
  std::vector<int32_t> losers;
  for (int32_t i = 0; i < std::ssize(diff.instructions); ++i) {
    if (HasLoss(diff.instructions[i])) losers.push_back(i);
  }
  return GroupEntries(diff, losers);
}

}  // namespace hloscope
