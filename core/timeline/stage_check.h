#pragma once

// Puts stages to core/check.

#include <cstdint>

#include <absl/status/statusor.h>

#include "core/check/check.h"
#include "core/timeline/stage_sequence.h"

namespace hloscope {

// It lives no longer than the stages do.
ModuleChange ChangeBetween(const Stage& before, const Stage& after);

// Whether a stage that was made gives the same results as its parent.
Verdict CheckStage(const Stage& stage, CheckOptions options = {});

// Whether any two stages do. `diff` is theirs. `timeline`, if they are on one, says how
// a partitioned stage is sharded.
Verdict CheckStages(const Stage& before, const Stage& after, const ModuleDiff& diff,
                    const CheckOptions& options = {}, const StageSequence* timeline = nullptr);

// For a stage whose passes changed the results: the index in its log of the first rewrite at fault.
absl::StatusOr<int64_t> FindFaultyRewrite(const Stage& stage, const CheckOptions& options = {});

}  // namespace hloscope
