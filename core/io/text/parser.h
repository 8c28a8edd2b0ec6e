#pragma once

#include <cstdint>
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
  bool is_something_else = false;  // The text is empty or is MLIR, rather than HLO with an error.
};

// Reads HLO text. It checks the grammar and the names; shapes are left to the verifier.
// `first_line` is the number of its first line, if it is part of a file.
ParseResult ParseModule(absl::string_view text, int32_t first_line = 1);

// Reads a shape on its own, as a user types one: "bf16[8,<=4]{0,1}".
absl::StatusOr<Shape> ParseShape(absl::string_view text);

}  // namespace hloscope
