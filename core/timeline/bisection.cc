#include "core/timeline/bisection.h"

#include <algorithm>
#include <future>
#include <memory>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/timeline/stage_check.h"

namespace hloscope {
namespace {

using Culprit = Bisection::Culprit;

class StageWalk {
 public:
  StageWalk(const StageSequence& stages, const BisectOptions& options)
      : stages_(stages), options_(options), checker_(options) {}

  absl::StatusOr<Bisection> Run() && {
    for (int index = 0; index < stages_.size() && !is_settled(); ++index) {
      if (options_.on_stage) options_.on_stage(index);
      Visit(index);
      HLOSCOPE_RETURN_IF_ERROR(options_.eval.cancellation.Check());
    }
    if (!is_settled()) AccuseWhatIsLeft();
    HLOSCOPE_RETURN_IF_ERROR(options_.eval.cancellation.Check());
    if (!result_.culprit) Conclude();
    if (!result_.culprit && !assumption_.empty())
      absl::StrAppend(&result_.detail, " ", assumption_);
    return std::move(result_);
  }

 private:
  struct Visited {
    int index = 0;
    StagePtr stage;
  };

  // A fault on seeded inputs is not the answer while a later stage may fail the user's own.
  bool is_settled() const {
    return result_.culprit &&
           (result_.culprit->kind == Culprit::Kind::kGivenInput || options_.inputs.given.empty());
  }

  // Meanwhile, the next stage that has to be read is read on another thread.
  absl::StatusOr<StagePtr> Load(int index) {
    absl::StatusOr<StagePtr> stage = next_.valid() ? next_.get() : stages_.Load(index);
    next_ = std::async([this, next = index + 1]() mutable -> absl::StatusOr<StagePtr> {
      while (next < stages_.size() && stages_.RepeatsPrevious(next)) ++next;
      return next < stages_.size() ? stages_.Load(next) : nullptr;
    });
    return stage;
  }

  void Visit(int index) {
    if (stages_.RepeatsPrevious(index)) return VisitRepeat(index);
    const absl::StatusOr<StagePtr> loaded = Load(index);
    if (!loaded.ok()) {
      const absl::string_view why = loaded.status().message();
      return Skip(index, absl::StrCat("It cannot be read: ", why.substr(0, why.find('\n')), "."));
    }
    const Visited visited = {index, *loaded};
    const std::vector<Diagnostic>& problems = visited.stage->problems;
    if (FirstViolation({visited.stage->module, problems}) == nullptr) {
      first_invalid_.reset();
    } else if (!first_invalid_ && valid_) {
      first_invalid_ = visited;
    }
    const auto error = std::ranges::find(problems, Severity::kError, &Diagnostic::severity);
    if (error != problems.end()) {
      return Skip(index, absl::StrCat("It fails verification: ", error->message, "."));
    }

    // Two stages that can be run reach across any between them that cannot.
    const std::shared_ptr<const HloModule> whole = checker_.AsCompared(visited.stage->module);
    const bool can_run = checker_.CanRun(*whole);
    const bool reaches_back =
        can_run && runnable_ &&
        !SignatureDifference(*checker_.AsCompared(runnable_->stage->module), *whole);
    if (const std::optional<Visited>& base = reaches_back ? runnable_ : valid_) {
      Compare(*base, visited);
    } else {
      CountAgreeing();
    }
    valid_ = visited;
    if (can_run) runnable_ = visited;
  }

  void VisitRepeat(int index) {
    if (!valid_ || valid_->index != index - 1) {
      if (!result_.skipped.empty()) Skip(index, result_.skipped.back().reason);
      return;
    }
    if (runnable_ && runnable_->index == index - 1) runnable_->index = index;
    valid_->index = index;
    if (options_.on_verdict) {
      options_.on_verdict(index, {Verdict::Outcome::kSame, "same results: nothing changed"});
    }
    CountAgreeing();
  }

