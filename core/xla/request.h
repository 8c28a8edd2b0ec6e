#pragma once

// What recording and running share. For this folder alone.

#include <filesystem>
#include <string>

#include <absl/status/statusor.h>

#include "core/base/json.h"
#include "core/ir/module.h"
#include "core/xla/options.h"

namespace hloscope {

// Has the worker "record" or "run" a module, with XLA dumping into `dump` after each pass whose
// name matches `dumped_passes`. `request` has the verb and what is special to it. Files go to
// `scratch`.
absl::StatusOr<Json> AskXlaToCompile(Json request, const HloModule& module,
                                     const XlaOptions& options,
                                     const std::filesystem::path& scratch,
                                     const std::filesystem::path& dump,
                                     const std::string& dumped_passes);

// An error if the module has an elided constant, which XLA cannot be told the value of.
absl::Status CheckHasAllConstants(const HloModule& module);

}  // namespace hloscope
