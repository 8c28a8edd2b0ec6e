#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "core/analysis/cost.h"
#include "core/diff/patterns.h"

namespace hloscope {

// One module of a diff, and its costs.
class CostedSide {
 public:
  CostedSide(const ModuleDiff& diff, Side side, const DiffReports& both, Further wanted);

  Amounts Of(Op op) const;  // Nothing for null.
  double RunsOf(const HloComputation* computation) const { return costs_->RunsOf(*computation); }
  Totals TotalsWith(double loop_state) const;

 private:
  const HloModule& module_;
  std::shared_ptr<const CostAnalysis> costs_;
  std::vector<std::pair<double Amounts::*, Metric>> metrics_;
};

// Fills in the totals, and the effect of each of the places. What an unchanged instruction costs
// more or less, since its fusion or its loop changed, goes to the place that changed those.
//
// Gives for each place the flops of the instructions that it changed, whether or not those differ.
std::vector<double> AddEffects(const ModuleDiff& diff, const CostedSide& before,
                               const CostedSide& after, DiffPatterns& patterns);

}  // namespace hloscope
