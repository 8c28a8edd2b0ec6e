#include "core/ir/devices/groups.h"

#include <algorithm>
#include <utility>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/devices/group_mode.h"
#include "core/ir/devices/mesh.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

class Numbering {
 public:
  Numbering(DeviceGrid grid, GroupMode ids)
      : replicas_(grid.replicas),
        partitions_(grid.partitions),
        id_count_(
            IdCount({.replica_count = grid.replicas, .num_partitions = grid.partitions}, ids)),
        ids_(ids) {}

  int64_t id_count() const { return id_count_; }

  // The groups of devices that one list of ids stands for.
  absl::StatusOr<std::vector<Dims>> Expand(DimSpan listed) const {
    std::vector<Dims> groups(ids_ == GroupMode::kReplicas     ? partitions_
                             : ids_ == GroupMode::kPartitions ? replicas_
                                                              : 1);
    for (const int64_t id : listed) {
      if (id < 0 || id >= id_count()) return NoSuch(id);
      for (int64_t other = 0; other < std::ssize(groups); ++other) {
        if (ids_ == GroupMode::kReplicas) groups[other].push_back(id * partitions_ + other);
        if (ids_ == GroupMode::kPartitions) groups[other].push_back(other * partitions_ + id);
      }
      if (ids_ == GroupMode::kDevices) groups[0].push_back(id);
      for (int64_t p = 0; ids_ == GroupMode::kReplicasWithAllPartitions && p < partitions_; ++p) {
        groups[0].push_back(id * partitions_ + p);
      }
    }
    return groups;
  }

 private:
  absl::Status NoSuch(int64_t id) const {
    const char* noun = ids_ == GroupMode::kDevices      ? "device"
                       : ids_ == GroupMode::kPartitions ? "partition"
                                                        : "replica";
    return Invalid(
        "needs other devices: it names %s %d, and the module has replica_count=%d and "
        "num_partitions=%d",
        noun, id, replicas_, partitions_);
  }

  int64_t replicas_;
  int64_t partitions_;
  int64_t id_count_;
  GroupMode ids_;
};

GroupMode IdsOfPairs(const auto& attributes) {
  return attributes.channel_id ? GroupMode::kPartitions : GroupMode::kReplicas;
}

// As the ids are written.
absl::StatusOr<DeviceGroups> ListedGroups(const ReplicaGroups& written, int64_t id_count) {
  DeviceGroups listed = {.groups = written.listed};
  if (written.iota) {
    HLOSCOPE_ASSIGN_OR_RETURN(const Dims ids, ListOf(*written.iota));
    const int64_t size = written.iota->dimensions.empty() ? 1 : written.iota->dimensions.back();
    for (auto id = ids.begin(); id != ids.end(); id += size)
      listed.groups.emplace_back(id, id + size);
  } else if (!written.mesh.empty()) {
    HLOSCOPE_ASSIGN_OR_RETURN(const Tiles tiles, ReadMeshGroups(written.mesh));
    listed.axes = tiles.axes[0];
    listed.groups.resize(tiles.copy_count());
    for (size_t i = 0; i < tiles.partitions.size(); ++i) {
      listed.groups[i % listed.groups.size()].push_back(tiles.partitions[i]);
    }
  }
  if (listed.groups.empty()) listed.groups = {IotaDims(id_count)};
  return listed;
}

absl::StatusOr<std::vector<Dims>> PairsOfTransfer(const HloInstruction& transfer) {
  const std::string* text =
      FindValue(transfer.annotations().frontend_attributes, "_xla_send_recv_source_target_pairs");
  if (text == nullptr) return Invalid("does not say which other devices it is between");
  std::vector<Dims> pairs;
  for (const absl::string_view number :
       absl::StrSplit(*text, absl::ByAnyChar("{}, "), absl::SkipEmpty())) {
    if (pairs.empty() || pairs.back().size() == 2) pairs.emplace_back();
    if (!absl::SimpleAtoi(number, &pairs.back().emplace_back()))
      return Invalid("has pairs that cannot be read");
  }
  return pairs;
}

absl::StatusOr<DeviceGroups> RingsAndChains(const std::vector<Dims>& listed,
                                            const Numbering& numbering, int64_t devices) {
  DeviceGroups result;
  Dims next(devices, -1);
  std::vector<bool> is_target(devices);
  for (const Dims& ids : listed) {
    if (ids.size() != 2) return Invalid("has a pair of %s", Count(ids.size(), "device"));
    HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<Dims> pairs, numbering.Expand(ids));
    for (const Dims& pair : pairs) {
      if (next[pair[0]] >= 0 || is_target[pair[1]])
        return Invalid("has a device in two pairs at the same end");
      next[pair[0]] = pair[1];
      is_target[pair[1]] = true;
      result.pairs.push_back({pair[0], pair[1]});
    }
  }
  for (const bool rings : {false, true}) {
    for (int64_t start = 0; start < devices; ++start) {
      if (next[start] < 0 || is_target[start] != rings) continue;
      Dims& group = result.groups.emplace_back(1, start);
      for (int64_t at = std::exchange(next[start], -1); at >= 0 && at != start;
           at = std::exchange(next[at], -1)) {
        group.push_back(at);
      }
    }
  }
  return result;
}

DeviceGrid GridOfHeader(const HloModule& module) {
  return {module.header().replica_count, module.header().num_partitions};
}

