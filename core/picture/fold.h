#pragma once

#include <cstdint>
#include <map>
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

struct Folding {
  std::vector<Form> forms;
  // The chips that have no user to appear on, by the box of their kind that counts them.
  std::map<int32_t, std::vector<int32_t>> unused;
};

// Folds constants and their broadcasts, weights, loop state that is only passed along, and
// parameters and reads that meet in a wide tuple or call; in a large computation, all parameters
// and their reads. Unused parameters fold into the first of them, as do the unused reads of one
// tuple. Never folds a root, what is pinned or changed, or what has control edges.
Folding Fold(const Graph& graph, const std::optional<Focus>& focus);

}  // namespace hloscope
