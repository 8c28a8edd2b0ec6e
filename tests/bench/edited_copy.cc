// Prints a module renamed, reordered and with some edits: the other side for timing a diff.

#include <iostream>
#include <string>

#include "core/io/module_file.h"
#include "core/io/text/printer.h"
#include "tests/diff/scramble.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: edited_copy FILE EDIT_COUNT\n";
    return 2;
  }
  const hloscope::ModuleFile file = hloscope::ReadModuleFile(argv[1]);
  std::cerr << file.Format(file.diagnostics);
  if (file.module == nullptr) return 2;
  std::cout << PrintModule(*Scramble(*file.module, /*seed=*/1, std::stoi(argv[2])).module);
}
