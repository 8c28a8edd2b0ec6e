#pragma once

#include <cstdint>

#include "proto/module.pb.h"

namespace hloscope {

// XLA refuses a whole proto if one of its strings is not UTF-8. Puts U+FFFD for the bad bytes of
// metadata, stack frames and frontend attributes, and gives the number of strings that had any.
int64_t MendStrings(wire::HloModuleProto& module);

}  // namespace hloscope
