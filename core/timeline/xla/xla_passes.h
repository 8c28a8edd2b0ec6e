#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/timeline/stage.h"

namespace hloscope {

// What PreviewPasses does if any of the passes is XLA's. If the first is, and XLA changed the
// module on the way to it, then that is a stage of its own, between `parent` and the result.
absl::StatusOr<StagePtr> PreviewWithXlaPasses(StagePtr parent, std::vector<std::string> passes,
                                              const PipelineOptions& options);

// For a stage that hloscope's own passes made: what XLA's passes of those names make of its parent.
absl::StatusOr<StagePtr> XlaCounterpart(const Stage& ours, const Cancellation& cancellation = {});

// Whether the stage was made by rewrites or by XLA, and they left it as it was.
bool PassesChangedNothing(const Stage& stage);

// The label, and for passes whose they are: "hloscope's cse, dce", "XLA's algsimp".
std::string TitleOf(const Stage& stage);

}  // namespace hloscope
