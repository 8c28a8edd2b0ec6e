#pragma once

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/types/span.h>

#include "core/base/diagnostic.h"
#include "core/ir/module.h"
#include "core/ir/rewrite/rewrite_log.h"

namespace hloscope {

// Notices a dot or convolution that a pass left without its precision, algorithm or group counts.
// The module still verifies then, and on a CPU it may well give the same results.
class AttributeWatch {
 public:
  // Notes what the module has now.
  explicit AttributeWatch(const HloModule& module);

  // What `rewrites` have lost since, in place or by building a replacement. Each names its pass.
  std::vector<Diagnostic> Losses(absl::Span<const Rewrite> rewrites) const;

 private:
  struct Watched {
    const HloInstruction* instruction;
    Attributes attributes;
  };

  const HloModule& module_;
  absl::flat_hash_map<InstructionId, Watched> watched_;
};

}  // namespace hloscope
