#pragma once

#include <string>

#include <absl/types/span.h>

#include "core/picture/graph.h"

namespace hloscope {

// What to call a run of boxes: the name scope that half of them share, and the scopes within that
// in which it begins and ends: "layers/3 to 7". Without scopes, its first and last names. It looks
// at only a sample.
std::string TitleOf(const Graph& graph, absl::Span<const int32_t> vertices);

}  // namespace hloscope
