#pragma once

#include <filesystem>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace hloscope {

// Reads a whole file, of at most kMaxInputBytes. "-" is standard input. Errors name the path.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// Replaces `path` with `contents`, or fails and leaves it as it was. Errors name the path.
absl::Status WriteFileAtomically(const std::filesystem::path& path, absl::string_view contents);

}  // namespace hloscope
