#pragma once

#include <string>
#include <vector>

#include "core/analysis/metric/metric.h"
#include "core/analysis/metric/timing.h"

namespace hloscope {

// Instructions that do the same work on the same shapes for the same line, as the layers of a
// model do. The figures are of them all.
struct RankedGroup {
  Instructions members;  // The dearest first.
  std::string work;      // As WorkName.
  std::string line;      // As SourceLines.
  double amount = 0;     // Of the metric.
  double runs = 0;
  Cost cost;
  double seconds = 0;  // These two are zero without a profile.
  Cost per_second;
};

struct RankingOptions {
  size_t count = 10;
  bool only_copies = false;
  const Timing* timing = nullptr;
};

// The groups with the most of the metric. None has none of it.
std::vector<RankedGroup> Rank(const HloModule& module, const CostAnalysis& costs,
                              const Metric& metric, const RankingOptions& options);

// A copy, or a fusion that does nothing else.
bool IsCopy(Op op);

}  // namespace hloscope
