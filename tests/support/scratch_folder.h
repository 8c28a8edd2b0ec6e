#pragma once

#include <filesystem>
#include <string>

#include <absl/strings/string_view.h>

namespace hloscope {

// A new folder, removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string Path(absl::string_view name = "") const;
  // Gives the path of the file.
  std::string Write(absl::string_view name, absl::string_view contents) const;
  std::string Read(absl::string_view name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace hloscope
