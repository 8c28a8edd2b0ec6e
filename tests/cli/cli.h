#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "tests/support/scratch_folder.h"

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

}  // namespace hloscope
