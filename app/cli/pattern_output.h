#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>

#include "core/base/json.h"
#include "core/diff/aligned_text.h"
#include "core/diff/patterns.h"

namespace hloscope {

// The totals, and a table of at most `limit` patterns.
void PrintPatterns(const DiffPatterns& patterns, size_t limit, std::ostream& out);

// The text of each of the pattern's places.
void PrintPlaces(const AlignedText& text, const DiffPatterns& patterns, const Pattern& pattern,
                 std::ostream& out);

// The row with its sign, as one line.
std::string ToText(const AlignedText& text, const TextRow& row);

// `totals` and `patterns`.
Json ToJson(const ModuleDiff& diff, const DiffPatterns& patterns);

}  // namespace hloscope
