#include "core/eval/inspection.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/engine/interpreter.h"
#include "core/io/text/printer.h"

namespace hloscope {
namespace {

// Whether one of the two is the start of the other.
bool InLine(const CallPath& a, const CallPath& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  return in_a == a.end() || in_b == b.end();
}

std::string Brief(double x) { return std::isnan(x) ? "nan" : absl::StrFormat("%.4g", x); }

std::string Brief(const Literal& array, int64_t position) {
  if (IsFloat(array.element_type())) return Brief(array.GetDouble(position));
  if (!IsComplex(array.element_type())) return PrintElement(array, position);
  const std::complex<double> z = array.GetComplex(position);
  return absl::StrCat("(", Brief(z.real()), ", ", Brief(z.imag()), ")");
}

class Summarizer final : public eval::Observer {
 public:
  Summarizer(const CallPath& focus, int64_t device) : focus_(focus), device_(device) {}

  Next After(const Event& event) override {
    if (event.device != device_) return Next::kGoOn;
    ValueSummary& summary = summaries_[event.instruction.id()];
    const int64_t run_count = ++summary.run_count;
    if (summary.in_focus) return Next::kGoOn;
    const bool in_focus = InLine(event.path, focus_);
    if (!in_focus && run_count > 1) return Next::kGoOn;
    summary = ValueSummary::Of(event.value);
    summary.run_count = run_count;
    summary.in_focus = in_focus;
    if (IsLoop(event.instruction)) summary.trips = event.trips;
    return Next::kGoOn;
  }

  auto TakeSummaries() && { return std::move(summaries_); }

 private:
  const CallPath& focus_;
  int64_t device_;
  absl::flat_hash_map<InstructionId, ValueSummary> summaries_;
};

class Fetcher final : public eval::Observer {
 public:
  Fetcher(InstructionId wanted, const CallPath& path, int64_t device)
      : wanted_(wanted), path_(path), device_(device) {}

  Next After(const Event& event) override {
    if (event.instruction.id() != wanted_ || event.device != device_ ||
        !InLine(event.path, path_)) {
      return Next::kGoOn;
    }
    value_ = event.value;
    return Next::kStop;
  }

  const std::optional<Literal>& value() const { return value_; }

 private:
  InstructionId wanted_;
  const CallPath& path_;
  int64_t device_;
  std::optional<Literal> value_;
};

}  // namespace

bool IsLoop(const HloInstruction& instruction) {
  return instruction.opcode() == Opcode::kWhile || instruction.opcode() == Opcode::kScan;
}

ValueSummary ValueSummary::Of(const Literal& value) {
  if (!value.shape().is_array()) return {};
  ValueSummary summary = {.statistics = StatisticsOf(value)};
  if (summary.statistics.count <= kSmallCount) summary.value = WithoutPadding(value);
  return summary;
}

std::string ValueSummary::ToString() const {
  std::vector<std::string> parts;
  if (value) {
    for (int64_t i = 0; i < value->element_count(); ++i) parts.push_back(Brief(*value, i));
    if (value->shape().is_scalar()) return parts[0];
    return absl::StrCat("{", absl::StrJoin(parts, ", "), "}");
  }
  if (statistics.finite_count() > 0) {
    parts.push_back(statistics.min == statistics.max
                        ? absl::StrFormat("all %.4g", statistics.min)
                        : absl::StrFormat("%.4g … %.4g", statistics.min, statistics.max));
  }
  if (statistics.nan_count > 0) parts.push_back(GroupDigits(statistics.nan_count) + " NaN");
  if (statistics.infinity_count > 0) {
    parts.push_back(GroupDigits(statistics.infinity_count) + " inf");
  }
  return absl::StrJoin(parts, ", ");
}

absl::StatusOr<RunSummary> SummarizeRun(const HloModule& module, std::vector<Literal> arguments,
                                        const CallPath& focus, const EvalOptions& options) {
  Summarizer summarizer(focus, options.device);
  HLOSCOPE_ASSIGN_OR_RETURN(
      Literal result, eval::Interpreter(options, &summarizer).Run(module, std::move(arguments)));
  return RunSummary{std::move(result), std::move(summarizer).TakeSummaries()};
}

absl::StatusOr<Literal> ValueAt(const HloModule& module, std::vector<Literal> arguments,
                                InstructionId instruction, const CallPath& path,
                                const EvalOptions& options) {
  const HloInstruction* wanted = module.Find(instruction);
  if (wanted == nullptr) return absl::NotFoundError("the module has no such instruction");
  Fetcher fetcher(instruction, path, options.device);
  const absl::Status status =
      eval::Interpreter(options, &fetcher).Run(module, std::move(arguments)).status();
  if (fetcher.value()) return *fetcher.value();
  HLOSCOPE_RETURN_IF_ERROR(status);
  return absl::NotFoundError(absl::StrCat(wanted->Ref(), " has no value here on these inputs"));
}

}  // namespace hloscope
