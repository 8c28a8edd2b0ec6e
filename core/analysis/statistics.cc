#include "core/analysis/statistics.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace hloscope {

ModuleStatistics GatherStatistics(const HloModule& module, const CostAnalysis& costs,
                                  size_t max_costliest) {
  ModuleStatistics statistics;
  std::map<absl::string_view, ModuleStatistics::OpcodeRow> opcodes;
  for (const HloInstruction* instruction : module.instructions()) {
    ModuleStatistics::OpcodeRow& row = opcodes[instruction->opcode_spelling()];
    ++row.count;
    const Cost all = OwnTotalCost(*instruction, costs);

    row.cost.flops += all.flops;
    row.cost.bytes += all.bytes;
  }
  for (auto& [spelling, row] : opcodes) {
    row.opcode = std::string(spelling);
    statistics.opcodes.push_back(std::move(row));
  }
  std::ranges::stable_sort(statistics.opcodes, std::greater(), &ModuleStatistics::OpcodeRow::count);
  for (const HloInstruction* each : Costliest(module, costs, Ranking::kFlops, max_costliest)) {
    statistics.costliest.push_back(
        {each->id(), costs.RunsOf(*each->parent()), OwnTotalCost(*each, costs)});
  }
  return statistics;
}

}  // namespace hloscope
