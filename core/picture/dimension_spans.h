#pragma once

// Where the dimensions of a shape stand in a text that shows it.

#include <cstddef>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/ir/instruction.h"
#include "core/ir/while_shape/resize.h"

namespace hloscope {

struct DimensionSpan {
  DimensionId id;
  size_t begin = 0;  // In bytes.
  size_t end = 0;
};

// The first shape in `text` is that of `op`. Where it is cut short, so is the answer.
std::vector<DimensionSpan> DimensionSpans(absl::string_view text, const HloInstruction& op,
                                          const ShapeIndex& part = {});

}  // namespace hloscope
