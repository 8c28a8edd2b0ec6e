#pragma once

#include <cstdint>
#include <vector>

#include "core/base/ids.h"

namespace hloscope {

struct CallSite {
  bool operator==(const CallSite&) const = default;

  InstructionId caller;   // A call, fusion, conditional, async-start, while or scan.
  int64_t iteration = 0;  // From 0, if the caller is a while or a scan; otherwise 0.
};

// One run of a computation: the callers that led to it, from the entry down.
using CallPath = std::vector<CallSite>;

}  // namespace hloscope
