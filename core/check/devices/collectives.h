#pragma once

// Collectives by their meaning, however they are written.

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/ir/devices/groups.h"
#include "core/ir/module.h"

namespace hloscope {

// What a collective does to each of its arrays. Channels and the spelling of groups leave no trace.
struct CollectiveMeaning {
  bool reduces() const { return opcode == Opcode::kAllReduce || opcode == Opcode::kReduceScatter; }
  // The tuple form of all-to-all: its result k is from member k, who chooses among its operands.
  bool exchanges_operands() const { return opcode == Opcode::kAllToAll && !dimension; }

  bool operator==(const CollectiveMeaning&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const CollectiveMeaning& each) {
    return H::combine(std::move(state), each.opcode, each.groups, each.source_of, each.dimension);
  }

  // A synchronous one. A broadcast, and a send with its recv, are permutes.
  Opcode opcode = Opcode::kCollectivePermute;
  std::vector<Dims> groups;  // Of one size or several, with every device. None for a permute.
  Dims source_of;            // Of a permute, by device. One that has -1 gets zeros.
  std::optional<int64_t> dimension;
};

// The collectives of a module that verifies. Left out are those that change in place, have dynamic
// sizes or roots, or end in another computation than they start in.
struct ModuleCollectives {
  struct Site {
    CollectiveMeaning meaning;
    Op start = nullptr;  // It has the reducer.
    Instructions arrays;
  };

  ModuleCollectives(const HloModule& module, DeviceGrid devices);

  DeviceGrid grid;
  // By the instruction that gives the results, which comes after the arrays.
  absl::flat_hash_map<Op, Site> ending_at;
  // The starts, sends and recvs of those, and each async-start of a collective. Only their own done
  // reads them.
  absl::flat_hash_set<Op> starts;
};

// For two ops with equal attributes. A send, a recv and the boundary of a manual region say
// elsewhere which devices they involve.
bool InvolveSameDevices(const HloInstruction& a, const HloInstruction& b, DeviceGrid grid);

}  // namespace hloscope