  void Compare(const Visited& before, const Visited& after) {
    const Verdict verdict = checker_.Check(ChangeBetween(*before.stage, *after.stage));
    if (options_.on_verdict) options_.on_verdict(after.index, verdict);
    if (verdict.places) {
      Verdict::Places& all =
          result_.places ? *result_.places : result_.places.emplace(Verdict::Places());
      all.checked += verdict.places->checked;
      all.total += verdict.places->total;
    }
    if (verdict.outcome == Verdict::Outcome::kDifferent) return Accuse(before, after, verdict);
    has_compared_ |= verdict.outcome != Verdict::Outcome::kNotChecked;
    if (!verdict.agrees()) {
      return Skip(after.index, verdict.detail,
                  verdict.places.value_or(Verdict::Places()).unchecked);
    }
    for (Bisection::Skipped& skipped : result_.skipped) {
      skipped.is_covered |= !result_.culprit && skipped.stage > before.index;
    }
    CountAgreeing();
    rounds_ |= verdict.outcome != Verdict::Outcome::kSame;
    if (verdict.outcome == Verdict::Outcome::kLessPrecise) {
      Remark(after.index, "Precision is first lost", verdict.detail);
    }
    if (verdict.assumption) assumption_ = *verdict.assumption;
    if (verdict.last_bits_difference) {
      Remark(after.index, "The last bits first move", *verdict.last_bits_difference);
    }
    if (verdict.non_finite_difference) {
      Remark(after.index, "IEEE results are first given up", *verdict.non_finite_difference);
    }
  }

  // What follows a culprit is looked at only for a better one.
  void CountAgreeing() { result_.agreeing_count += !result_.culprit; }
  void Skip(int index, std::string reason, std::vector<Verdict::Places::Unchecked> places = {}) {
    if (!result_.culprit)
      result_.skipped.push_back({index, std::move(reason), false, std::move(places)});
  }

  void Remark(int index, absl::string_view what, absl::string_view detail) {
    if (!remarked_.insert(what).second) return;
    result_.remarks.push_back(
        {index, absl::StrCat(what, " at ", stages_.Label(index), ". ", detail)});
  }

  void Accuse(const Visited& before, const Visited& after, const Verdict& verdict) {
    Culprit culprit = {after.index, before.index, verdict.first_difference};
    if (culprit.instruction) {
      culprit.instruction_name = after.stage->module->Find(*culprit.instruction)->name();
    }
    culprit.witness = verdict.witness;
    culprit.kind = HasErrors(after.stage->problems)               ? Culprit::Kind::kInvalid
                   : verdict.witness && verdict.witness->is_given ? Culprit::Kind::kGivenInput
                                                                  : Culprit::Kind::kSeededInput;
    std::string summary = culprit.kind == Culprit::Kind::kInvalid
                              ? "the module is made invalid " + stages_.Attribution(after.index)
                              : "results first differ at " + stages_.Label(after.index);
    if (verdict.witness && verdict.witness->is_rounding) summary += ", by rounding";
    std::string detail = verdict.detail;
    if (const int gap = after.index - before.index - 1; gap > 0) {
      absl::StrAppend(&detail, " The fault may also lie in the ", Count(gap, "stage"),
                      " just before it, which could not be run.");
    }
    Answer(std::move(culprit), std::move(summary), std::move(detail));
    checker_.DropSeededInputs();
  }

  void Answer(Culprit culprit, std::string summary, std::string detail) {
    if (const std::optional<Culprit>& earlier = result_.culprit) {
      if (earlier->kind >= culprit.kind) return;
      Remark(earlier->stage, "On seeded inputs, results first differ", result_.detail);
    }
    std::erase_if(result_.skipped, [&](const auto& each) { return each.stage >= culprit.stage; });
    result_.outcome = Bisection::Outcome::kFound;
    result_.culprit = std::move(culprit);
    result_.summary = std::move(summary);
    result_.detail = std::move(detail);
  }

  // The faults that show only at the end.
  void AccuseWhatIsLeft() {
    if (first_invalid_ && valid_) {
      const Verdict verdict = checker_.Check(ChangeBetween(*valid_->stage, *first_invalid_->stage));
      return Accuse(*valid_, *first_invalid_, verdict);
    }
    if (!runnable_) return;
    const auto difference = checker_.DifferenceFromRecordedResults(runnable_->stage->module);
    if (!difference) return;
    const int last = runnable_->index;
    const bool is_covered = last == stages_.size() - 1 && UncoveredCount() == 0;
    Answer({.stage = last, .last_agreeing = last, .kind = Culprit::Kind::kRecordedResult},
           "the recorded result is not that of the HLO",
           absl::StrCat(*difference,
                        is_covered ? " On those arguments the HLO agrees, so the fault came after "
                                     "the passes: in code generation or the runtime."
                                   : " The fault lies in a pass that was not checked, in code "
                                     "generation or in the runtime."));
  }

