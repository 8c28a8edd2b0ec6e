#pragma once

#include <cstdint>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/io/dump_folder.h"
#include "core/timeline/stage_sequence.h"

namespace hloscope {

// What one step of a recording did.
struct StepSummary {
  absl::Status error;  // If its file cannot be read. The rest is then unset.
  int64_t instruction_count = 0;
  std::optional<int> compared_with;  // The nearest readable step before it.
  DiffCounts counts;                 // From that step.
  bool changed_nothing = false;      // Not even in the header. False for the first readable step.
};

// One module of a dump folder, as a timeline. Files are read on demand. Any thread may use one.
class Recording final : public StageSequence {
 public:
  // In bytes of files. The two stages used last are kept, whatever their size.
  static constexpr uintmax_t kDefaultCacheBytes = uintmax_t{48} << 20;

  // Reads no file.
  explicit Recording(DumpModule module, uintmax_t cache_bytes = kDefaultCacheBytes);

  const DumpModule& module() const { return module_; }
  const DumpStage& step(int index) const { return module_.stages[index]; }

  int size() const override { return static_cast<int>(module_.stages.size()); }
  std::string Label(int index) const override { return step(index).Title(); }
  std::string Attribution(int index) const override;
  // Gives the same stage for as long as it is cached or anyone holds it.
  absl::StatusOr<StagePtr> Load(int index) const override;
  // Whether the two files have the same bytes.
  bool RepeatsPrevious(int index) const override;

  // Remembered. Asked for in order, each step costs at most one parse and one diff.
  StepSummary Summarize(int index) const;
  // Asks for them all, on all cores, each of which holds two stages at a time. `visit` is called on
  // that core for each step, while its stage is in memory; for a run of identical files, in order.
  void SummarizeAll(absl::FunctionRef<void(int index)> visit) const;

 private:
  struct Slot {
    std::weak_ptr<const Stage> stage;
    absl::Status error;
    std::optional<bool> repeats_previous;
    std::optional<StepSummary> summary;
  };
  struct Cached {
    int index = 0;
    StagePtr stage;
  };

  Slot SlotAt(int index) const;
  StagePtr Keep(int index, StagePtr stage) const;
  int FirstOfRepeats(int index) const;
  StepSummary MakeSummary(int index) const;

  const DumpModule module_;
  const uintmax_t cache_bytes_;
  mutable std::mutex mutex_;  // Guards the two below. Never held while a file is read.
  mutable std::vector<Slot> slots_;
  mutable std::list<Cached> cache_;  // The one used last comes first.
};

}  // namespace hloscope
