#pragma once

#include <iosfwd>

#include <absl/types/span.h>

#include "core/analysis/metric/ranking.h"
#include "core/base/json.h"

namespace hloscope {

void PrintRanking(absl::Span<const RankedGroup> groups, const Metric& metric, std::ostream& out);
Json ToJson(absl::Span<const RankedGroup> groups, const Metric& metric);

// The keys "profile" and "profile_match".
Json ToJson(const Timing& timing, const CostAnalysis& costs);

}  // namespace hloscope
