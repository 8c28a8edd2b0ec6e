#pragma once

#include <memory>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/base/diagnostic.h"
#include "core/ir/module.h"

namespace hloscope {

struct ParseResult {
  std::unique_ptr<HloModule> module;  // Null if there is a syntax error.
  std::vector<Diagnostic> diagnostics;
};

// Reads HLO text. It checks the grammar and the names; shapes are left to the verifier.
ParseResult ParseModule(absl::string_view text);

// Reads a shape on its own, as a user types one: "bf16[8,<=4]{0,1}".
absl::StatusOr<Shape> ParseShape(absl::string_view text);

}  // namespace hloscope
