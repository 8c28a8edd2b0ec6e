#pragma once

// Tests run from the project's root, so "resources/examples/attention.hlo" is a path that works.

#include <memory>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <gmock/gmock.h>

#include "core/ir/module.h"

namespace hloscope {

// Each throws, which fails the test, if the text has a syntax error or, for ParseVerified, a
// problem.
std::unique_ptr<HloModule> Parse(absl::string_view text);
std::unique_ptr<HloModule> ParseVerified(absl::string_view text);
Shape ShapeOf(absl::string_view text);

// What the verifier says, as the command line would print it. Empty if the module is valid.
std::string Problems(const HloModule& module);

// Each throws, which fails the test, on an error.
void Must(const absl::Status& status);
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches an absl::Status or StatusOr that is an error, and whose message has the given text.
MATCHER_P(FailsWith, text, "") {
  *result_listener << "whose status is " << StatusOf(arg);
  return !StatusOf(arg).ok() && StatusOf(arg).message().find(text) != absl::string_view::npos;
}

inline void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.ToString(); }

}  // namespace hloscope
