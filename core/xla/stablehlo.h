#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/io/module_file.h"

namespace hloscope {

// As the readers of io/module_file.h, but XLA converts StableHLO: text, bytecode or a portable
// artefact. Only that starts Python.
ModuleFile ReadAnyModule(std::string name, std::string contents,
                         const Cancellation& cancellation = {});
std::vector<ModuleFile> ReadAnyModules(std::string name, std::string contents,
                                       const Cancellation& cancellation = {});
ModuleFile ReadAnyModuleFile(const std::filesystem::path& path);
std::vector<ModuleFile> ReadAnyModuleFiles(const std::filesystem::path& path,
                                           const Cancellation& cancellation = {});

}  // namespace hloscope
