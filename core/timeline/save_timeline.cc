#include "core/timeline/save_timeline.h"

#include <algorithm>
#include <optional>
#include <system_error>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/io/text/printer.h"

namespace hloscope {
namespace {

namespace fs = std::filesystem;

constexpr char kOwnPipeline[] = "hloscope";

// What to call a stage in a saved folder. One that XLA recorded keeps its pass, pipeline and number
// as far as the order of the files allows.
DumpStage StepToSave(const StageSequence& stages, int index, const Stage& stage,
                     const std::optional<DumpStage>& previous) {
  const bool is_last = index + 1 == stages.size();
  std::optional<DumpStage> step;
  if (const auto* dump = stage.origin_if<Stage::FromDump>()) step = dump->step;
  if (!previous && (!step || step->step < 0))
    return {.kind = DumpStage::Kind::kBeforeOptimizations};
  if (step && step->kind == DumpStage::Kind::kAfterOptimizations && is_last) return *step;
  if (!step || step->step < 0) {
    step = {.kind = DumpStage::Kind::kAfterPass,
            .pipeline = kOwnPipeline,
            .pass = stages.Label(index),
            .next_pass = is_last ? "" : stages.Label(index + 1)};
  }
  if (previous) step->step = std::max(step->step, previous->step + 1);
  return *step;
}

absl::Status WriteStages(const StageSequence& stages, const fs::path& folder,
                         const Cancellation& cancellation, std::vector<fs::path>& written) {
  DumpModule module;
  std::optional<DumpStage> step;
  for (int index = 0; index < stages.size(); ++index) {
    HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
    const absl::StatusOr<StagePtr> stage = stages.Load(index);
    if (!stage.ok()) continue;
    if (!step) {
      module.name = (*stage)->module->name();
      absl::c_replace_if(module.name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    }
    step = StepToSave(stages, index, **stage, step);
    const fs::path path = folder / DumpFileName(module, *step);
    HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(path, PrintModule(*(*stage)->module)));
    written.push_back(path);
  }
  return written.empty() ? Invalid("there is no readable stage to save") : absl::OkStatus();
}

}  // namespace

absl::StatusOr<int> SaveTimeline(const StageSequence& stages, const fs::path& folder,
                                 const Cancellation& cancellation) {
  std::error_code error;
  const bool is_new = fs::create_directory(folder, error);
  const bool is_empty = !error && fs::is_empty(folder, error);
  if (error) return Invalid("cannot save to the folder %s: %s", folder.string(), error.message());
  if (!is_empty) return Invalid("%s is not empty; choose a new or empty folder", folder.string());

  std::vector<fs::path> written;
  const absl::Status status = WriteStages(stages, folder, cancellation, written);
  if (status.ok()) return static_cast<int>(written.size());
  for (const fs::path& path : written) fs::remove(path, error);
  if (is_new) fs::remove(folder, error);
  return status;
}

bool IsMadeByHloscope(const DumpStage& step) { return step.pipeline == kOwnPipeline; }

}  // namespace hloscope
