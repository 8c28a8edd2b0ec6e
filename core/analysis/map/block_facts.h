#pragma once

// What the map says of its blocks, and what passes between them.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/analysis/map/module_map.h"

namespace hloscope {

// Some distinct values.
struct Arrays {
  void Add(Op value);
  // "bf16[8,128]" for one, and "3 arrays, 2 MiB" for more.
  std::string ToString() const;

  Op first = nullptr;
  int64_t count = 0;
  double bytes = 0;
};

struct BlockLink {
  BlockId from;
  BlockId to;
  Arrays values;
};

// Between the blocks of an instance's children. What passes through its "other" block counts as
// going straight. In order of `to`, then of `from`.
std::vector<BlockLink> LinksIn(const ModuleMap& map, InstanceId id);

// What an instance reads and gives, leaving out scalars if there is more.
struct BlockBoundary {
  Arrays in;
  Arrays out;
};
BlockBoundary BoundaryOf(const ModuleMap& map, InstanceId id);

// The entry's parameters that any instance of the block computes with.
Arrays ParametersOf(const ModuleMap& map, BlockId id);

// Its instructions with the most flops, and then bytes. Of a block that has only plumbing, any.
Instructions CostliestIn(const ModuleMap& map, InstanceId id, const CostAnalysis& costs,
                         size_t count);

// "2,496 instructions in 26 repeats, under forward/layer."
std::string DescribeBlock(const ModuleMap& map, BlockId id);
// "33%", or "<1%". Empty for none.
std::string ShareText(double part, double whole);
// "× 26", "× ?" for a loop of unknown length, and empty for a block that does not repeat.
std::string CountText(const Block& block);
// "all alike", "all alike but 0", "5 differ" or "sizes differ". Empty unless it is a repeat.
std::string LikenessText(const ModuleMap& map, InstanceId id);
// "6 dots · 2 all-gathers", or the names of its parts where those say more.
std::string ContentsText(const ModuleMap& map, InstanceId id);

// The named blocks whose name has every word of the query, ignoring case; the most flops first.
std::vector<BlockId> SearchBlocks(const ModuleMap& map, absl::string_view query);

}  // namespace hloscope
