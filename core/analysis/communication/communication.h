#pragma once

// What the devices of a module send each other, and what each of them holds that others hold too.

#include <cstdint>
#include <string>
#include <vector>

#include "core/analysis/cost.h"
#include "core/ir/devices/groups.h"
#include "core/ir/devices/tiles.h"

namespace hloscope {

struct Collective {
  double total_bytes() const { return bytes * runs; }

  Op instruction;
  std::string groups;  // As DescribeGroups has them, or why they cannot be read.
  double bytes = 0;    // That the busiest device sends in one run of it.
  double runs = 1;     // As CostAnalysis::RunsOf counts them.
};

// Every collective and send that runs, by total_bytes.
std::vector<Collective> Collectives(const HloModule& module, const CostAnalysis& costs);
double TotalBytes(absl::Span<const Collective> collectives);
// "8 devices; each sends up to 1.5 MiB in 12 collectives".
std::string DescribeTraffic(const HloModule& module, const CostAnalysis& costs,
                            absl::Span<const Collective> collectives);

// An array, or a tile of one, that several devices hold alike.
struct ReplicatedArray {
  Op instruction;
  Shape shape;  // On one device.
  int64_t copies;
};

// The largest, by their sharding or as the results of an all-gather or an all-reduce.
std::vector<ReplicatedArray> LargestReplicated(const HloModule& module, const CostAnalysis& costs,
                                               size_t count);

// How one array of an instruction's value lies on the devices.
struct Placement {
  ShapeIndex index;
  Tiles tiles;
  Dims tile_sizes;
  int64_t copies;
  // Whole sentences: "Dimension 0 is cut 2 ways along data. Each tile is on 4 devices."
  std::string description;
};

// Of the arrays that have a sharding, the first `count`.
std::vector<Placement> PlacementsOf(const HloInstruction& instruction, size_t count);

// "0–3", "0, 4", "0, 8 … 504".
std::string DeviceList(DimSpan devices);

// "2 groups of 4 along model: {0–3}, {4–7}", "1 ring of 8: 0 → 1 … 7 → 0".
std::string DescribeGroups(const DeviceGroups& groups);
// Whether the last device of a permute's group sends to the first.
bool IsRing(const DeviceGroups& groups, DimSpan group);

}  // namespace hloscope
