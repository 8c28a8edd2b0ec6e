#include "core/xla/stablehlo.h"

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
  return absl::StrContains(contents, "func.func") && !absl::StrContains(contents, "HloModule") &&
         ReadModule("", contents).module == nullptr;
}

// What the readers of core/io take.
struct HloContents {
  // XLA's proto has no place for the numbers of devices.
  void Complete(ModuleFile& file) const {
    if (file.module == nullptr || !is_converted) return;
    file.module->mutable_header().replica_count = replica_count;
    file.module->mutable_header().num_partitions = num_partitions;
  }

  std::string bytes;
  bool is_converted = false;
  int64_t replica_count = 1;
  int64_t num_partitions = 1;
};

absl::StatusOr<HloContents> Convert(absl::string_view mlir, const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(const auto folder, TemporaryFolder::Make());
  const std::string input = folder->path() / "module.mlir";
  const std::string output = folder->path() / "module.pb";
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(input, mlir));
  const absl::StatusOr<Json> answer =
      AskXla({{"do", "convert"}, {"stablehlo", input}, {"module", output}}, cancellation);
  if (!answer.ok()) return Invalid("cannot read StableHLO: %s", answer.status().message());
  HLOSCOPE_ASSIGN_OR_RETURN(std::string proto, ReadFile(output));
  return HloContents{std::move(proto), true, answer->value("replicas", 1),
                     answer->value("partitions", 1)};
}

absl::StatusOr<HloContents> ReadAsHlo(const std::filesystem::path& path,
                                      const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(std::string contents, ReadFile(path));
  if (IsGzip(contents)) {
    HLOSCOPE_ASSIGN_OR_RETURN(contents, Gunzip(contents));
  }
  if (IsMlir(contents)) return Convert(contents, cancellation);
  return HloContents{std::move(contents)};
}

ModuleFile UnreadableFile(const std::filesystem::path& path, const absl::Status& error) {
  return {.name = path.string(),
          .diagnostics = {{.message = std::string(error.message())}},
          .unreadable = true};
}

}  // namespace

ModuleFile ReadAnyModuleFile(const std::filesystem::path& path) {
  absl::StatusOr<HloContents> hlo = ReadAsHlo(path, {});
  if (!hlo.ok()) return UnreadableFile(path, hlo.status());
  ModuleFile file = ReadModule(path.string(), std::move(hlo->bytes));
  hlo->Complete(file);
  return file;
}

std::vector<ModuleFile> ReadAnyModuleFiles(const std::filesystem::path& path,
                                           const Cancellation& cancellation) {
  absl::StatusOr<HloContents> hlo = ReadAsHlo(path, cancellation);
  std::vector<ModuleFile> files;
  if (hlo.ok()) {
    files = ReadModules(path.string(), std::move(hlo->bytes));
    hlo->Complete(files.front());
  } else {
    files.push_back(UnreadableFile(path, hlo.status()));
  }
  return files;
}

}  // namespace hloscope
