#include "core/timeline/bisection.h"

#include <memory>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/timeline/stage_check.h"

namespace hloscope {
namespace {

bool HaveOneSignature(const HloModule& a, const HloModule& b) {
  const ProgramShape first = a.entry()->Signature();
  const ProgramShape second = b.entry()->Signature();
  return Compatible(Shape::Tuple(first.parameters), Shape::Tuple(second.parameters)) &&
         Compatible(first.result, second.result);
}

// `rng` promises a distribution and no particular numbers, so a pass is free to change them.
bool DrawsRandomNumbers(const HloModule& module) {
  return absl::c_any_of(module.computations(), [](const HloComputation* computation) {
    return absl::c_any_of(computation->instructions(), [](const HloInstruction* instruction) {
      return instruction->opcode() == Opcode::kRng;
    });
  });
}

class Bisector {
 public:
  Bisector(const StageSequence& stages, const BisectOptions& options)
      : stages_(stages),
        options_(options),
        check_{.eval = options.eval,
               .work_budget = options.work_budget,
               .arguments = options.arguments ? &*options.arguments : nullptr} {}

  absl::StatusOr<Bisection> Run() && {
    for (int index = 0; index < stages_.size() && !result_.culprit; ++index) {
      if (options_.on_stage) options_.on_stage(index);
      Visit(index);
      HLOSCOPE_RETURN_IF_ERROR(options_.eval.cancellation.Check());
    }
    if (!result_.culprit) Conclude();
    return std::move(result_);
  }

 private:
  void Visit(int index) {
    if (stages_.RepeatsPrevious(index)) {
      if (latest_ && latest_index_ == index - 1) return Accept(index, latest_);
      return Skip(index, result_.skipped.back().reason);
    }
    const absl::StatusOr<StagePtr> loaded = stages_.Load(index);
    if (!loaded.ok()) {
      const absl::string_view why = loaded.status().message();
      return Skip(index, absl::StrCat("It cannot be read: ", why.substr(0, why.find('\n')), "."));
    }
    const StagePtr& stage = *loaded;
    const auto error = std::ranges::find(stage->problems, Severity::kError, &Diagnostic::severity);
    if (error != stage->problems.end()) {
      return Skip(index, absl::StrCat("It fails verification: ", error->message, "."));
    }
    if (reference_ == nullptr) return StartFrom(index, stage, "");
    if (!HaveOneSignature(*reference_->module, *stage->module)) {
      return StartFrom(index, stage, "Its parameters or its result have other shapes.");
    }

    const Verdict verdict = CheckSameResults(*reference_->module, *stage->module, check_);
    if (verdict.outcome == Verdict::Outcome::kNotChecked) return Skip(index, verdict.detail);
    if (verdict.outcome != Verdict::Outcome::kDifferent) {
      ++comparison_count_;
      rounded_ |= verdict.outcome == Verdict::Outcome::kSameWithinRounding;
      return Accept(index, stage);
    }
    if (DrawsRandomNumbers(*reference_->module)) {
      return StartFrom(index, stage, "Its results differ, but rng may give other numbers.");
    }
    Accuse(index, *stage);
  }

  // Makes a stage the one that later ones are compared with, if it can be evaluated. `why` says
  // what is wrong with the present one.
  void StartFrom(int index, const StagePtr& stage, absl::string_view why) {
    CheckOptions once = check_;
    once.input_count = 1;
    const Verdict trial = CheckSameResults(*stage->module, *stage->module, once);
    if (trial.outcome == Verdict::Outcome::kNotChecked) return Skip(index, trial.detail);
    if (reference_ == nullptr) {
      ++result_.agreeing_count;
    } else {
      Skip(index, absl::StrCat(why, " Later stages are compared with this one."));
    }
    reference_ = latest_ = stage;
    latest_index_ = index;
  }

  void Accept(int index, StagePtr stage) {
    latest_ = std::move(stage);
    latest_index_ = index;
    ++result_.agreeing_count;
  }

  void Skip(int index, std::string reason) {
    result_.skipped.push_back({index, std::move(reason)});
  }

  void Accuse(int index, const Stage& stage) {
    // The nearest stage matches best, but what is beyond rounding may have built up over several.
    Verdict verdict;
    for (const StagePtr& before : {latest_, reference_}) {
      verdict = CheckStages(*before, stage, *DiffStages(*before, stage), check_);
      if (verdict.outcome == Verdict::Outcome::kDifferent) break;
    }
    result_.outcome = Bisection::Outcome::kFound;
    result_.culprit = {index, latest_index_, verdict.first_difference};
    if (verdict.first_difference) {
      result_.culprit->instruction_name = stage.module->Find(*verdict.first_difference)->name();
    }
    result_.summary = absl::StrCat("results first differ at ", stages_.Label(index));
    result_.detail = verdict.detail;
    if (const int gap = index - latest_index_ - 1; gap > 0) {
      absl::StrAppend(&result_.detail, " The fault may also lie in the ",
                      Count(gap, "skipped stage"), " just before it.");
    }
  }

  void Conclude() {
    const int64_t skipped = std::ssize(result_.skipped);
    if (comparison_count_ == 0 && (result_.agreeing_count < 2 || skipped > 0)) {
      result_.summary = "not checked: no two stages can be compared";
      result_.detail = skipped > 0 ? result_.skipped.front().reason : "There is only one stage.";
      return;
    }
    result_.outcome = Bisection::Outcome::kAgree;
    result_.summary =
        absl::StrCat("the HLO of ", Count(result_.agreeing_count, "stage"), " agrees",
                     skipped > 0 ? absl::StrCat("; ", GroupDigits(skipped), " skipped") : "");
    result_.detail = absl::StrFormat(
        "hloscope's evaluator gives them the same results%s on %s. That does not clear the "
        "compiler: a fault may lie in %scode generation or the runtime, or need other inputs.",
        rounded_ ? ", within rounding," : "",
        options_.arguments ? "the given input" : "seeded inputs",
        skipped > 0 ? "a skipped stage, " : "");
  }

  const StageSequence& stages_;
  const BisectOptions& options_;
  const CheckOptions check_;
  Bisection result_;
  StagePtr reference_;
  StagePtr latest_;  // The last that agrees with it.
  int latest_index_ = 0;
  int comparison_count_ = 0;
  bool rounded_ = false;
};

}  // namespace

absl::StatusOr<Bisection> Bisect(const StageSequence& stages, const BisectOptions& options) {
  return Bisector(stages, options).Run();
}

}  // namespace hloscope
