#pragma once

// For the commands that write a module.

#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "app/cli/command.h"

namespace hloscope {

// Warns of each loss. With any, `output` must not be one of the files that the module came from.
absl::Status WarnOfLosses(const std::vector<std::string>& losses, const std::string& output,
                          std::initializer_list<std::filesystem::path> inputs, Console& console);

// Writes a module that came from `input`, in the format that the name says. "-" is standard output.
absl::Status WriteModuleTo(const std::string& output, const HloModule& module,
                           const std::string& input, Console& console);

}  // namespace hloscope
