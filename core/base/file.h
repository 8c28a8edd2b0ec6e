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

// The same in two steps, so that several files can all be written before any is replaced.
class PendingFile {
 public:
  PendingFile() = default;
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();  // Drops what was not committed.

  // Writes a file that has no name yet, so a program that is killed leaves nothing behind. A device
  // or a pipe is written at once.
  absl::Status Write(const std::filesystem::path& path, absl::string_view contents);
  absl::Status Commit();

 private:
  absl::Status CloseAsTemporary();

  std::filesystem::path path_;
  std::filesystem::path target_;  // Empty if there is nothing to commit.
  std::filesystem::path temporary_;
  bool has_name_ = false;  // That of `temporary_`.
  int descriptor_ = -1;
};

}  // namespace hloscope
