#pragma once

// A fault as a bug report: two small modules that differ, and inputs on which they do.

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/check/check.h"

namespace hloscope {

struct Reproducer {
  // Of the place at fault, if one can be found and still differs alone; else of the whole modules.
  // `witness` is that of their verdict. `title` says whose fault it is.
  static absl::StatusOr<Reproducer> Of(const ModuleChange& change, const Verdict::Witness& witness,
                                       const std::string& title, const CheckOptions& options = {});

  // Writes before.hlo, after.hlo, input_N.npy and README.txt into a folder that is new or empty.
  absl::Status Write(const std::filesystem::path& folder) const;

  std::array<std::string, 2> modules;  // As text, which was read back and compared.
  std::vector<Literal> inputs;         // One for each array of the parameters.
  std::string report;
};

}  // namespace hloscope
