#pragma once

#include <string>
#include <vector>

#include <absl/strings/str_format.h>

#include "tests/support/scratch_folder.h"

namespace hloscope {

struct DumpedPass {
  std::string pass;
  std::string text;
};

// Writes a module as XLA would dump it: `first` before optimizations, then steps 0000 and on.
inline void WriteDump(const ScratchFolder& folder, const std::string& first,
                      const std::vector<DumpedPass>& steps) {
  folder.Write("module_0000.f.before_optimizations.txt", first);
  for (size_t i = 0; i < steps.size(); ++i) {
    folder.Write(
        absl::StrFormat("module_0000.f.%04d.main.after_%s.before_next.txt", i, steps[i].pass),
        steps[i].text);
  }
}

// A module of the parameters x and y, both f32[4], and the given lines.
inline std::string EntryWith(const std::string& lines) {
  return "HloModule f\nENTRY main {\nx = f32[4] parameter(0)\ny = f32[4] parameter(1)\n" + lines +
         "\n}\n";
}

}  // namespace hloscope
