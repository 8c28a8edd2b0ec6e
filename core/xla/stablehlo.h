#pragma once

#include <filesystem>
#include <vector>

#include "core/base/cancellation.h"
#include "core/io/module_file.h"

namespace hloscope {

// As ReadModuleFile and ReadModuleFiles, but XLA converts StableHLO: text, bytecode or a portable
// artefact. Only that starts Python.
ModuleFile ReadAnyModuleFile(const std::filesystem::path& path);
std::vector<ModuleFile> ReadAnyModuleFiles(const std::filesystem::path& path,
                                           const Cancellation& cancellation = {});

}  // namespace hloscope
