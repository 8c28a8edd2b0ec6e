#pragma once

#include <cstddef>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/types/span.h>

namespace hloscope {

// A stretch of a sequence in which `period` tokens come `count` times in a row.
struct Run {
  size_t end() const { return begin + period * count; }

  size_t begin = 0;
  size_t period = 0;
  size_t count = 0;
};

// Acceptable runs of at least two periods that do not overlap, in order. A longer run wins over a
// shorter, and then a shorter period.
std::vector<Run> FindRuns(absl::Span<const size_t> tokens,
                          absl::FunctionRef<bool(const Run&)> is_acceptable);

}  // namespace hloscope
