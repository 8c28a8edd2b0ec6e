#include "core/analysis/metric/metric.h"

#include <utility>

#include <absl/strings/str_join.h>

#include "core/base/wording.h"

namespace hloscope {
namespace {

constexpr MetricInfo kMetrics[] = {
    {MetricKind::kFlops, "flops", "flops", HumanNumber},
    {MetricKind::kBytes, "bytes", "bytes read and written", HumanBytes},
};

constexpr char kOurEstimate[] = "our estimate";

Metric FromCosts(MetricKind kind, const HloModule& module, const CostAnalysis& costs) {
  const bool is_flops = kind == MetricKind::kFlops;
  std::vector<std::string> caveats;
  if (module.entry() != nullptr && costs.Of(*module.entry()).has_unknown_trips) {
    caveats.emplace_back("loops of unknown length count once");
  }
  if (is_flops && !costs.uncounted().empty()) caveats.push_back(DescribeUncounted(costs));
  return {kind, module, kOurEstimate, absl::StrJoin(caveats, "; "), [&](const HloInstruction& op) {
            const Cost cost = OwnTotalCost(op, costs);
            return is_flops ? cost.flops : cost.bytes;
          }};
}

}  // namespace

absl::Span<const MetricInfo> AllMetrics() { return kMetrics; }

std::optional<MetricKind> ParseMetric(absl::string_view name) {
  for (const MetricInfo& info : kMetrics) {
    if (info.name == name) return info.kind;
  }
  return std::nullopt;
}

Metric::Metric(MetricKind kind, const HloModule& module, std::string source, std::string caveat,
               absl::FunctionRef<double(const HloInstruction&)> own)
    : kind_(kind),
      source_(std::move(source)),
      caveat_(std::move(caveat)),
      own_(module.instruction_id_limit()),
      computations_(module.computation_id_limit()) {
  for (const HloComputation* computation : module.PostOrder()) {
    for (const HloInstruction* instruction : computation->instructions()) {
      total_ += own_[ToIndex(instruction->id())] = own(*instruction);
      computations_[ToIndex(computation->id())] += WithCallees(*instruction);
    }
  }
}

double Metric::WithCallees(const HloInstruction& instruction) const {
  double amount = Of(instruction);
  for (const HloComputation* callee : instruction.callees()) {
    amount += computations_[ToIndex(callee->id())] / static_cast<double>(callee->callers().size());
  }
  return amount;
}

absl::StatusOr<Metric> Measure(MetricKind kind, const HloModule& module,
                               const CostAnalysis& costs) {
  return FromCosts(kind, module, costs);
}

}  // namespace hloscope
