#include "app/cli/ranking_output.h"

#include <ostream>
#include <string>
#include <utility>

#include <nlohmann/json.hpp>

#include "app/cli/dump_command.h"
#include "app/cli/text_table.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_agreement.h"

namespace hloscope {

void PrintRanking(absl::Span<const RankedGroup> groups, const Metric& metric, std::ostream& out) {
  if (groups.empty()) {
    out << "\nNo instruction has any " << Info(metric.kind()).title << ".\n";
    return;
  }
  const bool has_own_column = metric.kind() != MetricKind::kFlops &&
                              metric.kind() != MetricKind::kBytes &&
                              metric.kind() != MetricKind::kTime;
  TextTable rows = {{"instruction", "work", "alike", "runs", "share",
                     std::string(Info(metric.kind()).name), "time", "flops", "flops/s", "bytes",
                     "bytes/s", "source", "shape"}};
  for (const RankedGroup& group : groups) {
    const auto measured = [&](std::string text) { return group.seconds > 0 ? text : ""; };
    const Op first = group.members.front();
    rows.push_back({first->Ref(), group.work,
                    group.members.size() > 1 ? GroupDigits(std::ssize(group.members)) : "",
                    HumanNumber(group.runs), HumanShare(group.amount / metric.total()),
                    has_own_column ? metric.Format(group.amount) : "",
                    measured(HumanSeconds(group.seconds)), HumanNumber(group.cost.flops),
                    measured(HumanNumber(group.per_second.flops)), HumanBytes(group.cost.bytes),
                    measured(HumanBytes(group.per_second.bytes)), group.line,
                    Brief(first->shape())});
  }
  out << "\nCostliest instructions by " << Info(metric.kind()).title << ", from " << metric.source()
      << '\n';
  PrintTable(rows, "llrrrrrrrrrll", out);
}

Json ToJson(absl::Span<const RankedGroup> groups, const Metric& metric) {
  Json rows = Json::array();
  for (const RankedGroup& group : groups) {
    Json names = Json::array();
    for (const Op member : group.members) names.push_back(member->name());
    rows.push_back({{"instructions", std::move(names)},
                    {"work", group.work},
                    {"source", OrNull(group.line)},
                    {"amount", group.amount},
                    {"runs", group.runs},
                    {"flops", group.cost.flops},
                    {"bytes", group.cost.bytes}});
  }
  return {{"by", std::string(Info(metric.kind()).name)},
          {"from", metric.source()},
          {"caveat", OrNull(metric.caveat())},
          {"total", metric.total()},
          {"groups", std::move(rows)}};
}

Json ToJson(const Timing& timing, const CostAnalysis& costs) {
  Json rows = Json::array();
  for (const Timing::Row& row : timing.rows) {
    const Cost rates = RatesOf(row, costs);
    rows.push_back({{"instruction", row.instruction->name()},
                    {"seconds", row.seconds},
                    {"events", row.events},
                    {"own_seconds_per_run", row.own_seconds},
                    {"flops_per_second", rates.flops},
                    {"bytes_per_second", rates.bytes}});
  }
  return {{"profile", std::move(rows)},
          {"profile_match",
           {{"module", OrNull(timing.module)},
            {"executions", timing.executions},
            {"seconds", timing.seconds},
            {"unmatched_seconds", timing.unmatched_seconds},
            {"other_modules_seconds", timing.other_seconds}}}};
}

}  // namespace hloscope
