#include "core/xla/stablehlo.h"

#include <optional>
#include <string>
#include <utility>

#include <absl/strings/match.h>
#include <nlohmann/json.hpp>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/temporary_folder.h"
#include "core/io/gzip.h"
#include "core/xla/python.h"

namespace hloscope {
namespace {

// HLO can hold MLIR too, in the configuration of a kernel.
bool IsMlir(const std::string& contents) {
  if (absl::StartsWith(contents, "ML\xEFR")) return true;
  return !absl::StrContains(contents, "HloModule") && absl::StrContains(contents, "func.func") &&
         ReadModule("", contents).module == nullptr;
}

ModuleFile UnreadableFile(std::string name, const absl::Status& error) {
  return {.name = std::move(name),
          .diagnostics = {{.message = std::string(error.message())}},
          .unreadable = true};
}

std::vector<ModuleFile> Only(ModuleFile file) {
  std::vector<ModuleFile> files;
  files.push_back(std::move(file));
  return files;
}

absl::StatusOr<ModuleFile> Convert(const std::string& name, absl::string_view mlir,
                                   const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(const auto folder, TemporaryFolder::Make());
  const std::string input = folder->path() / "module.mlir";
  const std::string output = folder->path() / "module.pb";
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(input, mlir));
  const absl::StatusOr<Json> answer =
      AskXla({{"do", "convert"}, {"stablehlo", input}, {"module", output}}, cancellation);
  if (!answer.ok()) return Invalid("cannot read StableHLO: %s", answer.status().message());
  HLOSCOPE_ASSIGN_OR_RETURN(std::string proto, ReadFile(output));
  ModuleFile file = ReadModule(name, std::move(proto));
  if (file.module != nullptr) {  // XLA's proto has no place for these.
    file.module->mutable_header().replica_count = answer->value("replicas", 1);
    file.module->mutable_header().num_partitions = answer->value("partitions", 1);
  }
  return file;
}

// None if the contents, which this unpacks, are for the readers of core/io.
std::optional<ModuleFile> ReadIfMlir(const std::string& name, std::string& contents,
                                     const Cancellation& cancellation) {
  if (IsGzip(contents)) {
    absl::StatusOr<std::string> unpacked = Gunzip(contents);
    if (!unpacked.ok()) return UnreadableFile(name, unpacked.status());
    contents = *std::move(unpacked);
  }
  if (!IsMlir(contents)) return std::nullopt;
  absl::StatusOr<ModuleFile> file = Convert(name, contents, cancellation);
  return file.ok() ? *std::move(file) : UnreadableFile(name, file.status());
}

}  // namespace

ModuleFile ReadAnyModule(std::string name, std::string contents, const Cancellation& cancellation) {
  if (auto file = ReadIfMlir(name, contents, cancellation)) return *std::move(file);
  return ReadModule(std::move(name), std::move(contents));
}

std::vector<ModuleFile> ReadAnyModules(std::string name, std::string contents,
                                       const Cancellation& cancellation) {
  if (auto file = ReadIfMlir(name, contents, cancellation)) return Only(*std::move(file));
  return ReadModules(std::move(name), std::move(contents));
}

ModuleFile ReadAnyModuleFile(const std::filesystem::path& path) {
  absl::StatusOr<std::string> contents = ReadFile(path);
  if (!contents.ok()) return UnreadableFile(path.string(), contents.status());
  return ReadAnyModule(path.string(), *std::move(contents));
}

std::vector<ModuleFile> ReadAnyModuleFiles(const std::filesystem::path& path,
                                           const Cancellation& cancellation) {
  absl::StatusOr<std::string> contents = ReadFile(path);
  if (!contents.ok()) return Only(UnreadableFile(path.string(), contents.status()));
  return ReadAnyModules(path.string(), *std::move(contents), cancellation);
}

}  // namespace hloscope
