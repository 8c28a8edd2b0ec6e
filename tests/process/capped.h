#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/scratch_folder.h"

namespace hloscope {

// Runs the real programs under caps on memory and processor time. Going over one ends a program
// with an exit code that no test expects.
class CappedTest : public testing::Test {
 protected:
  struct Result {
    int exit_code = 0;
    std::string out;
    std::string err;
  };

  Result Run(const std::string& program, std::vector<std::string> arguments);
  Result Cli(std::vector<std::string> arguments) {
    return Run("hloscope-cli", std::move(arguments));
  }
  // Exits 1 or 2, and says so.
  void ExpectRefusal(std::vector<std::string> arguments, const std::string& cause);

  ScratchFolder folder_;
  int64_t max_memory_ = int64_t{256} << 20;
  std::optional<int64_t> max_address_space_;
  int64_t max_file_bytes_ = int64_t{1} << 30;
  std::vector<std::string> environment_;  // As NAME=value. The programs get no other.
};

}  // namespace hloscope
