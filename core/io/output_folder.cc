#include "core/io/output_folder.h"

#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/io/npy.h"

namespace hloscope {
namespace {

bool HoldsNpy(const std::filesystem::directory_entry& entry) {
  std::error_code error;
  if (!entry.is_regular_file(error)) return false;
  std::string start(kNpyMagic.size(), ' ');
  std::ifstream(entry.path(), std::ios::binary).read(start.data(), std::ssize(start));
  return start == kNpyMagic;
}

absl::Status RemoveOutputsFrom(const std::filesystem::path& folder, size_t first) {
  std::error_code error;
  std::vector<std::filesystem::path> stale;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    size_t index = 0;
    if (absl::SimpleAtoi(absl::StripPrefix(entry->path().stem().string(), "out_"), &index) &&
        index >= first && entry->path() == OutputPath(folder, index) && HoldsNpy(*entry)) {
      stale.push_back(entry->path());
    }
  }
  for (size_t i = 0; i < stale.size() && !error; ++i) std::filesystem::remove(stale[i], error);
  if (!error) return absl::OkStatus();
  return Invalid("cannot remove earlier outputs from %s: %s", folder.string(), error.message());
}

}  // namespace

std::filesystem::path OutputPath(const std::filesystem::path& folder, size_t index) {
  return folder / absl::StrCat("out_", index, ".npy");
}

absl::Status WriteOutputFolder(const std::filesystem::path& folder,
                               absl::Span<const Literal> arrays) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Invalid("cannot make the folder %s: %s", folder.string(), error.message());
  std::vector<PendingFile> files(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(files[i].Write(OutputPath(folder, i), ToNpy(arrays[i])));
  }
  HLOSCOPE_RETURN_IF_ERROR(RemoveOutputsFrom(folder, arrays.size()));
  for (size_t i = 0; i < files.size(); ++i) {
    const absl::Status committed = files[i].Commit();
    if (committed.ok()) continue;
    if (i > 0) RemoveOutputsFrom(folder, 0).IgnoreError();  // Rather none than those of two runs.
    return committed;
  }
  return absl::OkStatus();
}

}  // namespace hloscope
