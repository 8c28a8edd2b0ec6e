#pragma once

#include <cstdint>
#include <utility>

#include "core/ir/module.h"

namespace hloscope {

// What the ids that a collective lists stand for.
enum class GroupMode : uint8_t { kReplicas, kPartitions, kReplicasWithAllPartitions, kDevices };

// How many such ids a module has. Saturates.
int64_t IdCount(const ModuleHeader& header, GroupMode mode);

// Null unless the attributes are those of a collective that has replica groups.
std::pair<const Participants*, GroupMode> ParticipantsOf(const Attributes& attributes);

}  // namespace hloscope
