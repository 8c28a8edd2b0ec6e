#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/analysis/cost.h"
#include "core/ir/module.h"

namespace hloscope {

// Where the work of one run of a module goes. Costs count every trip of every loop, and every
// branch of a conditional. Calls and loops have none of their own: it is their instructions'.
struct ModuleStatistics {
  struct OpcodeRow {
    std::string opcode;
    int64_t count = 0;
    Cost cost;
  };
  struct InstructionRow {
    InstructionId instruction{};
    double runs = 0;
    Cost cost;  // Of all its runs.
  };

  std::vector<OpcodeRow> opcodes;         // The commonest first.
  std::vector<InstructionRow> costliest;  // By flops, then by bytes.
};

ModuleStatistics GatherStatistics(const HloModule& module, const CostAnalysis& costs,
                                  size_t max_costliest);

}  // namespace hloscope
