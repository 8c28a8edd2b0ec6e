#pragma once

#include <vector>

#include "core/diff/module_diff.h"
#include "core/ir/module.h"

namespace hloscope {

// Which instructions and computations of two modules are the same one. One to one.
class Matching {
 public:
  Matching(const HloModule& before, const HloModule& after);

  const HloModule& module(Side side) const { return *modules_[ToIndex(side)]; }

  // The match of something on `side`, or null.
  const HloInstruction* Of(Side side, const HloInstruction* instruction) const {
    return instructions_[ToIndex(side)][ToIndex(instruction->id())];
  }
  const HloComputation* Of(Side side, const HloComputation* computation) const {
    return computations_[ToIndex(side)][ToIndex(computation->id())];
  }
  template <typename Node>
  bool AreFree(const Node* before, const Node* after) const {
    return Of(Side::kBefore, before) == nullptr && Of(Side::kAfter, after) == nullptr;
  }
  // Both must be free.
  void Add(const HloInstruction* before, const HloInstruction* after);
  void Add(const HloComputation* before, const HloComputation* after);
  // Frees an instruction and its match, if it has one.
  void Remove(Side side, const HloInstruction* instruction);

  // Whether an instruction's match is in a computation that is not the match of its own.
  bool IsMoved(const HloInstruction* before) const;

  // Says that `after` gives the value that `before` gave, across a call that came or went.
  void SetReplacement(const HloInstruction* before, const HloInstruction* after) {
    replacements_[ToIndex(before->id())] = after;
  }
  // Whether using `after` where `before` was used is no change.
  bool IsSameValue(const HloInstruction* before, const HloInstruction* after) const {
    return Of(Side::kBefore, before) == after || replacements_[ToIndex(before->id())] == after;
  }

 private:
  const HloModule* modules_[2];
  Instructions instructions_[2];  // All by id.
  Computations computations_[2];
  Instructions replacements_;
};

}  // namespace hloscope
