#include <iostream>

#include "app/cli/command_line.h"

int main(int argc, char** argv) {
  return hloscope::RunCommandLine({argv + 1, argv + argc}, std::cout, std::cerr);
}
