#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "core/picture/layout/worker.h"
#include "core/picture/scene.h"
#include "core/picture/subject.h"

namespace hloscope {

// One <svg> element, which is a whole file and can also stand in HTML. Each box has a tooltip.
std::string WriteSvg(const Page& page);

// Lays out all of the subject and writes it in the light palette; a diff, side by side.
absl::StatusOr<std::string> RenderSvg(Subject subject, LayoutWorker& worker);

}  // namespace hloscope
