#pragma once

// The steps of a preview or of a plan, as one page to hand out. It has no scripts and loads
// nothing.

#include <string>

#include <absl/status/statusor.h>

#include "core/passes/examples.h"
#include "core/picture/layout/worker.h"
#include "core/timeline/stage.h"

namespace hloscope {

// Each rewrite of the passes that made `stage`, with its reason, its picture and its text; and what
// was declined. `lesson` may be null. Of many rewrites, only the first are drawn.
absl::StatusOr<std::string> WriteHtmlSteps(const Stage& stage, const Example* lesson,
                                           LayoutWorker& worker,
                                           const Cancellation& cancellation = {});

// Each step of a plan for `module`, and then the whole change. `result` is null if there is none.
std::string WriteHtmlSteps(const HloModule& module, const WhileShapePlan& plan, const Stage* result,
                           const Example* lesson, LayoutWorker& worker);

}  // namespace hloscope
