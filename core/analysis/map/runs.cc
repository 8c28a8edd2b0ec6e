#include "core/analysis/map/runs.h"

#include <algorithm>

#include <absl/algorithm/container.h>

namespace hloscope {
namespace {

constexpr size_t kMaxPeriod = 256;

}  // namespace

std::vector<Run> FindRuns(absl::Span<const size_t> tokens,
                          absl::FunctionRef<bool(const Run&)> is_acceptable) {
  std::vector<Run> candidates;
  for (size_t period = 1; period <= std::min(tokens.size() / 2, kMaxPeriod); ++period) {
    for (size_t begin = 0, i = 0; i + period <= tokens.size(); ++i) {
      if (i + period < tokens.size() && tokens[i] == tokens[i + period]) continue;
      if (i - begin >= period) candidates.push_back({begin, period, (i - begin) / period + 1});
      begin = i + 1;
    }
  }
  absl::c_stable_sort(candidates, [](const Run& a, const Run& b) {
    return a.period * a.count > b.period * b.count;
  });

  std::vector<Run> runs;
  std::vector<bool> is_taken(tokens.size());
  for (Run run : candidates) {
    const auto last = is_taken.begin() + run.end();
    const auto first_free = std::find(is_taken.begin() + run.begin, last, false);
    run.begin = first_free - is_taken.begin();
    run.count = (std::find(first_free, last, true) - first_free) / run.period;
    if (run.count < 2 || !is_acceptable(run)) continue;
    std::fill(first_free, is_taken.begin() + run.end(), true);
    runs.push_back(run);
  }
  absl::c_sort(runs, [](const Run& a, const Run& b) { return a.begin < b.begin; });
  return runs;
}

}  // namespace hloscope
