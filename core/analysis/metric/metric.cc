#include "core/analysis/metric/metric.h"

#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/analysis/communication/communication.h"
#include "core/analysis/memory/memory_use.h"
#include "core/analysis/metric/timing.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

constexpr MetricInfo kMetrics[] = {
    {MetricKind::kFlops, "flops", "flops", HumanNumber},
    {MetricKind::kBytes, "bytes", "bytes read and written", HumanBytes},
    {MetricKind::kSent, "sent", "bytes sent to other devices", HumanBytes},
    {MetricKind::kMemory, "memory", "bytes live at the peak", HumanBytes},
    {MetricKind::kTime, "time", "measured time", HumanSeconds},
};

constexpr char kOurEstimate[] = "our estimate";
constexpr char kUnknownTrips[] = "loops of unknown length count at their cap, or once";

Metric FromCosts(MetricKind kind, const HloModule& module, const CostAnalysis& costs) {
  const bool is_flops = kind == MetricKind::kFlops;
  std::vector<std::string> caveats;
  if (module.entry() != nullptr && costs.Of(*module.entry()).has_unknown_trips) {
    caveats.emplace_back(kUnknownTrips);
  }
  if (is_flops && !costs.uncounted().empty()) caveats.push_back(DescribeUncounted(costs));
  return {kind, module, kOurEstimate, absl::StrJoin(caveats, "; "), [&](const HloInstruction& op) {
            const Cost cost = OwnTotalCost(op, costs);
            return is_flops ? cost.flops : cost.bytes;
          }};
}

using Amounts = absl::flat_hash_map<const HloInstruction*, double>;

Metric FromAmounts(MetricKind kind, const HloModule& module, std::string source, std::string caveat,
                   const Amounts& amounts) {
  return {kind, module, std::move(source), std::move(caveat), [&](const HloInstruction& op) {
            const auto found = amounts.find(&op);
            return found != amounts.end() ? found->second : 0;
          }};
}

Metric FromCollectives(const HloModule& module, const CostAnalysis& costs) {
  Amounts bytes;
  for (const Collective& each : Collectives(module, costs)) {
    bytes[each.instruction] = each.total_bytes();
  }
  const bool is_short = !bytes.empty() && costs.Of(*module.entry()).has_unknown_trips;
  return FromAmounts(MetricKind::kSent, module, kOurEstimate, is_short ? kUnknownTrips : "", bytes);
}

Metric FromTiming(const HloModule& module, const Timing& timing) {
  Amounts seconds;
  for (const Timing::Row& row : timing.rows) seconds[row.instruction] = row.own_seconds;
  return FromAmounts(MetricKind::kTime, module, timing.profile, timing.Describe(), seconds);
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

absl::StatusOr<Metric> Measure(MetricKind kind, const HloModule& module, const CostAnalysis& costs,
                               const Reports& reports) {
  switch (kind) {
    case MetricKind::kFlops:
    case MetricKind::kBytes:
      break;
    case MetricKind::kSent:
      return FromCollectives(module, costs);
    case MetricKind::kMemory:
      return MetricOf(module, MemoryUse::Of(module, reports.buffers.get()));
    case MetricKind::kTime:
      if (reports.profile == nullptr) return Invalid("measured time needs a profile");
      return FromTiming(module, Timing::Of(module, *reports.profile));
  }
  return FromCosts(kind, module, costs);
}

Metric MetricOf(const HloModule& module, const MemoryUse& memory) {
  Amounts bytes;
  for (const LiveBuffer& buffer : memory.main().LiveAt(memory.main().peak_step)) {
    bytes[buffer.value.instruction] += static_cast<double>(buffer.bytes);
  }
  return FromAmounts(MetricKind::kMemory, module, memory.source, memory.caveat, bytes);
}

std::string HumanSeconds(double seconds) {
  for (const char* unit : {"s", "ms", "µs"}) {
    if (seconds >= 1 || seconds <= 0) {
      return absl::StrFormat("%.*f %s", seconds > 0 && seconds < 10 ? 1 : 0, seconds, unit);
    }
    seconds *= 1000;
  }
  return absl::StrFormat("%.0f ns", seconds);
}

std::string HumanShare(double share) {
  const double percent = 100 * share;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  return absl::StrFormat("%.*f%%", percent > 0 && percent < 1 ? 1 : 0, percent);
}

}  // namespace hloscope
