#pragma once

// What a folder written by --xla_dump_to holds, going by the names of its files alone.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace hloscope {

// A module as XLA had it at one point.
struct DumpStage {
  enum class Kind : uint8_t {
    kBeforeOptimizations,
    kPipelineStart,  // No pass made it.
    kAfterPass,
    kInsidePass,  // `pipeline` is then the pass, and `pass` is what it has just done.
    kAfterOptimizations,
  };

  // "before optimizations", "algsimp", "start of simplification", "copy-insertion: after ...".
  std::string Title() const;
  // "0006", as in its file's name; "2:0006" under a second id. The two ends are "first" and "last".
  std::string Number() const;

  Kind kind = Kind::kBeforeOptimizations;
  int64_t step = -1;      // -1 at the two ends.
  std::string pipeline;   // The innermost one, spelled as in the file's name.
  std::string pass;       // The one that has just run.
  std::string next_pass;  // Which need not be the next to change anything.
  // Of a stage in several formats, the proto, since text leaves out large constants.
  std::filesystem::path path;
  uintmax_t bytes = 0;
  int part = 0;  // Of a compilation under several ids: which of them. Each counts its steps anew.
};

struct DumpModule {
  std::string Label() const;  // "module_0003.jit_f", as its files start.
  // The index of a stage: "first", "last", or the number in its file's name.
  absl::StatusOr<int> FindStage(absl::string_view wanted) const;
  // A number that two stages have, as when two runs wrote into one folder.
  std::optional<int64_t> RepeatedStep() const;

  int64_t id = 0;
  std::string name;               // May be empty.
  std::string timestamp;          // Likewise.
  std::vector<DumpStage> stages;  // In XLA's order. Never empty.
  // Recorded runs, in order. ReadSnapshots reads them.
  std::vector<std::filesystem::path> snapshots;
  std::vector<int64_t> later_ids;  // Under which its compilation went on.
};

struct DumpFolder {
  // The one whose first stage is the largest file: most often the user's own program.
  const DumpModule& Largest() const;
  std::vector<const DumpModule*> LargestFirst() const;
  // By label, by id ("3", "module_0003") or by name; of several with that name, the largest.
  absl::StatusOr<const DumpModule*> Find(absl::string_view wanted) const;

  std::vector<DumpModule> modules;  // By timestamp and id. Never empty.
};

// Side files are ignored. Looks into the subfolders of --xla_dump_hlo_to_subfolder. A module that
// has only a snapshot has that as its one stage. A compilation that goes on under a later id, as on
// TPUs, is one module. Fails if the folder holds no module.
absl::StatusOr<DumpFolder> ListDumpFolder(const std::filesystem::path& folder);

// The name that XLA would give to the text of a stage, which ListDumpFolder reads back.
std::string DumpFileName(const DumpModule& module, const DumpStage& stage);

}  // namespace hloscope
