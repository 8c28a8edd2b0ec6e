#include "core/analysis/metric/ranking.h"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include "core/analysis/metric/source_lines.h"

namespace hloscope {
namespace {

size_t HashOfShapes(const HloInstruction& op) {
  size_t hash = op.shape().hash();
  for (const Op operand : op.operands()) hash = absl::HashOf(hash, operand->shape().hash());
  return hash;
}

void AddTimes(std::vector<RankedGroup>& groups, const Timing& timing, const CostAnalysis& costs) {
  absl::flat_hash_map<Op, const Timing::Row*> rows;
  for (const Timing::Row& row : timing.rows) rows[row.instruction] = &row;
  for (RankedGroup& group : groups) {
    for (const Op member : group.members) {
      const Timing::Row* row = rows[member];
      if (row == nullptr) continue;
      const Cost rates = RatesOf(*row, costs);
      group.seconds += row->own_seconds;
      group.per_second.flops += rates.flops * row->own_seconds;
      group.per_second.bytes += rates.bytes * row->own_seconds;
    }
    if (group.seconds == 0) continue;
    group.per_second.flops /= group.seconds;
    group.per_second.bytes /= group.seconds;
  }
}

}  // namespace

bool IsCopy(Op op) { return Info(MainOpOf(op)->opcode()).category == OpCategory::kCopy; }

std::vector<RankedGroup> Rank(const HloModule& module, const CostAnalysis& costs,
                              const Metric& metric, const RankingOptions& options) {
  std::vector<RankedGroup> groups;
  absl::flat_hash_map<std::tuple<std::string, std::string, size_t>, size_t> numbers;
  SourceLines lines;
  for (const Op op : module.instructions()) {
    if (metric.Of(*op) <= 0 || (options.only_copies && !IsCopy(op))) continue;
    const auto [at, is_new] =
        numbers.try_emplace({WorkName(op), lines.Of(op), HashOfShapes(*op)}, groups.size());
    if (is_new) groups.push_back({.work = std::get<0>(at->first), .line = std::get<1>(at->first)});
    RankedGroup& group = groups[at->second];
    const Cost cost = OwnTotalCost(*op, costs);
    group.members.push_back(op);
    group.amount += metric.Of(*op);
    group.runs += costs.RunsOf(*op->parent());
    group.cost.flops += cost.flops;
    group.cost.bytes += cost.bytes;
  }
  std::ranges::stable_sort(groups, std::greater(), [](const RankedGroup& group) {
    return std::pair(group.amount, group.cost.bytes);
  });
  groups.resize(std::min(groups.size(), options.count));
  for (RankedGroup& group : groups) {
    std::ranges::stable_sort(group.members, std::greater(), [&](Op op) { return metric.Of(*op); });
  }
  if (options.timing != nullptr) AddTimes(groups, *options.timing, costs);
  return groups;
}

}  // namespace hloscope
