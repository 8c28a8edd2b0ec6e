#pragma once

// Private to this folder.

#include <string>

#include <absl/status/statusor.h>

#include "core/ir/inference/shape_inference.h"

namespace hloscope::while_shape {

// The backend_config of `call` when it has the shapes and attributes of `resized`. It fails, as
// ReadLibraryCall does, if the library has no such call.
absl::StatusOr<std::string> ConfigOfResizedCall(const HloInstruction& call,
                                                const OpShapes& resized);

}  // namespace hloscope::while_shape
