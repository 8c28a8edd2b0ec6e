#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/base/ids.h"

namespace hloscope {

// A stretch of one line of source text. Lines and byte columns count from 1; line 0 is "nowhere".
struct SourceSpan {
  int32_t line = 0;
  int32_t column = 0;
  int32_t length = 0;

  bool known() const { return line > 0; }
  bool operator==(const SourceSpan&) const = default;
};

enum class Severity : uint8_t { kError, kWarning };

struct Diagnostic {
  Severity severity = Severity::kError;
  SourceSpan span;
  std::string message;
  std::vector<std::string> notes;
  std::optional<InstructionId> instruction;
};

bool HasErrors(absl::Span<const Diagnostic> diagnostics);

// Renders "file:line:column: error: message", the line of `source` with a caret under the span (a
// long line is cut down to the part around it), and the notes. Ends in a newline.
std::string FormatDiagnostic(const Diagnostic& diagnostic, absl::string_view file_name,
                             absl::string_view source);

}  // namespace hloscope
