#include "core/diff/matching.h"

#include <cassert>
#include <utility>

namespace hloscope {

Matching::Matching(const HloModule& before, const HloModule& after)
    : modules_{&before, &after},
      instructions_{Instructions(before.instruction_id_limit()),
                    Instructions(after.instruction_id_limit())},
      computations_{Computations(before.computation_id_limit()),
                    Computations(after.computation_id_limit())},
      replacements_(before.instruction_id_limit()) {}

void Matching::Add(const HloInstruction* before, const HloInstruction* after) {
  assert(AreFree(before, after));
  instructions_[ToIndex(Side::kBefore)][ToIndex(before->id())] = after;
  instructions_[ToIndex(Side::kAfter)][ToIndex(after->id())] = before;
}

void Matching::Add(const HloComputation* before, const HloComputation* after) {
  assert(AreFree(before, after));
  computations_[ToIndex(Side::kBefore)][ToIndex(before->id())] = after;
  computations_[ToIndex(Side::kAfter)][ToIndex(after->id())] = before;
}

void Matching::Remove(Side side, const HloInstruction* instruction) {
  const HloInstruction* match =
      std::exchange(instructions_[ToIndex(side)][ToIndex(instruction->id())], nullptr);
  if (match != nullptr) instructions_[ToIndex(Other(side))][ToIndex(match->id())] = nullptr;
}

bool Matching::IsMoved(const HloInstruction* before) const {
  const HloInstruction* after = Of(Side::kBefore, before);
  return after != nullptr && after->parent() != Of(Side::kBefore, before->parent());
}

}  // namespace hloscope
