#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/ir/module.h"
#include "core/xla/options.h"

namespace hloscope {

// XLA takes a module only by way of StableHLO, which renames, unfuses and drops some ops that do
// nothing. A recording has that as a step of this name.
inline constexpr absl::string_view kXlaImport = "import";

struct XlaRecording {
  std::string jaxlib_version;  // Empty if XLA failed, whose message then has it.
  int stage_count = 0;
  absl::Status failure;  // Of XLA part of the way. The stages up to there were recorded.
  std::vector<std::string> warnings;
};

// Records XLA's passes on a module into a new or empty folder, as --xla_dump_to would. The first
// stage is the module itself, and the second its import. Nothing is run.
absl::StatusOr<XlaRecording> CompileWithXla(const HloModule& module,
                                            const std::filesystem::path& folder,
                                            const XlaOptions& options = {});

}  // namespace hloscope
