#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/ir/module.h"

namespace hloscope {

// Copies instructions into another module, and on demand the computations that they call.
class InstructionCopier {
 public:
  explicit InstructionCopier(HloModule& target) : target_(target) {}

  void Substitute(Op original, Op stand_in) { copies_[original] = stand_in; }
  Op CopyOf(Op original) const { return copies_.at(original); }

  // Its operands have been copied or substituted.
  void Copy(Op original, const HloComputation* into);
  const HloComputation* Copy(const HloComputation* original);

 private:
  HloModule& target_;
  absl::flat_hash_map<Op, Op> copies_;
  absl::flat_hash_map<const HloComputation*, const HloComputation*> computations_;
};

}  // namespace hloscope
