#pragma once

#include <iosfwd>
#include <optional>

#include "core/base/json.h"
#include "core/picture/html_report.h"

namespace hloscope {

struct TextOptions {
  int context = 3;                // Unchanged lines around each change.
  bool brief = false;             // Only the totals and the patterns, but all of those.
  std::optional<size_t> pattern;  // Only the places of this one, counting from 1.
};

void PrintReport(const FileReport& report, const TextOptions& options, std::ostream& out);

// Of several modules, the keys that one has speak for all, and `modules` has each pair's own.
Json ToJson(const FileReport& report);

}  // namespace hloscope
