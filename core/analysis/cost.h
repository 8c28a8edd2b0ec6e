#pragma once

#include <vector>

#include "core/ir/module.h"

namespace hloscope {

// An estimate from shapes alone. Doubles, since counts times trips outgrow any integer.
struct Cost {
  double flops = 0;  // A multiply-add is two; any other operation on an element is one.
  double bytes = 0;  // Read and written. A fusion touches only its operands and its result.
  // Whether it holds a loop whose trip count is unknown, and which is counted as one trip.
  bool has_unknown_trips = false;
};

// Whether its callees run as parts of the program, rather than inside one operation.
bool CostsWhatItCalls(const HloInstruction& op);

// The cost of every instruction and computation of a module, found in one pass.
class CostAnalysis {
 public:
  explicit CostAnalysis(const HloModule& module);

  // Of running it once, with what it calls: every trip of a loop, a conditional's dearest branch.
  const Cost& Of(const HloInstruction& instruction) const {
    return instructions_[ToIndex(instruction.id())];
  }
  const Cost& Of(const HloComputation& computation) const {
    return computations_[ToIndex(computation.id())];
  }
  // How often calls, loops and conditionals run it in one run of the module, were every branch
  // taken. 0 for a fusion's body or a reducer, whose cost belongs to the instruction that has it.
  double RunsOf(const HloComputation& computation) const {
    return runs_[ToIndex(computation.id())];
  }

 private:
  std::vector<Cost> instructions_;  // All three by id.
  std::vector<Cost> computations_;
  std::vector<double> runs_;
};

// What an instruction itself costs in one run of the module. A call, loop or conditional costs
// nothing, since its work is counted where it is done.
Cost OwnTotalCost(const HloInstruction& instruction, const CostAnalysis& costs);

enum class Ranking : uint8_t { kFlops, kBytes, kCopies };

// At most `count` instructions, dearest first by OwnTotalCost. Equal flops, and copies, are ranked
// by their bytes.
Instructions Costliest(const HloModule& module, const CostAnalysis& costs, Ranking ranking,
                       size_t count);

}  // namespace hloscope
