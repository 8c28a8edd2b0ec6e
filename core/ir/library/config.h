#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/status/status.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/ir/instruction.h"

namespace hloscope::library {

// The fields of a backend_config, which is JSON or FFI's `{uplo = 76 : ui8}`. A key is a path with
// dots, and an absent field is zero. Like HloBuilder, it keeps its first error.
class Config {
 public:
  // The fields are under `section` or, as XLA once wrote them, at the top.
  explicit Config(const HloInstruction& call, absl::string_view section = "");

  bool Has(absl::string_view key) const { return fields_.contains(std::string(key)); }
  bool Flag(absl::string_view key);
  double Number(absl::string_view key);
  int64_t Integer(absl::string_view key);
  std::vector<double> Numbers(absl::string_view key);
  Dims Integers(absl::string_view key);
  std::vector<std::string> Names(absl::string_view key);
  // An enumerator, written by name or by its position in `known`. Any other is an error.
  absl::string_view Choice(absl::string_view key, absl::Span<const absl::string_view> known);
  // One of `known`, written as its ASCII code.
  char Letter(absl::string_view key, absl::string_view known);
  DotDimensionNumbers DotDimensions(absl::string_view key);

  const absl::Status& status() const { return status_; }
  // The fields that were asked for and are there, in that order.
  const std::vector<KeyValue>& settings() const { return settings_; }

 private:
  void NotUnderstood(absl::string_view key, absl::string_view value);

  std::map<std::string, std::vector<std::string>> fields_;  // A scalar is a list of one.
  std::vector<KeyValue> settings_;
  absl::Status status_;
};

}  // namespace hloscope::library
