#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "core/picture/layout/worker.h"
#include "core/picture/page.h"
#include "core/picture/subject.h"

namespace hloscope {

// One <svg> element, which is a whole file and can also stand in HTML. Each box has a tooltip.
std::string WriteSvg(const Drawing& drawing);

// Lays out all of the subject and writes it in the light palette; a diff, side by side.
absl::StatusOr<std::string> RenderSvg(Subject subject, LayoutWorker& worker);

// For the content of an SVG or HTML element. Control characters and bad UTF-8 become U+FFFD.
// Nothing from a module goes into an attribute.
std::string EscapeMarkup(absl::string_view text);

}  // namespace hloscope
