#include "core/ir/op/annotations.h"

namespace hloscope {

bool Sharding::Fits(const Shape& shape) const {
  if (kind == Kind::kTuple) {
    if (!shape.is_tuple()) return false;
    size_t count = 0;
    bool fits = true;
    shape.ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
      fits = fits && count < leaves.size() && leaves[count].Fits(leaf);
      ++count;
    });
    // An empty tuple may have one sharding of its own.
    return count == 0 ? leaves.size() <= 1 : fits && count == leaves.size();
  }
  std::optional<int64_t> rank = named_rank;
  if (kind == Kind::kTiled) {
    rank = std::ssize(tiles.dimensions) - std::ssize(last_tile_dims) - last_tile_replicates;
  }
  bool fits = true;
  shape.ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
    fits = fits && (!rank || !leaf.is_array() || *rank == leaf.rank());
  });
  return fits;
}

bool Annotations::SameMeaning(const Annotations& other) const {
  const bool same_sharding =
      sharding == other.sharding || (sharding && other.sharding && *sharding == *other.sharding);
  return same_sharding && frontend_attributes == other.frontend_attributes &&
         backend_config == other.backend_config && unknown == other.unknown;
}

bool Annotations::operator==(const Annotations& other) const {
  return this == &other || (SameMeaning(other) && metadata == other.metadata &&
                            statistics == other.statistics && origin == other.origin);
}

}  // namespace hloscope
