#pragma once

// Live buffers in groups that a person can read.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/types/span.h>

#include "core/analysis/map/module_map.h"
#include "core/analysis/memory/memory_use.h"
#include "core/analysis/metric/source_lines.h"

namespace hloscope {

enum class HoldingKey : uint8_t {
  kValue,  // Arrays of one shape from one line; the leaves of one argument.
  kLine,
  kBlock,
};

struct Holding {
  const LiveBuffer& largest() const { return buffers.front(); }

  std::string name;                 // "%scores", "opt_state", "model.py:31" or "forward/attention".
  std::string line;                 // Of the largest.
  std::string shape;                // Of the largest, after "≤" if the others differ.
  std::vector<LiveBuffer> buffers;  // The largest first.
  int64_t bytes = 0;
  int64_t padding = 0;
  int32_t first = 0;  // The steps over which any of them is live.
  int32_t last = 0;
};

// The largest first. Buffers of different roles are never together. `live` is as from LiveAt.
std::vector<Holding> GroupBuffers(absl::Span<const LiveBuffer> live, HoldingKey key,
                                  const ModuleMap& map, SourceLines& lines);

// "%dot.812, in backward/attention".
std::string DescribeStep(Op op, const ModuleMap& map);

}  // namespace hloscope
