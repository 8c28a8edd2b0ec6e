#pragma once

// Shardings, in any of their spellings, as a grid of tiles and the partitions that hold each.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/ir/module.h"

namespace hloscope {

// More than this many are neither listed nor simulated.
inline constexpr int64_t kMaxDevices = 1 << 16;

struct Tiles {
  int64_t tile_count() const { return Product(counts); }
  int64_t copy_count() const { return std::ssize(partitions) / tile_count(); }
  // Those that hold the tile at a row-major position of the grid.
  DimSpan HoldersOf(int64_t tile) const {
    return DimSpan(partitions).subspan(tile * copy_count(), copy_count());
  }
  // Every tile has these sizes. Those at the end are padded to them.
  Dims TileSizes(DimSpan whole) const;
  // The same with neighbouring tiles merged until they have these sizes, as a region that is only
  // partly manual has them. None if no merging gives that.
  std::optional<Tiles> MergedTo(DimSpan whole, DimSpan sizes) const;

  Dims counts;      // How many ways each dimension of the array is cut.
  Dims partitions;  // Tile by tile. Empty if every device has the whole array.
  // For each dimension, the axes of the mesh that cut it: "data, model". Empty without a mesh.
  std::vector<std::string> axes;
  bool is_manual = false;     // Some devices have values of their own, of the printed shape.
  bool is_unreduced = false;  // The copies of a tile are partial sums.
};

// The numbers in row-major order.
absl::StatusOr<Dims> ListOf(const DeviceArray& array);

// Of a sharding that is no tuple, on an array of that rank.
absl::StatusOr<Tiles> TilesOf(const Sharding& sharding, int64_t rank);

// The sharding of one leaf of the instruction's value, counting depth first. Null if there is none.
const Sharding* LeafSharding(const HloInstruction& instruction, int64_t leaf);

// The tiles of one leaf, from Shardy's attribute, which names the axes, or else from the sharding.
// NotFound if the instruction has neither.
absl::StatusOr<Tiles> TilesOf(const HloInstruction& instruction, int64_t leaf);

// For a custom call at the boundary of a manual region: how it cuts or joins each operand.
absl::StatusOr<std::vector<Tiles>> TilesAtBoundary(const HloInstruction& call);

}  // namespace hloscope
