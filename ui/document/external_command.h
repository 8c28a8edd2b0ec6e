#pragma once

#include <QString>

#include "core/timeline/stage.h"

namespace hloscope {

// Runs a program of the user's on a stage, and makes a preview of the module that it prints.
//
// `command` is split into words at blanks outside double quotes; no shell sees it. The word {}
// becomes the path of a file that holds the stage, and without one the stage is on standard input.
// This blocks until the program ends, and kills it if cancelled. An error has what the program
// said.
absl::StatusOr<StagePtr> PreviewCommand(StagePtr parent, const QString& command,
                                        const Cancellation& cancellation);

}  // namespace hloscope
