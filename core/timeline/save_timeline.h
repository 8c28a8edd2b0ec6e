#pragma once

#include <filesystem>

#include <absl/status/statusor.h>

#include "core/base/cancellation.h"
#include "core/io/dump_folder.h"
#include "core/timeline/stage_sequence.h"

namespace hloscope {

// Writes the stages as a dump folder that opens again, with constants in full. The folder must be
// new or empty, so nothing is overwritten, and a failure leaves nothing behind. A stage that cannot
// be loaded is left out; the result is how many were written.
absl::StatusOr<int> SaveTimeline(const StageSequence& stages, const std::filesystem::path& folder,
                                 const Cancellation& cancellation = {});

// Whether a step of a dump folder is one that hloscope made and saved, rather than XLA's.
bool IsMadeByHloscope(const DumpStage& step);

}  // namespace hloscope
