#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/ir/module.h"

namespace hloscope {

// The computations that run as one kernel or as one asynchronous op, and so can take no new
// control flow.
class Enclosures {
 public:
  explicit Enclosures(const HloModule& module);

  // The fusion or async-start that it is in, however deeply. Null if there is none.
  const HloInstruction* Of(const HloComputation* computation) const;

 private:
  absl::flat_hash_map<const HloComputation*, const HloInstruction*> enclosures_;
};

}  // namespace hloscope
