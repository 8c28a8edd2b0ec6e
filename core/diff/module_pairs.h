#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <absl/types/span.h>

#include "core/ir/module.h"

namespace hloscope {

// The position of a module in each of two files. One is missing if only the other file has it.
struct ModulePair {
  std::optional<size_t> before;
  std::optional<size_t> after;

  bool operator==(const ModulePair&) const = default;
};

// Which modules of two files to compare: those that share a name which no other has, and the rest
// in their order. The pairs are in the order of `after`, followed by what only `before` has.
std::vector<ModulePair> PairModules(absl::Span<const HloModule* const> before,
                                    absl::Span<const HloModule* const> after);

}  // namespace hloscope