  int64_t UncoveredCount() const {
    return std::ranges::count(result_.skipped, false, &Bisection::Skipped::is_covered);
  }

  void Conclude() {
    const int64_t uncovered = UncoveredCount();
    if (!has_compared_ && (stages_.size() < 2 || uncovered > 0)) {
      result_.summary = "not checked: no two stages can be compared";
      result_.detail = uncovered > 0 ? result_.skipped.front().reason : "There is only one stage.";
      return;
    }
    const std::string agreeing = Count(result_.agreeing_count, "stage");
    const std::string places =
        result_.places ? absl::StrCat("; ", GroupDigits(result_.places->checked), " of ",
                                      Count(result_.places->total, "place"), " checked")
                       : "";
    if (uncovered > 0) {
      result_.outcome = Bisection::Outcome::kPartlyChecked;
      result_.summary = absl::StrCat("partly checked: ", GroupDigits(uncovered), " of ",
                                     Count(stages_.size(), "stage"), " not covered", places);
      result_.detail = absl::StrCat("No fault was found in ", agreeing,
                                    ", but one may lie in those that were skipped.");
      return;
    }
    result_.outcome = Bisection::Outcome::kAgree;
    result_.summary = absl::StrCat("the HLO of ", agreeing, " agrees");
    if (!result_.skipped.empty()) {
      absl::StrAppend(&result_.summary, ", across ", result_.skipped.size(), " skipped");
    }
    result_.summary += places;
    result_.detail = absl::StrFormat(
        "Each stage gives the results of the one before it%s, on %sseeded inputs or by applying "
        "the same ops to the same values. That does not clear the compiler: a fault may lie in "
        "code generation or the runtime, or need other inputs.",
        rounds_ ? ", but for rounding" : "", options_.inputs.given.empty() ? "" : "the given and ");
  }

  const StageSequence& stages_;
  const BisectOptions& options_;
  Checker checker_;
  Bisection result_;
  std::optional<Visited> valid_;          // The latest that verifies.
  std::optional<Visited> runnable_;       // The latest that can be run whole.
  std::optional<Visited> first_invalid_;  // Of those that have been invalid ever since.
  absl::flat_hash_set<absl::string_view> remarked_;
  std::string assumption_;
  bool has_compared_ = false;
  bool rounds_ = false;
  std::future<absl::StatusOr<StagePtr>> next_;
};

}  // namespace

absl::string_view Spelling(Bisection::Outcome outcome) {
  constexpr absl::string_view kSpellings[] = {"agree", "found", "not_checked", "partly_checked"};
  return kSpellings[static_cast<size_t>(outcome)];
}

absl::string_view Spelling(Bisection::Culprit::Kind kind) {
  constexpr absl::string_view kSpellings[] = {"seeded_input", "recorded_result", "invalid",
                                              "given_input"};
  return kSpellings[static_cast<size_t>(kind)];
}

absl::StatusOr<Bisection> Bisect(const StageSequence& stages, const BisectOptions& options) {
  return StageWalk(stages, options).Run();
}

absl::StatusOr<Reproducer> ReproducerOf(const Bisection& bisection, const StageSequence& stages,
                                        const CheckOptions& options) {
  const std::optional<Bisection::Culprit>& culprit = bisection.culprit;
  if (!culprit || !culprit->witness) return Invalid("no two stages give different results");
  HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr before, stages.Load(culprit->last_agreeing));
  HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr after, stages.Load(culprit->stage));
  const std::string at = culprit->instruction ? ", at %" + culprit->instruction_name : "";
  return Reproducer::Of(
      ChangeBetween(*before, *after), *culprit->witness,
      absl::StrCat("In ", after->module->name(), ", ", bisection.summary, at, "."), options);
}

}  // namespace hloscope
