#include "core/diff/patterns/origin.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "core/analysis/metric/source_lines.h"
#include "core/analysis/scopes/op_names.h"

namespace hloscope {
namespace {

// Of a pattern with more, places are sampled evenly.
constexpr size_t kMaxVoters = 32;
constexpr size_t kMaxScopeParts = 2;

bool HasSource(Op op) {
  if (op == nullptr) return false;
  const OpMetadata& metadata = op->metadata();
  return metadata.stack_frame_id != 0 || !metadata.source_file.empty() ||
         absl::StrContains(metadata.op_name, '/');
}

std::string InnerScope(absl::string_view op_name) {
  const std::vector<absl::string_view> names = ParseOpName(op_name).names;
  return absl::StrJoin(names.end() - std::min(names.size(), kMaxScopeParts), names.end(), "/");
}

std::string LineOrScope(Op op) {
  const std::string line = SourceLineOf(*op);
  return line.empty() ? InnerScope(op->metadata().op_name) : line;
}

}  // namespace

Op SourceOf(const ModuleDiff& diff, const Place& place) {
  if (const Op lead = LeadOf(diff, place); HasSource(lead)) return lead;
  for (const auto* indices : {&place.entries, &place.rewired}) {
    for (const int32_t index : std::views::reverse(*indices)) {
      const InstructionDiff& entry = diff.instructions[index];
      if (HasSource(entry.after)) return entry.after;
      if (HasSource(entry.before)) return entry.before;
    }
  }
  return nullptr;
}

std::string OriginOf(const ModuleDiff& diff, const DiffPatterns& all, const Pattern& pattern) {
  std::map<std::string, int> votes;
  for (size_t i = 0; i < pattern.places.size(); i += 1 + pattern.places.size() / kMaxVoters) {
    if (const Op op = SourceOf(diff, all.places[pattern.places[i]])) ++votes[LineOrScope(op)];
  }
  votes.erase("");
  const auto most = std::ranges::max_element(votes, {}, [](auto& vote) { return vote.second; });
  return most == votes.end() ? "" : most->first;
}

}  // namespace hloscope
