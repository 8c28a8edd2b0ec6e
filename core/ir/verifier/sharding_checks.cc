#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/devices/mesh.h"
#include "core/ir/devices/tiles.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/verifier/rules.h"

namespace hloscope::verifier {
namespace {

// XLA's partitioner leaves shardings over a part of the devices on what it makes, until a later
// pass takes them off, so only a parameter's must span them all.
absl::Status CheckDeviceCount(const Sharding& sharding, int64_t partitions, bool is_parameter) {
  int64_t count = Product(sharding.tiles.dimensions);
  if (sharding.kind == Sharding::Kind::kNamed && is_parameter) {
    const absl::StatusOr<Tiles> tiles = ReadNamedSharding(sharding.named);
    if (!tiles.ok() || tiles->tile_count() == 1) return absl::OkStatus();
    count = std::ssize(tiles->partitions);
  } else if (sharding.kind != Sharding::Kind::kTiled) {
    return absl::OkStatus();
  }
  if (count == partitions || (!is_parameter && count > 0 && partitions % count == 0)) {
    return absl::OkStatus();
  }
  return Invalid("has a sharding over %s, but the module has num_partitions=%d",
                 Count(count, "device"), partitions);
}

// A module that has one partition may only have left its count unsaid.
absl::Status CheckDevices(const Sharding& sharding, int64_t partitions, bool is_parameter) {
  for (const Sharding& leaf : sharding.leaves) {
    HLOSCOPE_RETURN_IF_ERROR(CheckDevices(leaf, partitions, is_parameter));
  }
  if (partitions > 1)
    HLOSCOPE_RETURN_IF_ERROR(CheckDeviceCount(sharding, partitions, is_parameter));
  if (sharding.tiles.devices.size() == 1) {
    return Invalid("has tiles on one device, which is written {maximal device=%d}",
                   sharding.tiles.devices[0]);
  }
  std::vector<int64_t> devices = sharding.tiles.devices;
  if (sharding.kind == Sharding::Kind::kMaximal) devices = {sharding.device};
  if (devices.empty()) return absl::OkStatus();
  absl::c_sort(devices);
  if (const auto repeat = absl::c_adjacent_find(devices); repeat != devices.end()) {
    return Invalid("has device %d twice in its sharding", *repeat);
  }
  if (devices.front() < 0) return Invalid("has the negative device %d in its sharding", devices[0]);
  if (partitions > 1 && devices.back() >= partitions) {
    return Invalid("has device %d in its sharding, but the module has num_partitions=%d",
                   devices.back(), partitions);
  }
  return absl::OkStatus();
}

// Only what no other spelling could hide is compared.
bool AreOneSharding(const Sharding& a, const Sharding& b) {
  using enum Sharding::Kind;
  if (a.kind == kTuple && b.kind == kTuple)
    return absl::c_equal(a.leaves, b.leaves, AreOneSharding);
  const auto is_plain = [](const Sharding& each) {
    return each.kind == kReplicated || each.kind == kMaximal ||
           (each.kind == kTiled && !each.last_tile_replicates && each.last_tile_dims.empty() &&
            Product(each.tiles.dimensions) > 1);
  };
  if (a.kind != b.kind) return !is_plain(a) || !is_plain(b);
  if (a.kind != kTiled || a.tiles == b.tiles) return a.device == b.device;
  if (a.tiles.dimensions.size() != b.tiles.dimensions.size()) return !is_plain(a) || !is_plain(b);
  if (a.tiles.dimensions != b.tiles.dimensions) return false;
  // Devices that hold copies of a tile may stand in any order.
  return !is_plain(a) || !is_plain(b) || ListOf(a.tiles) == ListOf(b.tiles);
}

}  // namespace

absl::Status CheckSharding(const HloInstruction& instruction) {
  const Sharding& sharding = *instruction.annotations().sharding;
  const Shape& shape = instruction.shape();
  // An outfeed's may describe its data as well as its token.
  if (sharding.Fits(shape) ||
      (instruction.opcode() == Opcode::kOutfeed && instruction.operand_count() > 0 &&
       sharding.Fits(Shape::Tuple({instruction.operand(0)->shape(), shape})))) {
    if (shape.is_token()) return absl::OkStatus();  // Which is on no device.
    return CheckDevices(sharding, instruction.parent()->parent()->header().num_partitions,
                        instruction.opcode() == Opcode::kParameter);
  }
  if (sharding.kind == Sharding::Kind::kTuple && sharding.leaves.size() != shape.LeafCount()) {
    return Invalid("has %s for the %s of %s", Count(std::ssize(sharding.leaves), "sharding"),
                   Count(shape.LeafCount(), "array"), Brief(shape));
  }
  return Invalid("has a sharding for another rank than that of %s", Brief(shape));
}

absl::Status CheckSharedSharding(const HloInstruction& caller) {
  Instructions alike = {&caller};
  if (IsWellFormedLoop(caller)) {
    alike.insert(alike.end(), {caller.while_body()->root(), caller.while_body()->parameter(0),
                               caller.while_condition()->parameter(0)});
  } else if (caller.opcode() == Opcode::kConditional) {
    for (const HloComputation* branch : caller.callees()) alike.push_back(branch->root());
  }
  std::erase_if(alike, [](Op each) { return each == nullptr || !each->annotations().sharding; });
  for (const HloInstruction* each : alike) {
    if (!AreOneSharding(*alike[0]->annotations().sharding, *each->annotations().sharding)) {
      return Invalid("has one sharding at %s and another at %s", alike[0]->Ref(), each->Ref());
    }
  }
  return absl::OkStatus();
}

}  // namespace hloscope::verifier
