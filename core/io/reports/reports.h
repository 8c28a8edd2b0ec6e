#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/io/reports/buffer_assignment.h"
#include "core/io/reports/profile.h"

namespace hloscope {

// What XLA and a profiler have said about a module. Either may be null.
struct Reports {
  std::shared_ptr<const BufferAssignment> buffers;
  std::shared_ptr<const Profile> profile;
  std::vector<std::string> warnings;  // Of a report that is there and cannot be read.
};

// Those that go with the module in a file: a profile holds both, an HloProto its buffer
// assignment, and a dump folder has that beside the text.
Reports ReadReportsOf(const std::filesystem::path& module_path);

}  // namespace hloscope
