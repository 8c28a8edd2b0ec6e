#include "core/ir/devices/group_mode.h"

namespace hloscope {

int64_t IdCount(const ModuleHeader& header, GroupMode mode) {
  if (mode == GroupMode::kDevices) return Product({header.replica_count, header.num_partitions});
  return mode == GroupMode::kPartitions ? header.num_partitions : header.replica_count;
}

std::pair<const Participants*, GroupMode> ParticipantsOf(const Attributes& attributes) {
  using enum GroupMode;
  const auto spanning = [](const auto* a) {
    if (a->use_global_device_ids) return std::pair(&a->participants, kDevices);
    return std::pair(&a->participants,
                     a->participants.channel_id ? kReplicasWithAllPartitions : kReplicas);
  };
  const auto within = [](const auto* a) {
    return std::pair(&a->participants, a->participants.channel_id ? kPartitions : kReplicas);
  };
  if (const auto* a = attributes.get_if<AllReduceAttributes>()) return spanning(a);
  if (const auto* a = attributes.get_if<ShardedCollectiveAttributes>()) return spanning(a);
  if (const auto* a = attributes.get_if<AllToAllAttributes>()) return within(a);
  if (const auto* a = attributes.get_if<CollectiveBroadcastAttributes>()) return within(a);
  return {nullptr, kReplicas};
}

}  // namespace hloscope
