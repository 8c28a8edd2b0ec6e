#pragma once

#include <cstdint>
#include <optional>

#include <absl/status/statusor.h>

#include "core/eval/verdict.h"
#include "core/timeline/stage.h"

namespace hloscope {

// Whether a stage that was made gives the same results as its parent. If the two cannot be run
// whole, as a real training step cannot, each rewrite of its passes is checked on a region of its
// own, and the summary says how many were: "31 of 40 rewrites checked".
Verdict CheckStage(const Stage& stage, CheckOptions options = {});

// Whether any two stages do. `diff` is theirs, and serves to name the first instruction that
// differs.
Verdict CheckStages(const Stage& before, const Stage& after, const ModuleDiff& diff,
                    CheckOptions options = {});

// The same for two modules that have not been verified yet.
Verdict CheckDiff(const ModuleDiff& diff, CheckOptions options = {});

// For a stage whose passes changed the results: the index in its log of the first rewrite at fault.
absl::StatusOr<int64_t> FindFaultyRewrite(const Stage& stage, CheckOptions options = {});

}  // namespace hloscope
