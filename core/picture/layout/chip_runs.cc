#include "core/picture/layout/chip_runs.h"

#include <map>
#include <string>
#include <tuple>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/wording.h"
#include "core/picture/label.h"

namespace hloscope {
namespace {

constexpr size_t kShortestRun = 6;
constexpr size_t kLeastCrowd = 25;
constexpr int kKeptOfACrowd = 8;  // So many that are touched, and so many others.

bool Continues(const Graph& graph, const Chip& last, const Chip& next) {
  if (last.kind != Chip::Kind::kFolded || next.kind != last.kind || next.sides != last.sides ||
      last.operand == Link::kControl || next.operand != last.operand + 1) {
    return false;
  }
  const HloInstruction& a = *graph[last.vertex].on(Latest(last.sides));
  const HloInstruction& b = *graph[next.vertex].on(Latest(last.sides));
  if (a.opcode() != b.opcode()) return false;
  const auto follows = [](int64_t first, int64_t second) {
    return first < second && first + 1 == second;
  };
  if (a.opcode() == Opcode::kParameter) return follows(a.parameter_number(), b.parameter_number());
  return a.opcode() == Opcode::kGetTupleElement && a.operand(0) == b.operand(0) &&
         follows(a.tuple_index(), b.tuple_index());
}

std::string RunText(const Graph& graph, const Chip& first, const Chip& last) {
  const HloInstruction& a = *graph[first.vertex].on(Latest(first.sides));
  const HloInstruction& b = *graph[last.vertex].on(Latest(first.sides));
  const std::string source =
      a.opcode() == Opcode::kParameter
          ? absl::StrCat("parameters ", a.parameter_number(), "–", b.parameter_number())
          : absl::StrCat(BriefName(*a.operand(0)), "[", a.tuple_index(), "–", b.tuple_index(), "]");
  return absl::StrCat(first.operand, "–", last.operand, ": ", source);
}

bool IsTouched(const Graph& graph, const Chip& chip) {
  const Vertex& operand = graph[chip.vertex];
  return operand.pinned || operand.state != DiffState::kUnchanged || chip.sides != operand.sides();
}

}  // namespace

std::vector<Chip> MergeRuns(const Graph& graph, std::vector<Chip> chips) {
  std::vector<Chip> merged;
  for (size_t begin = 0, end = 1; begin < chips.size(); begin = end++) {
    while (end < chips.size() && Continues(graph, chips[end - 1], chips[end])) ++end;
    if (end - begin < kShortestRun) {
      std::move(chips.begin() + begin, chips.begin() + end, std::back_inserter(merged));
      continue;
    }
    Chip& run = merged.emplace_back(chips[begin]);
    run.text = RunText(graph, run, chips[end - 1]);
    for (size_t i = begin + 1; i < end; ++i) run.followers.push_back(chips[i].vertex);
  }
  return merged;
}

std::vector<Chip> MergeCrowd(const Graph& graph, std::vector<Chip> chips) {
  if (chips.size() < kLeastCrowd) return chips;
  std::vector<Chip> kept;
  int kept_counts[2] = {};
  std::map<std::tuple<bool, Chip::Kind, Sides>, Chip> counting;
  for (Chip& chip : chips) {
    const bool is_touched = IsTouched(graph, chip);
    if (kept_counts[is_touched]++ < kKeptOfACrowd) {
      kept.push_back(std::move(chip));
    } else if (const auto [found, is_first] =
                   counting.try_emplace({is_touched, chip.kind, chip.sides}, chip);
               !is_first) {
      Chip& rest = found->second;
      rest.followers.push_back(chip.vertex);
      rest.followers.insert(rest.followers.end(), chip.followers.begin(), chip.followers.end());
      rest.text = absl::StrCat(chip.kind == Chip::Kind::kFolded ? "" : "↑ ",
                               GroupDigits(std::ssize(rest.followers) + 1),
                               is_touched ? " more that change" : " more operands");
    }
  }
  for (auto& [key, rest] : counting) kept.push_back(std::move(rest));
  return kept;
}

}  // namespace hloscope
