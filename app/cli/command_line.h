#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace hloscope {

// Runs hloscope-cli on the arguments that follow the program's name, and gives its exit code.
int RunCommandLine(std::vector<std::string> arguments, std::ostream& out, std::ostream& err);

}  // namespace hloscope
