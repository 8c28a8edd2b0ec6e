#pragma once

// Where the elements of an array lie in memory, tiles included.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/ir/shape/shape.h"

namespace hloscope {

struct Tiling {
  // What one tile does to a row-major array: a reshape, a pad, a reshape and a transpose.
  struct Step {
    Dims TiledSizes() const { return SelectDims(split, permutation); }

    Dims merged;       // With each `*` merged into the next, and at least the tile's rank.
    Dims padded;       // Rounded up to whole tiles.
    Dims split;        // Each tiled dimension as a count of tiles and a size of the tile.
    Dims permutation;  // Of `split`: puts the sizes of the tile last.
  };

  // Null if a tile makes no sense, or the padded array is too large to count.
  static std::optional<Tiling> Of(const Shape& array);

  Dims major_to_minor;       // The transpose that comes before the first step.
  std::vector<Step> steps;   // One for each tile.
  int64_t padded_count = 0;  // Of the elements in memory, padding included.
  int64_t used_count = 0;    // The same, up to the last element that is no padding.
};

}  // namespace hloscope
