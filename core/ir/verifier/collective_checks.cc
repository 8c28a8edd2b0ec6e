#include <optional>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/devices/group_mode.h"
#include "core/ir/devices/mesh.h"
#include "core/ir/inference/shard_count.h"
#include "core/ir/verifier/rules.h"

namespace hloscope::verifier {
namespace {

// Throughout, a count of 1 in the header may only have been left unsaid, and so proves nothing.

absl::Status CheckPairs(const CollectivePermuteAttributes& permute, const ModuleHeader& header) {
  const int64_t limit = permute.channel_id ? header.num_partitions : header.replica_count;
  for (const Dims& pair : permute.source_target_pairs) {
    for (const int64_t id : pair) {
      if (limit == 1 || id < limit) continue;
      return Invalid("names %s %d, but the module has %d",
                     permute.channel_id ? "partition" : "replica", id, limit);
    }
  }
  return absl::OkStatus();
}

struct GroupCounts {
  int64_t ids = 0;              // 0 if none are given, which means one group of all.
  std::optional<int64_t> size;  // Unless they differ.
};

absl::StatusOr<GroupCounts> CountsOf(const ReplicaGroups& groups) {
  if (!groups.mesh.empty()) {
    HLOSCOPE_ASSIGN_OR_RETURN(const Tiles tiles, ReadMeshGroups(groups.mesh));
    return GroupCounts{std::ssize(tiles.partitions), tiles.tile_count()};
  }
  GroupCounts counts{groups.iota ? Product(groups.iota->dimensions) : 0, groups.GroupSize()};
  for (const Dims& group : groups.listed) counts.ids += std::ssize(group);
  return counts;
}

// Shape inference has checked what it can without the module's header.
absl::Status CheckParts(const HloInstruction& collective, int64_t devices) {
  const OpShapes op = OpShapes::Of(collective);
  if (!InferShape(op).ok()) return absl::OkStatus();
  if (collective.opcode() == Opcode::kAllToAll) {
    const Dims& cut = collective.attributes<AllToAllAttributes>().dimensions;
    if (cut.empty() && collective.operand_count() != devices) {
      return Invalid("has %s, but needs one for each of %s in a group",
                     Count(collective.operand_count(), "operand"), Count(devices, "device"));
    }
    if (cut.empty()) return absl::OkStatus();
    const int64_t size = op.operands[0].dimension(cut[0]);
    return size < 0 || size % devices == 0
               ? absl::OkStatus()
               : Invalid("cannot cut a dimension of %d into %d equal parts", size, devices);
  }
  if (devices == 1 || !collective.attributes().get_if<ShardedCollectiveAttributes>()) {
    return absl::OkStatus();
  }
  const std::optional<int64_t> parts = ShardCountOf(op);
  return parts.value_or(devices) == devices
             ? absl::OkStatus()
             : Invalid("has %d parts, but groups of %d devices", *parts, devices);
}

}  // namespace

absl::Status CheckDevicesOfCollective(const HloInstruction& instruction) {
  const ModuleHeader& header = instruction.parent()->parent()->header();
  if (const auto* permute = instruction.attributes().get_if<CollectivePermuteAttributes>()) {
    return CheckPairs(*permute, header);
  }
  const auto [participants, mode] = ParticipantsOf(instruction.attributes());
  if (participants == nullptr || instruction.opcode() == Opcode::kCollectiveBroadcast) {
    return absl::OkStatus();
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const GroupCounts counts, CountsOf(participants->replica_groups));
  if (!participants->replica_groups.mesh.empty() && counts.size == 1) {
    return Invalid("has groups of one device, which a mesh may not give");
  }
  const int64_t listed = counts.ids;
  const int64_t all = IdCount(header, mode);
  if (listed == 0 && mode == GroupMode::kDevices) {
    return Invalid("has use_global_device_ids, which needs replica groups");
  }
  if (listed != 0 && all != 1 && listed != all) {
    return Invalid("has %s in its replica groups, but the module has %d", Count(listed, "id"), all);
  }
  if (instruction.attributes().get_if<AllReduceAttributes>()) return absl::OkStatus();
  const std::optional<int64_t> size = listed == 0 ? all : counts.size;
  if (!size) return Invalid("has replica groups of different sizes");
  const bool spans_partitions = mode == GroupMode::kReplicasWithAllPartitions;
  const int64_t devices = Product({*size, spans_partitions ? header.num_partitions : 1});
  return devices > 0 ? CheckParts(instruction, devices) : absl::OkStatus();
}

}  // namespace hloscope::verifier
