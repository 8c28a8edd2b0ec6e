#include "core/timeline/stage_check.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/timeline/whole_stage.h"

namespace hloscope {

ModuleChange ChangeBetween(const Stage& before, const Stage& after) {
  const bool is_made = after.parent().get() == &before;
  return {.before = {before.module, before.problems},
          .after = {after.module, after.problems},
          .diff = is_made ? after.diff().get() : nullptr,
          .log = is_made ? after.log() : nullptr,
          .is_compiler_step = before.origin_if<Stage::FromDump>() != nullptr &&
                              after.origin_if<Stage::FromDump>() != nullptr};
}

Verdict CheckStage(const Stage& stage, CheckOptions options) {
  options.promises_ieee = stage.origin_if<Stage::FromPasses>() != nullptr &&
                          std::ranges::none_of(stage.log()->rewrites, &Rewrite::reassociates);
  return CheckChange(ChangeBetween(*stage.parent(), stage), options);
}

Verdict CheckStages(const Stage& before, const Stage& after, const ModuleDiff& diff,
                    const CheckOptions& options, const StageSequence* timeline) {
  if (after.parent().get() == &before) return CheckStage(after, options);
  ModuleChange change = ChangeBetween(before, after);
  change.diff = &diff;
  if (timeline == nullptr || HasErrors(after.problems)) return CheckChange(change, options);
  return Checker(options, WholeArraysOf(*after.module, *timeline)).Check(change);
}

absl::StatusOr<int64_t> FindFaultyRewrite(const Stage& stage, const CheckOptions& options) {
  const auto* made = stage.origin_if<Stage::FromPasses>();
  if (made == nullptr || CheckStage(stage, options).outcome != Verdict::Outcome::kDifferent) {
    return absl::NotFoundError("no rewrite was found to change the results");
  }
  int64_t good = 0;
  int64_t bad = std::ssize(made->log.rewrites);
  while (bad - good > 1) {
    const int64_t middle = (good + bad) / 2;
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr part,
                              PreviewPasses(made->parent, made->passes,
                                            {.registry = made->registry,
                                             .max_rewrites = middle,
                                             .cancellation = options.eval.cancellation}));
    const Verdict::Outcome outcome = CheckStage(*part, options).outcome;
    if (outcome == Verdict::Outcome::kNotChecked) {
      return Invalid("the module cannot be checked after %s", Count(middle, "rewrite"));
    }
    (outcome == Verdict::Outcome::kDifferent ? bad : good) = middle;
  }
  return bad - 1;
}

}  // namespace hloscope
