#include "core/io/snapshot.h"

#include <absl/strings/ascii.h>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"

namespace hloscope {

Snapshots SnapshotsIn(const ModuleFile& file) {
  if (file.arguments.empty() && !file.result) return {};
  return {Snapshot{file.name, file.arguments, file.result}};
}

Snapshots ReadSnapshots(absl::Span<const std::filesystem::path> paths) {
  Snapshots snapshots;
  int64_t bytes = 0;
  for (const std::filesystem::path& path : paths) {
    if (bytes > kMaxInputBytes) {
      snapshots.emplace_back(Invalid("the last %s would take the total past %s",
                                     Count(std::ssize(paths) - std::ssize(snapshots), "run"),
                                     HumanBytes(kMaxInputBytes)));
      break;
    }
    const ModuleFile file = ReadModuleFile(path);
    if (file.module == nullptr) {
      snapshots.emplace_back(
          Invalid("%s", absl::StripTrailingAsciiWhitespace(file.Format(file.diagnostics))));
      continue;
    }
    snapshots.emplace_back(Snapshot{file.name, file.arguments, file.result});
    for (const Literal& argument : file.arguments) bytes += argument.shape().ByteSize();
    if (file.result) bytes += file.result->shape().ByteSize();
  }
  return snapshots;
}

}  // namespace hloscope
