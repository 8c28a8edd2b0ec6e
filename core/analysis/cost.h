#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ir/module.h"

namespace hloscope {

class ValueTracer;

// An estimate from shapes alone. Doubles, since counts times trips outgrow any integer.
struct Cost {
  double flops = 0;  // A multiply-add is two; any other operation on an element is one.
  double bytes = 0;  // Read and written. A fusion touches only what it needs of its operands.
  // Whether it holds a loop whose trip count is unknown. That is counted at the most that its
  // counters allow, or failing that as one trip.
  bool has_unknown_trips = false;
};

// Whether its callees run as parts of the program, rather than inside one operation.
bool CostsWhatItCalls(const HloInstruction& op);
// How often one run of such an op runs its callee number `callee`.
double TimesCalled(const HloInstruction& op, size_t callee, std::optional<int64_t> trips);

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

  // Those that run and whose flops are missing from every figure: kernels that we know nothing of,
  // and instructions that do not verify.
  const Instructions& uncounted() const { return uncounted_; }

 private:
  friend Cost OwnTotalCost(const HloInstruction& instruction, const CostAnalysis& costs);

  void CountRuns(const HloComputation& caller, ValueTracer& tracer);

  std::vector<Cost> instructions_;  // All four by id.
  std::vector<Cost> computations_;
  std::vector<double> runs_;
  std::vector<Cost> counted_runs_;  // Those that count towards the flops, and towards the bytes.
  Instructions uncounted_;
};

// "the flops of 3 kernels cannot be counted: 2 × a, 1 × b". Empty if all are counted.
std::string DescribeUncounted(const CostAnalysis& costs);
// What DescribeUncounted calls one: its target, or its opcode.
std::string KernelName(const HloInstruction& instruction);

// What an instruction itself adds to the cost of the entry. A call, loop or conditional adds
// nothing, since its work is counted where it is done, and neither does a branch that is not the
// dearest.
Cost OwnTotalCost(const HloInstruction& instruction, const CostAnalysis& costs);

enum class Ranking : uint8_t { kFlops, kBytes, kCopies };

// At most `count` instructions, dearest first by OwnTotalCost. Equal flops, and copies, are ranked
// by their bytes.
Instructions Costliest(const HloModule& module, const CostAnalysis& costs, Ranking ranking,
                       size_t count);

}  // namespace hloscope
