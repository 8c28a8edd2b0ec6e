#pragma once

// Which elements of a result are worth pulling.

#include <cstdint>

#include <absl/types/span.h>

#include "core/eval/pull/puller.h"

namespace hloscope::eval {

struct ElementOf {
  InstructionId instruction{};
  int64_t position = 0;
};

// Elements of the module's first output in which those `followed` are likely to show.
Positions ElementsShowing(const FlatModule& module, absl::Span<const ElementOf> followed,
                          Puller& puller);

// The same for the edges of what is padded, joined, sliced, updated or windowed on the way.
Positions ElementsAtEdges(const FlatModule& module, Puller& puller);

// The element of that number in an endless seeded list. Every other one is at or next to an end of
// some dimensions.
int64_t SeededElement(const Shape& array, uint64_t number);

}  // namespace hloscope::eval
