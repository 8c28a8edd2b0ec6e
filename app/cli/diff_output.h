#pragma once

#include <iosfwd>
#include <optional>

#include "core/base/json.h"
#include "core/picture/html_report.h"

namespace hloscope {

// With a `context`, also the aligned text, with so many unchanged lines around each change.
void PrintReport(const FileReport& report, std::optional<int> context, std::ostream& out);

// Of several modules, the keys that one has speak for all, and `modules` has each pair's own.
Json ToJson(const FileReport& report);

}  // namespace hloscope
