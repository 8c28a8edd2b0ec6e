#include "tests/cli/cli.h"

#include <sstream>
#include <utility>

#include <nlohmann/json.hpp>

#include "app/cli/command_line.h"

namespace hloscope {

nlohmann::json CliResult::Json() const { return nlohmann::json::parse(out); }

CliResult RunCli(std::vector<std::string> arguments) {
  std::ostringstream out;
  std::ostringstream err;
  const int exit_code = RunCommandLine(std::move(arguments), out, err);
  return {exit_code, out.str(), err.str()};
}

}  // namespace hloscope
