#include "core/io/module_file.h"

#include <utility>

#include "core/base/file.h"
#include "core/io/text/parser.h"

namespace hloscope {

std::string ModuleFile::Format(absl::Span<const Diagnostic> problems) const {
  std::string out;
  for (const Diagnostic& problem : problems) out += FormatDiagnostic(problem, name, text);
  return out;
}

ModuleFile ReadModuleFile(const std::filesystem::path& path) {
  absl::StatusOr<std::string> contents = ReadFile(path);
  if (contents.ok()) return ReadModule(path.string(), *std::move(contents));
  return {.name = path.string(),
          .diagnostics = {{.message = std::string(contents.status().message())}},
          .unreadable = true};
}

ModuleFile ReadModule(std::string name, std::string contents) {
  ParseResult result = ParseModule(contents);
  return {std::move(name), std::move(contents), std::move(result.module),
          std::move(result.diagnostics)};
}

std::vector<ModuleFile> ReadModuleFiles(const std::filesystem::path& path) {
  std::vector<ModuleFile> files;
  files.push_back(ReadModuleFile(path));
  return files;
}

}  // namespace hloscope
