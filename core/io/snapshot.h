#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/io/module_file.h"

namespace hloscope {

// One run of a module, as XLA recorded it or the user gave it.
struct Snapshot {
  std::string file;                // Empty unless XLA recorded it.
  std::vector<Literal> arguments;  // Of its first partition, if it has several.
  std::optional<Literal> result;   // None if it was not recorded, as with donated arguments.
};

// An error is that file's alone.
using Snapshots = std::vector<absl::StatusOr<Snapshot>>;

// None if the file recorded no run.
Snapshots SnapshotsIn(const ModuleFile& file);

// In order, until they come to a gibibyte. One error then says how many are left.
Snapshots ReadSnapshots(absl::Span<const std::filesystem::path> paths);

}  // namespace hloscope
