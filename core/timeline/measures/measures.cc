#include "core/timeline/measures/measures.h"

#include <cmath>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/analysis/metric/source_lines.h"
#include "core/analysis/metric/timing.h"
#include "core/base/wording.h"
#include "core/timeline/history.h"

namespace hloscope {

Reports ReportsOf(const Stage& stage, std::shared_ptr<const Profile> profile) {
  Reports reports;
  if (const auto* file = stage.origin_if<Stage::FromFile>()) reports = ReadReportsOf(file->path);
  // XLA assigns buffers last.
  if (const auto* dump = stage.origin_if<Stage::FromDump>();
      dump != nullptr && dump->step.kind == DumpStage::Kind::kAfterOptimizations) {
    reports = ReadReportsOf(dump->step.path);
  }
  if (profile != nullptr) reports.profile = std::move(profile);
  return reports;
}

std::optional<double> TotalOf(MetricKind kind, const Recording& stages, int index,
                              std::optional<double> previous,
                              std::shared_ptr<const Profile> profile) {
  // The last stage often repeats the one before it, but has XLA's reports.
  if (index + 1 < stages.size() && stages.RepeatsPrevious(index)) return previous;
  const absl::StatusOr<StagePtr> stage = stages.Load(index);
  if (!stage.ok()) return std::nullopt;
  const HloModule& module = *(*stage)->module;
  const Reports reports = ReportsOf(**stage, std::move(profile));
  if (kind == MetricKind::kTime && reports.profile != nullptr &&
      Timing::Of(module, *reports.profile).is_doubtful()) {
    return std::nullopt;
  }
  const absl::StatusOr<Metric> metric = Measure(kind, module, CostAnalysis(module), reports);
  return metric.ok() ? std::optional(metric->total()) : std::nullopt;
}

std::optional<Rise> FindLargestRise(const Recording& stages,
                                    absl::Span<const std::optional<double>> amounts) {
  std::optional<Rise> rise;
  double largest = 0;
  for (int from = 0, to = 1; to < std::ssize(amounts); ++to) {
    if (stages.step(to).kind == DumpStage::Kind::kInsidePass) continue;
    if (amounts[from] && amounts[to] && *amounts[to] - *amounts[from] > largest) {
      largest = *amounts[to] - *amounts[from];
      rise = {from, to};
    }
    from = to;
  }
  return rise;
}

std::string DescribeChange(std::optional<double> before, std::optional<double> after) {
  if (!before || !after || std::abs(*after - *before) <= *before / 1000) return "";
  if (*before == 0) return "new";
  const double ratio = *after / *before;
  if (ratio >= 2) return absl::StrCat("×", HumanNumber(ratio));
  return absl::StrCat(ratio > 1 ? "+" : "-", HumanShare(std::abs(ratio - 1)));
}

void NameMakersOfCopies(std::vector<Advice>& advice, const StageSequence& stages, int index,
                        const Cancellation& cancellation) {
  for (Advice& each : advice) {
    if (each.kind != Advice::Kind::kCopyInLoop) continue;
    const absl::StatusOr<History> history =
        TraceHistory(stages, index, MainOpOf(each.instruction)->id(), cancellation);
    if (!history.ok() || history->events.front().kind != HistoryEvent::Kind::kMade) continue;
    const HistoryEvent& made = history->events.front();
    absl::StrAppend(&each.text, made.is_guess ? " It seems to have been added " : " It was added ",
                    stages.Attribution(made.stage), ".");
  }
}

}  // namespace hloscope
