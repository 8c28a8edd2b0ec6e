#include "core/eval/compare/comparer.h"

#include <algorithm>
#include <atomic>
#include <new>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/parallel.h"
#include "core/base/wording.h"
#include "core/eval/compare/report.h"
#include "core/eval/compare/trial.h"

namespace hloscope::eval {
namespace {

// A run as written and a wide one, as a multiple of the former.
constexpr double kWorkOfBothArithmetics = 3;
// Further rounds of inputs are drawn while a run of each is under this, all together.
constexpr double kWorkOfRounds = 4e6;

// Only asks whether elided constants may have stand-ins; none is made.
absl::StatusOr<double> WorkOfRun(const HloModule& module, const CheckOptions& options,
                                 int64_t runs_at_once = 1) {
  EvalOptions limits = options.eval;
  limits.max_live_bytes /= runs_at_once;
  if (options.related_by_id) limits.stand_in = [](const HloInstruction&) { return Literal(); };
  return ExecutorOf(options).EstimateWork(module, limits);
}

Finding TryWhileMemoryLasts(const ProgramPair& pair, int input, double max_work) {
  try {
    return TryInput(pair, input, max_work);
  } catch (const std::bad_alloc&) {
    return {.obstacle = absl::ResourceExhaustedError("the comparison ran out of memory")};
  }
}

// The given inputs and then as many seeded ones as fit, up to the first fault. An input that was
// left out has no finding.
std::vector<Finding> TryInputs(const ProgramPair& pair, bool in_parallel) {
  const CheckOptions& options = pair.options;
  const int available = options.input_count > 0 ? pair.inputs.size() : pair.inputs.given_count();
  std::vector<Finding> findings;
  double left = options.work_budget;
  // Loops make the work unknown until an input has been seen through.
  const auto is_measured = [&] {
    return std::ssize(findings) >= pair.inputs.given_count() && findings.back().obstacle.ok();
  };
  while (std::ssize(findings) < available && left > 0 && (findings.empty() || !is_measured())) {
    findings.push_back(
        TryWhileMemoryLasts(pair, static_cast<int>(findings.size()), options.work_budget / 3));
    const Finding& last = findings.back();
    left -= last.work;
    const bool depends_on_input = last.obstacle.ok() || absl::IsOutOfRange(last.obstacle) ||
                                  absl::IsInvalidArgument(last.obstacle);
    if (last.fault || !depends_on_input) return findings;
  }
  if (findings.empty()) return findings;

  const int64_t first = std::ssize(findings);
  const double each = std::max(findings.back().work, 1.0);
  findings.resize(first +
                  static_cast<int64_t>(std::clamp<double>(left / each, 0, available - first)));
  const double max_work = std::min(options.work_budget / 3, std::max(20 * each, 3e8));
  std::atomic<int64_t> end = std::ssize(findings);
  const auto try_one = [&](int64_t i) {
    if (first + i >= end) return;
    findings[first + i] = TryWhileMemoryLasts(pair, static_cast<int>(first + i), max_work);
    // Whichever thread finds one, the earliest fault is the answer.
    for (int64_t old = end; findings[first + i].fault && first + i + 1 < old;) {
      end.compare_exchange_weak(old, first + i + 1);
    }
  };
  const int64_t count = end - first;
  if (in_parallel) {
    ParallelFor(count, try_one);
  } else {
    for (int64_t i = 0; i < count; ++i) try_one(i);
  }
  findings.resize(end);
  return findings;
}

}  // namespace

bool FitsTheBudget(const HloModule& module, const CheckOptions& options) {
  const absl::StatusOr<double> work = WorkOfRun(module, options);
  return work.ok() && 2 * kWorkOfBothArithmetics * *work <= options.work_budget;
}

void Comparer::PrepareInputs(const std::shared_ptr<const HloModule>& before, const HloModule& after,
                             double work, const CheckOptions& options) {
  // Stand-ins are made for the constants of the inputs' own module.
  if (inputs_ != nullptr && !options.related_by_id &&
      !SignatureDifference(inputs_->module(), *before)) {
    return;
  }
  const double rounds = std::min<double>(std::max(kWorkOfRounds / work, 1.0), options.input_count);
  inputs_ =
      std::make_shared<const InputSet>(before, after, options.inputs, static_cast<int>(rounds),
                                       options.eval.max_live_bytes / 2, options.styles);
  programs_.clear();
}

std::shared_ptr<Program> Comparer::ProgramOf(std::shared_ptr<const HloModule> module, bool is_after,
                                             const CheckOptions& options) const {
  for (const std::shared_ptr<Program>& known : programs_) {
    if (&known->module() == module.get()) return known;
  }
  std::function<InstructionId(InstructionId)> original_of;
  if (options.related_by_id) {
    original_of = is_after && options.original_of ? options.original_of : std::identity();
  }
  return std::make_shared<Program>(std::move(module), inputs_, options, std::move(original_of));
}

Verdict Comparer::Compare(std::shared_ptr<const HloModule> before,
                          std::shared_ptr<const HloModule> after, const CheckOptions& options) {
  if (const std::optional<std::string> difference = SignatureDifference(*before, *after)) {
    return NotChecked("signatures differ", *difference);
  }
  double work = 0;
  for (const HloModule* module : {before.get(), after.get()}) {
    const absl::StatusOr<double> of_run = WorkOfRun(*module, options);
    if (!of_run.ok()) return NotChecked(of_run.status());
    work += *of_run;
  }
  if (kWorkOfBothArithmetics * work > options.work_budget) {
    return NotChecked("too large", absl::StrCat("comparing the modules on one input takes about ",
                                                HumanNumber(kWorkOfBothArithmetics * work),
                                                " operations, over the budget of ",
                                                HumanNumber(options.work_budget)));
  }
  PrepareInputs(before, *after, work, options);
  programs_ = {ProgramOf(before, false, options), ProgramOf(after, true, options)};
  if (programs_[0]->rounding().empty())
    return NotChecked("no results", "the result holds no array");

  const ProgramPair pair = {{programs_[0].get(), programs_[1].get()},
                            *inputs_,
                            options,
                            UnsharedRounding(*before, *after)};
  // Wide values take up to four times the room.
  const bool has_room = WorkOfRun(*before, options, 4 * int64_t{AvailableThreads()}).ok();
  const std::vector<Finding> findings = TryInputs(pair, has_room);
  const absl::Status cancelled = options.eval.cancellation.Check();
  return cancelled.ok() ? Report(pair, findings) : NotChecked(cancelled);
}

std::optional<std::string> Comparer::DifferenceFromRecordedResults(
    std::shared_ptr<const HloModule> module, const CheckOptions& options) {
  const absl::StatusOr<double> work = WorkOfRun(*module, options);
  if (!work.ok() || *work > options.work_budget) return std::nullopt;
  PrepareInputs(module, *module, *work, options);
  programs_ = {ProgramOf(module, false, options)};
  for (int i = 0; i < inputs_->given_count(); ++i) {
    if (!(*inputs_)[i].given->result) continue;
    if (const auto how = DifferenceFromRecorded(*programs_[0], *inputs_, i, options)) {
      return absl::StrCat("With ", (*inputs_)[i].Describe(), ", ", *how, ".");
    }
  }
  return std::nullopt;
}

}  // namespace hloscope::eval
