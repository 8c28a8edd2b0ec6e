#pragma once

// Pieces of the HTML report.

#include <cstddef>
#include <memory>
#include <string>

#include <absl/strings/string_view.h>

#include "core/diff/patterns.h"
#include "core/picture/layout/worker.h"
#include "core/picture/subject.h"

namespace hloscope {

// A paragraph in grey.
std::string Quiet(absl::string_view text);

// Its picture, or else why there is none.
std::string Figure(Subject subject, LayoutWorker& worker);

std::string TotalsTable(const DiffPatterns& patterns);

// The rule of one pattern, and a picture of its first place. Its id begins with `prefix`.
std::string PatternSection(const std::shared_ptr<const ModuleDiff>& diff,
                           const DiffPatterns& patterns, size_t index, absl::string_view prefix,
                           LayoutWorker& worker);

// The table of patterns, and a section with the first place of each of the first `picture_count`.
// Ids begin with `prefix`.
std::string PatternSections(const std::shared_ptr<const ModuleDiff>& diff,
                            const DiffPatterns& patterns, absl::string_view prefix,
                            size_t picture_count, LayoutWorker& worker);

}  // namespace hloscope
