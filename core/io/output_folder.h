#pragma once

// The arrays of one run's result, as out_0.npy, out_1.npy and so on.

#include <cstddef>
#include <filesystem>

#include <absl/status/status.h>
#include <absl/types/span.h>

#include "core/ir/literal/literal.h"

namespace hloscope {

std::filesystem::path OutputPath(const std::filesystem::path& folder, size_t index);

// Replaces the outputs of an earlier run, also those that this one has no array for. If an array
// cannot be written, they all stay. Nothing is deleted but .npy files with such names.
absl::Status WriteOutputFolder(const std::filesystem::path& folder,
                               absl::Span<const Literal> arrays);

}  // namespace hloscope
