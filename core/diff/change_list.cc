#include "core/diff/change_list.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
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

}  // namespace

absl::string_view Spelling(DiffState state) {
  constexpr absl::string_view kSpellings[] = {"unchanged", "changed", "added", "removed", "moved"};
  return kSpellings[static_cast<size_t>(state)];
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

std::vector<LossGroup> GroupLosses(const ModuleDiff& diff) {
  std::vector<LossGroup> groups;
  absl::flat_hash_map<std::string, size_t> positions;
  for (int32_t i = 0; i < std::ssize(diff.instructions); ++i) {
    const InstructionDiff& entry = diff.instructions[i];
    for (const FieldChange& change : entry.changes) {
      if (!change.is_loss) continue;
      const auto [position, is_new] = positions.try_emplace(
          absl::StrCat(entry.after->opcode_spelling(), ": ", Describe(change)), groups.size());
      if (is_new) groups.push_back({position->first});
      groups[position->second].instructions.push_back(i);
    }
  }
  return groups;
}

}  // namespace hloscope
