#pragma once

// Sizes cross into a loop, a call or a branch, and back, as s32[] elements at the end of a tuple:
// (s32[], f32[<=6]) travels as (s32[], f32[6], s32[]), and f32[<=6] as (f32[6], s32[]).

#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/analysis/dynamic/dynamic_dimensions.h"
#include "core/passes/dynamic_padder/frontier.h"

namespace hloscope::padder {

class CallLowering {
 public:
  CallLowering(const HloModule& module, const DynamicDimensions& dimensions);

  // Whether any size goes into it or comes out of it.
  bool CarriesSizes(Op caller) const;

  // Moves the frontier past the caller, and past the parameters of its callees. A callee that
  // others share is copied, once for all the callers that need it in this form.
  void Lower(Edit& edit, Op caller);

  // The callees, since last asked, whose bodies are yet to be lowered.
  Computations TakeOpened() { return std::exchange(opened_, {}); }

 private:
  Shape MarksOf(Op op) const;
  ProgramShape MarksOfCallee(Op caller, int64_t index) const;
  const HloComputation* Open(Edit& edit, const HloComputation* callee, const ProgramShape& marks);

  absl::flat_hash_map<Op, Shape> marks_;  // Of the dynamic callers and parameters.
  absl::flat_hash_map<std::pair<const HloComputation*, Shape>, const HloComputation*> copies_;
  Computations opened_;
};

}  // namespace hloscope::padder
