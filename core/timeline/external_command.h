#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/base/cancellation.h"
#include "core/timeline/stage.h"

namespace hloscope {

// Runs a program of the user's on a stage, and makes a preview of the module that it prints.
//
// `command` is split as by SplitCommand. In its arguments {} becomes the path of a file that holds
// the stage; without that, the stage is on standard input. This blocks until the program ends, and
// kills it if cancelled. An error has what the program said.
absl::StatusOr<StagePtr> PreviewCommand(StagePtr parent, absl::string_view command,
                                        const Cancellation& cancellation = {});

}  // namespace hloscope
