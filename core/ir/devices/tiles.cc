#include "core/ir/devices/tiles.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/devices/mesh.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

// A sharding by a mesh may leave out the dimensions if it cuts none.
absl::StatusOr<Tiles> WithRank(Tiles tiles, int64_t rank) {
  if (tiles.counts.empty()) {
    tiles.counts.assign(rank, 1);
    tiles.axes.resize(rank);
  }
  if (std::ssize(tiles.counts) == rank) return tiles;
  return Invalid("has a sharding of %s for an array of %d", Count(tiles.counts.size(), "dimension"),
                 rank);
}

// NotFound if the instruction lacks the attribute.
absl::StatusOr<Tiles> ShardyTiles(const HloInstruction& instruction, absl::string_view key,
                                  size_t leaf, int64_t rank) {
  const std::string* text = FindValue(instruction.annotations().frontend_attributes, key);
  if (text == nullptr) return absl::NotFoundError("has no sharding");
  const std::string* meshes =
      FindValue(instruction.parent()->parent()->header().frontend_attributes, "xla.sdy.meshes");
  HLOSCOPE_ASSIGN_OR_RETURN(Tiles tiles,
                            ReadShardySharding(*text, leaf, meshes == nullptr ? "" : *meshes));
  return WithRank(std::move(tiles), rank);
}

}  // namespace

Dims Tiles::TileSizes(DimSpan whole) const {
  Dims sizes(whole.begin(), whole.end());
  for (size_t d = 0; d < sizes.size(); ++d)
    sizes[d] = sizes[d] / counts[d] + (sizes[d] % counts[d] > 0);
  return sizes;
}

std::optional<Tiles> Tiles::MergedTo(DimSpan whole, DimSpan sizes) const {
  const Dims smallest = TileSizes(whole);
  if (DimSpan(smallest) == sizes) return *this;
  Tiles merged = *this;
  for (size_t d = 0; d < counts.size(); ++d) {
    if (sizes[d] == smallest[d]) continue;
    if (sizes[d] <= 0 || whole[d] < sizes[d] || whole[d] % sizes[d] != 0) return std::nullopt;
    merged.counts[d] = whole[d] / sizes[d];
    if (counts[d] % merged.counts[d] != 0) return std::nullopt;
  }
  std::vector<Dims> holders(merged.tile_count());
  for (int64_t tile = 0; tile < tile_count(); ++tile) {
    int64_t into = 0;
    int64_t stride = tile_count();
    for (size_t d = 0; d < counts.size(); ++d) {
      stride /= counts[d];
      into = into * merged.counts[d] + tile / stride % counts[d] / (counts[d] / merged.counts[d]);
    }
    holders[into].insert(holders[into].end(), HoldersOf(tile).begin(), HoldersOf(tile).end());
  }
  merged.partitions.clear();
  for (const Dims& each : holders)
    merged.partitions.insert(merged.partitions.end(), each.begin(), each.end());
  return merged;
}

absl::StatusOr<Dims> ListOf(const DeviceArray& array) {
  const Dims& sizes = array.iota_dimensions;
  const Dims order =
      array.iota_permutation.empty() ? IotaDims(std::ssize(sizes)) : array.iota_permutation;
  const auto is_positive = [](int64_t size) { return size > 0; };
  const int64_t count = sizes.empty() ? std::ssize(array.devices) : Product(sizes);
  if (!std::ranges::all_of(Joined({sizes, array.dimensions}), is_positive) ||
      count != Product(array.dimensions) || order.size() != sizes.size() || !IsPermutation(order)) {
    return Invalid("has devices that do not fill a grid of [%s]",
                   absl::StrJoin(array.dimensions, ","));
  }
  if (count > kMaxDevices) return Invalid("has more than %s", Count(kMaxDevices, "device"));
  if (sizes.empty()) return Dims(array.devices.begin(), array.devices.end());
  Dims list = {0};
  for (const int64_t d : order) {
    const int64_t stride = Product(DimSpan(sizes).subspan(d + 1));
    Dims longer;
    for (const int64_t start : list) {
      for (int64_t i = 0; i < sizes[d]; ++i) longer.push_back(start + i * stride);
    }
    list = std::move(longer);
  }
  return list;
}

