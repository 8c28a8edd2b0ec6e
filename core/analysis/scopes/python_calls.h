#pragma once

// The Python stack of an instruction, as the calls that its author would name.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/ir/module.h"

namespace hloscope {

struct PythonCall {
  bool operator==(const PythonCall&) const = default;

  absl::string_view name;  // "Attention" for Attention.__call__, "project" for Attention.project.
  int32_t line = 0;        // That it was called from, which tells two calls of one function apart.
  bool is_layer = false;   // Whether it calls an object, and so is named after a class.
};

using PythonCalls = absl::Span<const PythonCall>;

class PythonStacks {
 public:
  explicit PythonStacks(const ModuleHeader& header) : header_(header) {}

  // From inside the module's own function, without lambdas and decorators. Valid for as long as
  // this is.
  PythonCalls Of(const OpMetadata& metadata);

 private:
  const ModuleHeader& header_;
  absl::node_hash_map<std::string, std::optional<PythonCall>> by_function_;  // It owns the names.
  absl::flat_hash_map<int32_t, std::vector<PythonCall>> by_frame_;
};

}  // namespace hloscope
