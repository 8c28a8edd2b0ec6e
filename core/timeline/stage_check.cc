#include "core/timeline/stage_check.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/verifier/verifier.h"
#include "core/timeline/rewrite_region.h"

namespace hloscope {
namespace {

using Outcome = Verdict::Outcome;

// Getting the module as it was at one rewrite costs a clone. This many instructions may be cloned.
constexpr int64_t kReplayBudget = 4'000'000;
// Each region may take this share of the work that a whole module may.
constexpr double kRegionShare = 0.02;
// A rule may rely on what lies above the instructions that it touches, so a region that differs is
// tried again with more of that before it is believed.
constexpr int64_t kDepths[] = {0, 1, 2, 4, 16};

absl::StatusOr<std::shared_ptr<const HloModule>> AfterRewrites(const Stage& stage, int64_t count,
                                                               const CheckOptions& options) {
  if (count == 0) return stage.parent()->module;
  if (count == std::ssize(stage.log()->rewrites)) return stage.module;
  const Stage::FromPasses& made = *stage.origin_if<Stage::FromPasses>();
  const PipelineOptions replay{.registry = made.registry,
                               .max_rewrites = count,
                               .known_problems = stage.parent()->problems,
                               .verify = false,
                               .cancellation = options.eval.cancellation};
  HLOSCOPE_ASSIGN_OR_RETURN(PipelineResult result,
                            RunPipeline(*stage.parent()->module, made.passes, replay));
  return std::move(result.module);
}

CheckOptions RelatedBy(const RewriteLog& log, CheckOptions options) {
  auto originals = std::make_shared<absl::flat_hash_map<InstructionId, InstructionId>>();
  options.related_by_id = true;
  options.original_of = [originals](InstructionId id) {
    const auto found = originals->find(id);
    return found == originals->end() ? id : found->second;
  };
  for (const Rewrite& rewrite : log.rewrites) {
    for (const auto& [original, copy] : rewrite.copies) {
      originals->emplace(copy, options.original_of(original));
    }
  }
  return options;
}

Verdict CheckRegion(const HloModule& before, const HloModule& after, const Rewrite& rewrite,
                    const CheckOptions& whole) {
  const CheckOptions options{
      .eval = whole.eval, .input_count = 1, .work_budget = whole.work_budget * kRegionShare};
  Verdict verdict;
  for (const int64_t depth : kDepths) {
    const std::optional<RewriteRegion> region = ExtractRewriteRegion(before, after, rewrite, depth);
    if (!region || HasErrors(Verify(*region->before)) || HasErrors(Verify(*region->after)))
      return {};
    verdict = CheckSameResults(*region->before, *region->after, options);
    if (verdict.outcome != Outcome::kDifferent) break;
  }
  return verdict;
}

Verdict Unverified() {
  return {Outcome::kNotChecked, "not checked: it has problems",
          "A module that fails verification cannot be evaluated."};
}

struct RegionTally {
  int64_t tried = 0;
  int64_t checked = 0;
  bool rounded = false;
  std::optional<int64_t> faulty;
  std::string fault;
};

RegionTally CheckRegions(const Stage& stage, const CheckOptions& options) {
  const int64_t size =
      std::max(stage.module->instruction_count(), stage.parent()->module->instruction_count());
  const int64_t count = std::min(std::ssize(stage.log()->rewrites), kReplayBudget / size);
  RegionTally tally;
  std::shared_ptr<const HloModule> before = stage.parent()->module;
  for (; tally.tried < count && !tally.faulty; ++tally.tried) {
    auto after = AfterRewrites(stage, tally.tried + 1, options);
    if (!after.ok()) break;
    const Verdict verdict =
        CheckRegion(*before, **after, stage.log()->rewrites[tally.tried], options);
    tally.checked += verdict.outcome != Outcome::kNotChecked;
    tally.rounded |= verdict.outcome == Outcome::kSameWithinRounding;
    if (verdict.outcome == Outcome::kDifferent) {
      tally.faulty = tally.tried;
      tally.fault = verdict.detail;
    }
    before = *std::move(after);
  }
  return tally;
}

Verdict CheckByRegions(const Stage& stage, const CheckOptions& options, Verdict whole) {
  const RegionTally tally = CheckRegions(stage, options);
  const int64_t total = std::ssize(stage.log()->rewrites);
  if (tally.faulty) {
    return {Outcome::kDifferent, absl::StrCat("rewrite ", *tally.faulty + 1, " changes results"),
            absl::StrFormat("Rewrite %d (%s) was run on a region of its own. %s", *tally.faulty + 1,
                            stage.log()->rewrites[*tally.faulty].rule, tally.fault)};
  }
  if (tally.checked == 0) return whole;
  std::string detail = absl::StrFormat(
      "%s Instead, %s each ran on a region of its own, and kept its results%s.", whole.detail,
      Count(tally.checked, "rewrite"), tally.rounded ? " within rounding" : "");
  if (tally.checked < tally.tried) {
    absl::StrAppendFormat(&detail, " For %s there was no region that could be run.",
                          GroupDigits(tally.tried - tally.checked));
  }
  if (tally.tried < total) {
    absl::StrAppendFormat(&detail, " The last %s were past the budget.",
                          GroupDigits(total - tally.tried));
  }
  // Only a check of every rewrite says anything of the whole.
  const Outcome outcome = tally.checked < total ? Outcome::kNotChecked
                          : tally.rounded       ? Outcome::kSameWithinRounding
                                                : Outcome::kSame;
  return {outcome,
          absl::StrCat(GroupDigits(tally.checked), " of ", Count(total, "rewrite"), " checked"),
          std::move(detail)};
}

Verdict CheckMatched(const ModuleDiff& diff, CheckOptions options) {
  options.match_of = [&diff](const HloInstruction* each) { return diff.Of(each).before; };
  return CheckSameResults(*diff.before, *diff.after, options);
}

}  // namespace

Verdict CheckStage(const Stage& stage, CheckOptions options) {
  if (stage.log() == nullptr)
    return CheckStages(*stage.parent(), stage, *stage.diff(), std::move(options));
  if (HasErrors(stage.parent()->problems) || HasErrors(stage.problems)) return Unverified();
  options = RelatedBy(*stage.log(), std::move(options));
  Verdict whole = CheckSameResults(*stage.parent()->module, *stage.module, options);
  if (whole.outcome != Outcome::kNotChecked || stage.passes().empty()) return whole;
  return CheckByRegions(stage, options, std::move(whole));
}

Verdict CheckStages(const Stage& before, const Stage& after, const ModuleDiff& diff,
                    CheckOptions options) {
  if (HasErrors(before.problems) || HasErrors(after.problems)) return Unverified();
  return CheckMatched(diff, std::move(options));
}

Verdict CheckDiff(const ModuleDiff& diff, CheckOptions options) {
  if (HasErrors(Verify(*diff.before)) || HasErrors(Verify(*diff.after))) return Unverified();
  return CheckMatched(diff, std::move(options));
}

absl::StatusOr<int64_t> FindFaultyRewrite(const Stage& stage, CheckOptions options) {
  const absl::Status none = absl::NotFoundError("no rewrite was found to change the results");
  if (stage.passes().empty()) return none;
  options = RelatedBy(*stage.log(), std::move(options));
  const auto outcome_after = [&](int64_t count) -> absl::StatusOr<Outcome> {
    HLOSCOPE_ASSIGN_OR_RETURN(const auto module, AfterRewrites(stage, count, options));
    return CheckSameResults(*stage.parent()->module, *module, options).outcome;
  };
  int64_t good = 0;
  int64_t bad = std::ssize(stage.log()->rewrites);
  HLOSCOPE_ASSIGN_OR_RETURN(const Outcome whole, outcome_after(bad));
  if (whole == Outcome::kNotChecked) {
    if (const std::optional<int64_t> faulty = CheckRegions(stage, options).faulty) return *faulty;
  }
  if (whole != Outcome::kDifferent) return none;

  while (bad - good > 1) {
    const int64_t middle = (good + bad) / 2;
    HLOSCOPE_ASSIGN_OR_RETURN(const Outcome outcome, outcome_after(middle));
    if (outcome == Outcome::kNotChecked) {
      return Invalid("the module cannot be checked after %s", Count(middle, "rewrite"));
    }
    (outcome == Outcome::kDifferent ? bad : good) = middle;
  }
  return bad - 1;
}

}  // namespace hloscope
