#pragma once

// What the tests of passes are written with. `pass` is a registered name, or several with commas.

#include <string>

#include <absl/strings/string_view.h>

#include "core/passes/pipeline.h"
#include "tests/support/hlo.h"

namespace hloscope {

// The module as text in which names, metadata and the order of instructions do not show.
std::string Structure(const HloModule& module);

// Runs the pass on a valid module, whole and stopped after each number of rewrites (an even spread
// of them, if there are many). Every result must verify, lose no attribute, differ from the input
// exactly where the log says, and compute the same: to the bit on NaN, infinities and -0 too,
// unless a rule reassociates or the order of a sum is free. Returns the whole run.
PipelineResult RunChecked(absl::string_view pass, const HloModule& before, int64_t most_stops = 64);
PipelineResult RunChecked(absl::string_view pass, absl::string_view before);

// RunChecked, and the result has the Structure of `after`.
void ExpectRewrite(absl::string_view pass, absl::string_view before, absl::string_view after);

// The pass makes no rewrite.
void ExpectUnchanged(absl::string_view pass, absl::string_view text);

// The pass makes no rewrite, and has a decline whose sentence contains `why`.
void ExpectDecline(absl::string_view pass, absl::string_view text, absl::string_view why);

}  // namespace hloscope
