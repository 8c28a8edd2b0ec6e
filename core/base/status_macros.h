#pragma once

#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_format.h>

// Returns from the enclosing function if `expression`, an absl::Status, is an error.
#define HLOSCOPE_RETURN_IF_ERROR(expression)                                  \
  do {                                                                        \
    if (absl::Status hloscope_status = (expression); !hloscope_status.ok()) { \
      return hloscope_status;                                                 \
    }                                                                         \
  } while (false)

// Assigns the value of `expression`, an absl::StatusOr, to `target`, or returns its error.
#define HLOSCOPE_ASSIGN_OR_RETURN(target, ...) \
  HLOSCOPE_ASSIGN_OR_RETURN_VIA(HLOSCOPE_JOIN(hloscope_result_, __LINE__), target, __VA_ARGS__)

#define HLOSCOPE_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                             \
  if (!result.ok()) return std::move(result).status();     \
  target = *std::move(result)
#define HLOSCOPE_JOIN(a, b) HLOSCOPE_JOIN_EXPANDED(a, b)
#define HLOSCOPE_JOIN_EXPANDED(a, b) a##b

namespace hloscope {

// The error for bad input. The message is shown to the user.
template <typename... Args>
absl::Status Invalid(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return absl::InvalidArgumentError(absl::StrFormat(format, args...));
}

}  // namespace hloscope
