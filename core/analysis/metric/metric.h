#pragma once

// One number for each instruction of a module. Tables, colours, bars, charts and deltas take any.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/analysis/cost.h"
#include "core/io/reports/reports.h"
#include "core/ir/module.h"

namespace hloscope {

struct MemoryUse;

enum class MetricKind : uint8_t { kFlops, kBytes, kSent, kMemory, kTime };

struct MetricInfo {
  MetricKind kind;
  absl::string_view name;   // In flags and JSON: "bytes".
  absl::string_view title;  // For people: "bytes read and written".
  std::string (*format)(double amount);
};

absl::Span<const MetricInfo> AllMetrics();
inline const MetricInfo& Info(MetricKind kind) { return AllMetrics()[static_cast<size_t>(kind)]; }
std::optional<MetricKind> ParseMetric(absl::string_view name);

class Metric {
 public:
  // `own` gives each instruction's share of the total.
  Metric(MetricKind kind, const HloModule& module, std::string source, std::string caveat,
         absl::FunctionRef<double(const HloInstruction&)> own);

  MetricKind kind() const { return kind_; }
  // To follow "from": "our estimate", "XLA's buffer assignment", or a profile's name.
  const std::string& source() const { return source_; }
  // What the figures leave out, as a clause. Empty if nothing.
  const std::string& caveat() const { return caveat_; }
  std::string Format(double amount) const { return Info(kind_).format(amount); }

  // Its own share of one run of the module, all trips included. These add up to total(), so a loop
  // or call has none of its callees', and a fusion has all of its body's.
  double Of(const HloInstruction& instruction) const { return own_[ToIndex(instruction.id())]; }
  // With what it calls. A computation that has several callers is shared out evenly.
  double WithCallees(const HloInstruction& instruction) const;
  double total() const { return total_; }

 private:
  MetricKind kind_;
  std::string source_;
  std::string caveat_;
  std::vector<double> own_;
  std::vector<double> computations_;  // With callees.
  double total_ = 0;
};

// Fails, saying what is needed, if the metric cannot be had for this module.
absl::StatusOr<Metric> Measure(MetricKind kind, const HloModule& module, const CostAnalysis& costs,
                               const Reports& reports = {});

// For a caller that has worked out the module's memory already.
Metric MetricOf(const HloModule& module, const MemoryUse& memory);

// "3.2 ms", "850 ns".
std::string HumanSeconds(double seconds);
// Of a number from 0 to 1: "38%", "0.4%", "<0.1%".
std::string HumanShare(double share);

}  // namespace hloscope
