#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>
#include <nlohmann/json_fwd.hpp>

namespace hloscope {

// What a run of hloscope-cli gave.
struct CliResult {
  nlohmann::json Json() const;  // Standard output, parsed.

  int exit_code = 0;
  std::string out;
  std::string err;
};

// Runs hloscope-cli in this process: RunCli({"verify", path}).
CliResult RunCli(std::vector<std::string> arguments);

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
