#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/base/limits.h"

namespace hloscope {

bool IsGzip(absl::string_view contents);

// Fails, having kept none of it, if there would be more than `max_bytes`.
absl::StatusOr<std::string> Gunzip(absl::string_view contents, int64_t max_bytes = kMaxInputBytes);

}  // namespace hloscope
