#include "core/ir/shape/tiling.h"

#include <limits>
#include <utility>

namespace hloscope {
namespace {

// `sizes` and `last`, the index of the last real element, go from before the tile to after it.
std::optional<Tiling::Step> ApplyTile(DimSpan tile, Dims& sizes, Dims& last) {
  constexpr int64_t kMostElements = std::numeric_limits<int64_t>::max() / 256;
  while (sizes.size() < tile.size()) {
    sizes.insert(sizes.begin(), 1);
    last.insert(last.begin(), 0);
  }
  const size_t untiled = sizes.size() - tile.size();
  Tiling::Step step;
  step.merged = step.padded = step.split = Dims(sizes.begin(), sizes.begin() + untiled);
  step.permutation = IotaDims(untiled);
  Dims split_last(last.begin(), last.begin() + untiled);
  Dims within_tile;
  int64_t size = 1;
  int64_t index = 0;
  for (size_t i = 0; i < tile.size(); ++i) {
    size = Product({size, sizes[untiled + i]});
    if (size > kMostElements) return std::nullopt;
    index = index * sizes[untiled + i] + last[untiled + i];
    if (tile[i] == Layout::kMergedTileDimension && i + 1 < tile.size()) continue;
    if (tile[i] <= 0 || tile[i] > kMostElements) return std::nullopt;
    const int64_t count = (size + tile[i] - 1) / tile[i];
    step.merged.push_back(size);
    step.padded.push_back(count * tile[i]);
    step.permutation.push_back(std::ssize(step.split));
    within_tile.push_back(std::ssize(step.split) + 1);
    step.split.insert(step.split.end(), {count, tile[i]});
    split_last.insert(split_last.end(), {index / tile[i], index % tile[i]});
    size = 1;
    index = 0;
  }
  if (Product(step.padded) > kMostElements) return std::nullopt;
  step.permutation = Joined({step.permutation, within_tile});
  sizes = step.TiledSizes();
  last = SelectDims(split_last, step.permutation);
  return step;
}

}  // namespace

std::optional<Tiling> Tiling::Of(const Shape& array) {
  const Layout layout = array.LayoutOrDefault();
  Tiling tiling = {.major_to_minor = {layout.minor_to_major.rbegin(), layout.minor_to_major.rend()},
                   .padded_count = array.element_count(),
                   .used_count = array.element_count()};
  if (layout.tiles.empty() || array.element_count() == 0) return tiling;
  if (array.IsUnbounded()) return std::nullopt;
  Dims sizes = SelectDims(array.dimensions(), tiling.major_to_minor);
  Dims last = sizes;
  for (int64_t& index : last) --index;
  for (const Dims& tile : layout.tiles) {
    std::optional<Step> step = ApplyTile(tile, sizes, last);
    if (!step) return std::nullopt;
    tiling.steps.push_back(*std::move(step));
  }
  int64_t offset = 0;
  for (size_t d = 0; d < sizes.size(); ++d) offset = offset * sizes[d] + last[d];
  tiling.padded_count = Product(sizes);
  tiling.used_count = offset + 1;
  return tiling;
}

}  // namespace hloscope
