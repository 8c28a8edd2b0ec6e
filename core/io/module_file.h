#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "core/base/diagnostic.h"
#include "core/ir/module.h"

namespace hloscope {

// A file, and the module in it.
struct ModuleFile {
  // Every diagnostic, as FormatDiagnostic renders it.
  std::string Format(absl::Span<const Diagnostic> problems) const;

  std::string name;                     // For messages: the path as it was given.
  std::string text;                     // What the spans of diagnostics point into.
  std::unique_ptr<HloModule> module;    // Null if the file cannot be read. Not verified.
  std::vector<Diagnostic> diagnostics;  // Why not.
};

// Tells HLO's formats apart, and says so if the contents are something else. "-" is standard input.
ModuleFile ReadModuleFile(const std::filesystem::path& path);
ModuleFile ReadModule(std::string name, std::string contents);

}  // namespace hloscope
