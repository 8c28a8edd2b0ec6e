#include "core/analysis/statistics.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "core/analysis/outline.h"

namespace hloscope {

ModuleStatistics GatherStatistics(const HloModule& module, const CostAnalysis& costs,
                                  size_t max_costliest) {
  ModuleStatistics statistics;
  std::map<absl::string_view, ModuleStatistics::OpcodeRow> opcodes;
  for (const HloComputation* computation : module.computations()) {
    const double runs = costs.RunsOf(*computation);
    for (const HloInstruction* instruction : computation->instructions()) {
      ModuleStatistics::OpcodeRow& row = opcodes[instruction->opcode_spelling()];
      ++row.count;
      const Cost all = OwnTotalCost(*instruction, costs);
      if (all.flops == 0 && all.bytes == 0) continue;
      row.cost.flops += all.flops;
      row.cost.bytes += all.bytes;
      statistics.costliest.push_back({instruction->id(), runs, all});
    }
  }
  for (auto& [spelling, row] : opcodes) {
    row.opcode = std::string(spelling);
    statistics.opcodes.push_back(std::move(row));
  }
  std::ranges::stable_sort(statistics.opcodes, std::greater(), &ModuleStatistics::OpcodeRow::count);
  std::ranges::stable_sort(statistics.costliest, std::greater(), [](const auto& row) {
    return std::pair(row.cost.flops, row.cost.bytes);
  });
  statistics.costliest.resize(std::min(statistics.costliest.size(), max_costliest));
  return statistics;
}

}  // namespace hloscope
