#pragma once

// Who takes part in a collective, whatever the spelling of its groups and whatever its ids count.
// A device is numbered replica * num_partitions + partition.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/ir/module.h"

namespace hloscope {

// Saturates.
int64_t DeviceCount(const HloModule& module);

struct DeviceGrid {
  int64_t count() const;  // Saturates.

  int64_t replicas = 1;
  int64_t partitions = 1;
};

// Those of the header. Older dumps do not say, so if it has one device: the fewest that the
// module's collectives need. That is for describing and comparing; a run goes by the header.
DeviceGrid NamedDevices(const HloModule& module);

// Whether it sends or receives between devices itself: a collective, its start, a send or a recv.
bool Communicates(const HloInstruction& instruction);

// Whether its own result depends on other devices, or on which device runs it.
bool DependsOnDevices(const HloInstruction& instruction);

struct DevicePair {
  int64_t source;
  int64_t target;
  bool operator==(const DevicePair&) const = default;
};

struct DeviceGroups {
  // For a permute, a send or a recv: its rings and chains, each from its start.
  std::vector<Dims> groups;
  std::vector<DevicePair> pairs;  // Only of those three.
  std::string axes;               // Of the mesh, if the groups are written by one: "data, model".
};

// For an instruction that communicates. It need not verify. An error continues "%name ".
absl::StatusOr<DeviceGroups> GroupsOf(const HloInstruction& instruction);
absl::StatusOr<DeviceGroups> GroupsOf(const HloInstruction& instruction, DeviceGrid grid);

// What the busiest device sends in one run of it, by the textbook's ring algorithms.
double BytesSent(const HloInstruction& instruction, const DeviceGroups& groups);

}  // namespace hloscope
