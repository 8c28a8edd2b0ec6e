#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/picture/graph.h"
#include "core/picture/subject.h"

namespace hloscope {

// More operands or users than this are not drawn as a fan of edges, nor followed by a focus.
inline constexpr size_t kMaxFan = 12;

// How a vertex appears.
enum class Form : uint8_t {
  kBox,
  kChip,    // Folded onto each of its users.
  kHidden,  // Outside the focus.
};

// Folds constants and their broadcasts, weights, and loop state that is only passed along; in a
// large computation, also parameters and reads of wide tuples. Never folds a root, what is pinned
// or changed, what has control edges or what has no user to appear on.
std::vector<Form> Fold(const Graph& graph, const std::optional<Focus>& focus);

}  // namespace hloscope
