#pragma once

#include <filesystem>
#include <memory>
#include <optional>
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
  std::vector<Diagnostic> diagnostics;  // Why not. With a module, only warnings.
  bool unreadable = false;         // It is missing or is no HLO, rather than HLO with an error.
  std::vector<Literal> arguments;  // Of the run that a snapshot recorded.
  std::optional<Literal> result;   // Likewise.
  // Of a file with several modules: which this is, from 0, and where `text` starts in the file.
  // Spans count the lines of the file.
  int part = 0;
  int part_count = 1;
  int32_t first_line = 1;
};

// Tells HLO's formats apart, and says so if the contents are something else. "-" is standard input.
// Of a file with several modules, between `// -----` lines or in a log, these give the first, with
// a warning.
ModuleFile ReadModuleFile(const std::filesystem::path& path);
ModuleFile ReadModule(std::string name, std::string contents);

// The same, but every module of the file. Never empty.
std::vector<ModuleFile> ReadModuleFiles(const std::filesystem::path& path);
std::vector<ModuleFile> ReadModules(std::string name, std::string contents);

}  // namespace hloscope
