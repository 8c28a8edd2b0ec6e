#pragma once

#include <string>

#include "core/diff/patterns.h"

namespace hloscope {

// The line of the user's program that most of a pattern's places come from, "norm.py:32", or
// failing that their name scope. Empty if they have no metadata.
std::string OriginOf(const ModuleDiff& diff, const DiffPatterns& all, const Pattern& pattern);

// An instruction of the place that has metadata, the lead if possible; or null.
Op SourceOf(const ModuleDiff& diff, const Place& place);

}  // namespace hloscope
