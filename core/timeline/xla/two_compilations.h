#pragma once

// Two recordings of one program: with other flags, by another version, or for another back end.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/base/cancellation.h"
#include "core/timeline/recording.h"

namespace hloscope {

// The first stages of the two that differ. If one has no more changes, its last stage stands here.
struct Parting {
  int first = 0;
  int second = 0;
  int shared_changes = 0;  // That both made before.
  std::string summary;     // A sentence.
};

// Follows the stages that change something, side by side, whatever their names and numbers. None if
// they never differ. A stage that cannot be read is an error.
absl::StatusOr<std::optional<Parting>> FindParting(const Recording& first, const Recording& second,
                                                   const DiffOptions& options = {},
                                                   const Cancellation& cancellation = {});

// Of the largest module of each folder: the two stages at which they part, if they do, and then the
// two last stages. Their labels say which is which.
absl::StatusOr<std::vector<StagePtr>> PartingAndEnds(const std::filesystem::path& first,
                                                     const std::filesystem::path& second,
                                                     const Cancellation& cancellation = {});

}  // namespace hloscope