// The ids that an instruction which communicates lists, and what they stand for.
std::pair<std::vector<Dims>, GroupMode> ListedIds(const HloInstruction& instruction) {
  if (const auto* permute = instruction.attributes().get_if<CollectivePermuteAttributes>())
    return {permute->source_target_pairs, IdsOfPairs(*permute)};
  if (const auto* transfer = instruction.attributes().get_if<TransferAttributes>())
    return {PairsOfTransfer(instruction).value_or(std::vector<Dims>()), IdsOfPairs(*transfer)};
  const auto [participants, ids] = ParticipantsOf(instruction.attributes());
  return {ListedGroups(participants->replica_groups, 1).value_or(DeviceGroups()).groups, ids};
}

}  // namespace

int64_t DeviceGrid::count() const {
  return Product({std::max<int64_t>(replicas, 1), std::max<int64_t>(partitions, 1)});
}

int64_t DeviceCount(const HloModule& module) { return GridOfHeader(module).count(); }

DeviceGrid NamedDevices(const HloModule& module) {
  DeviceGrid grid = GridOfHeader(module);
  if (grid.replicas != 1 || grid.partitions != 1) return grid;
  int64_t devices = 1;
  for (const Op op : module.instructions()) {
    if (!Communicates(*op)) continue;
    const auto [lists, ids] = ListedIds(*op);
    int64_t& count = ids == GroupMode::kDevices      ? devices
                     : ids == GroupMode::kPartitions ? grid.partitions
                                                     : grid.replicas;
    for (const Dims& list : lists) {
      for (const int64_t id : list) count = std::max(count, std::min(id, kMaxDevices) + 1);
    }
  }
  grid.partitions = std::max(grid.partitions, (devices + grid.replicas - 1) / grid.replicas);
  return grid;
}

bool Communicates(const HloInstruction& instruction) {
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::kSend || opcode == Opcode::kRecv) {
    return !instruction.attributes<TransferAttributes>().is_host_transfer;
  }
  return IsCollective(opcode) && !HasTrait(opcode, OpcodeInfo::kWaits);
}

bool DependsOnDevices(const HloInstruction& instruction) {
  const ModuleHeader& header = instruction.parent()->parent()->header();
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::kReplicaId) return header.replica_count > 1;
  if (opcode == Opcode::kPartitionId) return header.num_partitions > 1;
  if (IsCustomCall(instruction, CustomCall::kToParts) ||
      IsCustomCall(instruction, CustomCall::kToWhole)) {
    return header.num_partitions > 1;
  }
  return Communicates(instruction) || opcode == Opcode::kRecvDone;
}

absl::StatusOr<DeviceGroups> GroupsOf(const HloInstruction& instruction) {
  return GroupsOf(instruction, GridOfHeader(*instruction.parent()->parent()));
}

absl::StatusOr<DeviceGroups> GroupsOf(const HloInstruction& instruction, DeviceGrid grid) {
  const int64_t devices = grid.count();
  if (devices > kMaxDevices || grid.replicas < 1 || grid.partitions < 1) {
    return Invalid("is in a module that does not have from 1 to %s", Count(kMaxDevices, "device"));
  }
  if (const auto* permute = instruction.attributes().get_if<CollectivePermuteAttributes>()) {
    return RingsAndChains(permute->source_target_pairs, {grid, IdsOfPairs(*permute)}, devices);
  }
  if (const auto* transfer = instruction.attributes().get_if<TransferAttributes>()) {
    HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<Dims> pairs, PairsOfTransfer(instruction));
    return RingsAndChains(pairs, {grid, IdsOfPairs(*transfer)}, devices);
  }
  const auto [participants, ids] = ParticipantsOf(instruction.attributes());
  const Numbering numbering(grid, ids);
  HLOSCOPE_ASSIGN_OR_RETURN(DeviceGroups result,
                            ListedGroups(participants->replica_groups, numbering.id_count()));
  std::vector<bool> is_listed(numbering.id_count());
  for (const Dims& listed : std::exchange(result.groups, {})) {
    if (listed.empty()) return Invalid("has an empty group");
    for (const int64_t id : listed) {
      if (id < 0 || id >= numbering.id_count()) break;  // Expand says so.
      if (is_listed[id]) return Invalid("has %d twice in its groups", id);
      is_listed[id] = true;
    }
    HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<Dims> groups, numbering.Expand(listed));
    result.groups.insert(result.groups.end(), groups.begin(), groups.end());
  }
  return result;
}

double BytesSent(const HloInstruction& instruction, const DeviceGroups& groups) {
  using enum Opcode;
  const Opcode opcode = instruction.opcode();
  double n = 1;
  for (const Dims& group : groups.groups) n = std::max(n, static_cast<double>(group.size()));
  if (opcode == kRecv || n == 1) return 0;
  // The rest of their operands are tokens, offsets or where the data goes.
  const auto* permute = instruction.attributes().get_if<CollectivePermuteAttributes>();
  const bool sends_first = opcode == kSend || opcode == kRaggedAllToAll ||
                           (permute != nullptr && !permute->slice_sizes.empty());
  double bytes = 0;
  for (const Op operand :
       instruction.operands().subspan(0, sends_first ? 1 : InstructionSpan::npos)) {
    bytes += static_cast<double>(operand->shape().ByteSize());
  }
  if (!groups.pairs.empty() || opcode == kCollectiveBroadcast) return bytes;
  if (opcode == kAllGather || opcode == kAllGatherStart) return bytes * (n - 1);
  return bytes * (n - 1) / n * (opcode == kAllReduce || opcode == kAllReduceStart ? 2 : 1);
}

}  // namespace hloscope