absl::StatusOr<Tiles> TilesOf(const Sharding& sharding, int64_t rank) {
  using enum Sharding::Kind;
  if (sharding.kind == kUnknown || sharding.kind == kTuple)
    return absl::NotFoundError("has no sharding");
  if (sharding.kind == kNamed) {
    HLOSCOPE_ASSIGN_OR_RETURN(Tiles tiles, ReadNamedSharding(sharding.named));
    return WithRank(std::move(tiles), rank);
  }
  const auto has_role = [&](Sharding::Kind role) {
    return sharding.kind == role || std::ranges::count(sharding.last_tile_dims, role) > 0;
  };
  Tiles tiles = {.counts = Dims(rank, 1),
                 .is_manual = has_role(kManual),
                 .is_unreduced = has_role(kUnreduced)};
  if (sharding.kind == kMaximal) tiles.partitions = {sharding.device};
  if (sharding.kind != kTiled) return tiles;
  if (!sharding.Fits(Shape::Array(ElementType::kPred, tiles.counts))) {
    return Invalid("has a sharding of another rank than its array");
  }
  HLOSCOPE_ASSIGN_OR_RETURN(tiles.partitions, ListOf(sharding.tiles));
  std::copy_n(sharding.tiles.dimensions.begin(), rank, tiles.counts.begin());
  return tiles;
}

const Sharding* LeafSharding(const HloInstruction& instruction, int64_t leaf) {
  const Sharding* sharding = instruction.annotations().sharding.get();
  if (sharding == nullptr || sharding->kind != Sharding::Kind::kTuple) return sharding;
  return leaf < std::ssize(sharding->leaves) ? &sharding->leaves[leaf] : nullptr;
}

absl::StatusOr<Tiles> TilesOf(const HloInstruction& instruction, int64_t leaf) {
  const int64_t rank = instruction.shape().Leaves()[leaf].rank();
  absl::StatusOr<Tiles> named = ShardyTiles(instruction, "xla.sdy.sharding", leaf, rank);
  const Sharding* sharding = LeafSharding(instruction, leaf);
  return named.ok() || sharding == nullptr ? named : TilesOf(*sharding, rank);
}

absl::StatusOr<std::vector<Tiles>> TilesAtBoundary(const HloInstruction& call) {
  const bool cuts = IsCustomCall(call, CustomCall::kToParts);
  std::vector<Tiles> all;
  for (int64_t i = 0; i < call.operand_count(); ++i) {
    const Shape& operand = call.operand(i)->shape();
    const Shape& result = call.shape().is_tuple() ? call.shape().element(i) : call.shape();
    absl::StatusOr<Tiles> tiles = ShardyTiles(
        call, cuts ? "xla.sdy.in_shardings" : "xla.sdy.out_shardings", i, operand.rank());
    const Sharding* sharding = cuts ? LeafSharding(*call.operand(i), 0) : LeafSharding(call, i);
    if (absl::IsNotFound(tiles.status()) && sharding != nullptr)
      tiles = TilesOf(*sharding, operand.rank());
    if (!operand.is_array() || (absl::IsNotFound(tiles.status()) && Compatible(operand, result))) {
      tiles = Tiles{.counts = Dims(operand.rank(), 1)};
    }
    HLOSCOPE_RETURN_IF_ERROR(tiles.status());
    if (tiles->is_unreduced) return Invalid("has an unreduced sharding");
    const Shape& whole = cuts ? operand : result;
    const Shape& part = cuts ? result : operand;
    std::optional<Tiles> merged = tiles->MergedTo(whole.dimensions(), part.dimensions());
    if (!merged) {
      return Invalid("has a sharding that does not cut %s into tiles of %s",
                     whole.ToStringWithoutLayout(), part.ToStringWithoutLayout());
    }
    all.push_back(*std::move(merged));
  }
  return all;
}

}  // namespace hloscope
