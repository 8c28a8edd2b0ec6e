#include "core/check/check.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/check/by_places.h"
#include "core/check/compute_the_same.h"
#include "core/check/signatures.h"
#include "core/eval/compare/comparer.h"
#include "core/eval/compare/report.h"
#include "core/ir/verifier/verifier.h"

namespace hloscope {
namespace {

// The diff of a change, made when it is first asked for. Any thread may ask.
class LazyDiff {
 public:
  explicit LazyDiff(const ModuleChange& change) : change_(change) {}

  const ModuleDiff& Get() {
    if (change_.diff != nullptr) return *change_.diff;
    std::call_once(making_, [&] {
      const auto& [before, after] = std::pair(change_.before.module, change_.after.module);
      made_ =
          std::make_unique<ModuleDiff>(change_.log != nullptr ? DiffById(before, after, change_.log)
                                                              : DiffByStructure(before, after));
    });
    return *made_;
  }

 private:
  const ModuleChange& change_;
  std::once_flag making_;
  std::unique_ptr<ModuleDiff> made_;
};

// For each instruction that the rewrites copied, the one that it goes back to; for others, itself.
std::function<InstructionId(InstructionId)> OriginalsIn(const RewriteLog& log) {
  auto originals = std::make_shared<absl::flat_hash_map<InstructionId, InstructionId>>();
  const auto original_of = [originals](InstructionId id) {
    const auto found = originals->find(id);
    return found == originals->end() ? id : found->second;
  };
  for (const Rewrite& rewrite : log.rewrites) {
    for (const auto& [original, copy] : rewrite.copies) {
      originals->emplace(copy, original_of(original));
    }
  }
  return original_of;
}

Instructions ElidedConstants(const HloModule& module) {
  Instructions found;
  std::ranges::copy_if(module.instructions(), std::back_inserter(found),
                       &HloInstruction::IsElidedConstant);
  return found;
}

// For an elided constant of the second module, the one of the first that is known to hold the same.
std::function<Op(Op)> SameConstants(const ModuleChange& change, const CheckOptions& options) {
  const HloModule* before = change.before.module.get();
  if (change.log != nullptr) {
    return [before, &options](Op constant) {
      return before->Find(options.original_of(constant->id()));
    };
  }
  if (!change.is_compiler_step) return nullptr;
  absl::flat_hash_map<std::string, Op> by_name;
  for (const Op each : ElidedConstants(*before)) by_name.emplace(each->name(), each);
  return [by_name = std::move(by_name)](Op constant) {
    const auto found = by_name.find(constant->name());
    return found == by_name.end() ? nullptr : found->second;
  };
}

void NoteAssumption(const ModuleChange& change, Verdict& verdict) {
  if (change.is_compiler_step && !ElidedConstants(*change.after.module).empty()) {
    verdict.assumption =
        "An elided constant that keeps its name is taken to keep its value. With "
        "--xla_dump_large_constants, values are compared too.";
    absl::StrAppend(&verdict.detail, " ", *verdict.assumption);
  }
}

// None if there is something to run.
std::optional<Verdict> ProveTheSame(const ModuleChange& change, const CheckOptions& options) {
  if (!ComputeTheSame(*change.before.module, *change.after.module, SameConstants(change, options)))
    return std::nullopt;
  Verdict same = {Verdict::Outcome::kSame, "same results: the same ops on the same values",
                  "Both apply the same ops to the same values, so they agree on every input."};
  NoteAssumption(change, same);
  return same;
}

CheckOptions OptionsFor(const ModuleChange& change, LazyDiff& diff, CheckOptions options) {
  options.match_of = [&change, &diff](Op each) -> Op {
    const Op own = change.after.module->Find(each->id());
    return own == nullptr ? nullptr : diff.Get().Of(own).before;
  };
  if (change.log != nullptr) {
    options.related_by_id = true;
    options.original_of = OriginalsIn(*change.log);
  }
  return options;
}

// Whether all the styles of input would take more than the budget.
bool IsSlowToRun(const ModuleChange& change, CheckOptions options) {
  options.work_budget /= static_cast<double>(AllInputStyles().size());
  return !eval::FitsTheBudget(*change.before.module, options) ||
         !eval::FitsTheBudget(*change.after.module, options);
}

Verdict JudgePlaces(const ModuleChange& change, LazyDiff& diff, const CheckOptions& options) {
  Verdict verdict = CheckByPlaces(diff.Get(), options, SameConstants(change, options));
  if (verdict.places) NoteAssumption(change, verdict);
  return verdict;
}

// Of a whole run that found no fault but fell short, and a check by places.
Verdict MoreTelling(Verdict whole, Verdict by_places, const CheckOptions& options) {
  if (by_places.outcome == Verdict::Outcome::kDifferent) return by_places;
  const bool has_run = whole.outcome != Verdict::Outcome::kNotChecked;
  if (!by_places.places || (has_run && !by_places.agrees())) return whole;
  if (by_places.outcome == Verdict::Outcome::kNotChecked) {
    absl::StrAppend(&whole.detail, " ", by_places.detail);
    whole.places = std::move(by_places.places);
    return whole;
  }
  if (options.inputs.given.empty()) return by_places;
  if (has_run) return whole;
  // The user's inputs outrank seeded ones, and they were not tried.
  if (by_places.agrees()) by_places.summary = "partly checked: not on the given input";
  by_places.outcome = Verdict::Outcome::kPartlyChecked;
  absl::StrAppend(&by_places.detail, " The given input needs a whole run. ", whole.detail);
  return by_places;
}

// None if both verify.
std::optional<Verdict> JudgeProblems(const ModuleChange& change) {
  const bool was_valid = !HasErrors(change.before.problems);
  if (const Diagnostic* violation = FirstViolation(change.after); was_valid && violation) {
    return Verdict{.outcome = Verdict::Outcome::kDifferent,
                   .summary = "different: the result is invalid",
                   .detail = absl::StrCat("The first module verifies, and the second does not: ",
                                          violation->message, "."),
                   .first_difference = violation->instruction};
  }
  const absl::Span<const Diagnostic> problems = (was_valid ? change.after : change.before).problems;
  const auto error = std::ranges::find(problems, Severity::kError, &Diagnostic::severity);
  if (error == problems.end()) return std::nullopt;
  return eval::NotChecked("it has problems",
                          absl::StrCat("the ", was_valid ? "second" : "first",
                                       " module fails verification: ", error->message));
}

}  // namespace

Checker::Checker(CheckOptions options, WholeArrays arrays)
    : options_(std::move(options)),
      arrays_(std::move(arrays)),
      comparer_(std::make_unique<eval::Comparer>()) {}

Checker::~Checker() = default;

Verdict Checker::Check(const ModuleChange& change) {
  if (std::optional<Verdict> verdict = JudgeProblems(change)) return *std::move(verdict);
  LazyDiff diff(change);
  const CheckOptions options = OptionsFor(change, diff, options_);
  const bool goes_by_places = options.input_count > 0;
  std::optional<Verdict> by_places;
  const bool is_slow =
      goes_by_places && options.inputs.given.empty() && IsSlowToRun(change, options);
  if (change.is_compiler_step || is_slow) {
    if (std::optional<Verdict> same = ProveTheSame(change, options)) return *std::move(same);
  }
  if (is_slow) {
    by_places = JudgePlaces(change, diff, options);
    if (by_places->agrees()) return *std::move(by_places);
  }
  Verdict whole = Compare(change, options);
  if (whole.agrees() || whole.outcome == Verdict::Outcome::kDifferent) return whole;
  if (!change.is_compiler_step && !is_slow) {
    if (std::optional<Verdict> same = ProveTheSame(change, options)) return *std::move(same);
  }
  if (!goes_by_places) return whole;
  if (!by_places) by_places = JudgePlaces(change, diff, options);
  return MoreTelling(std::move(whole), *std::move(by_places), options);
}

Verdict Checker::CheckPlaces(const ModuleChange& change) const {
  LazyDiff diff(change);
  return JudgePlaces(change, diff, OptionsFor(change, diff, options_));
}

Verdict Checker::Compare(const ModuleChange& change, const CheckOptions& options) {
  const HloModule& stage = *change.after.module;
  AsCompared(change.before.module);
  const std::shared_ptr<const HloModule> after = AsCompared(change.after.module);
  Verdict verdict = comparer_->Compare(AsCompared(change.before.module), after, options);
  // The cuts and joins of the clone are not in the stage.
  if (verdict.first_difference && stage.Find(*verdict.first_difference) == nullptr) {
    verdict.first_difference = stage.entry()->root()->id();
  }
  return verdict;
}

std::shared_ptr<const HloModule> Checker::AsCompared(
    const std::shared_ptr<const HloModule>& module) {
  for (const auto& [stage, whole] : compared_) {
    if (stage == module) return whole;
  }
  if (arrays_.Learn(*module)) compared_.clear();
  const std::vector<Snapshot>& given = options_.inputs.given;
  std::shared_ptr<const HloModule> whole;
  // The user's arguments may be stacked, whole, or those of one device.
  for (const WholeArrays::Form form :
       {WholeArrays::kStacked, {true, false, true}, {false, false, true}}) {
    whole = arrays_.Of(module, form);
    if (signature_) whole = WithTuplesOf(*signature_, std::move(whole));
    if (given.empty() || FitParameters(given.front().arguments, *whole)) break;
  }
  if (!signature_) signature_ = whole->entry()->Signature();
  if (whole == module) return whole;
  if (compared_.size() > 2) compared_.pop_front();
  return compared_.emplace_back(module, whole).second;
}

bool Checker::CanRun(const HloModule& module) const {
  return eval::FitsTheBudget(module, options_);
}

std::optional<std::string> Checker::DifferenceFromRecordedResults(
    std::shared_ptr<const HloModule> module) {
  return comparer_->DifferenceFromRecordedResults(AsCompared(module), options_);
}

Verdict CheckChange(const ModuleChange& change, const CheckOptions& options) {
  return Checker(options).Check(change);
}

Verdict CheckDiff(const ModuleDiff& diff, const CheckOptions& options) {
  const std::vector<Diagnostic> before = Verify(*diff.before);
  const std::vector<Diagnostic> after = Verify(*diff.after);
  return CheckChange({{diff.before, before}, {diff.after, after}, &diff}, options);
}

const Diagnostic* FirstViolation(const ModuleChange::Version& version) {
  const auto found = absl::c_find_if(version.problems, [&](const Diagnostic& problem) {
    const Op at = problem.instruction ? version.module->Find(*problem.instruction) : nullptr;
    const bool is_unknown =
        at != nullptr && (at->opcode() == Opcode::kUnknown || !at->annotations().unknown.empty());
    return problem.severity == Severity::kError && !is_unknown;
  });
  return found == version.problems.end() ? nullptr : &*found;
}

}  // namespace hloscope
