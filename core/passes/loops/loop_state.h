#pragma once

// What the passes on loops have in common: a view of the state slot by slot, and the edits that
// keep its five shapes (initial value, loop, both parameters, body root) equal.

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>

#include "core/ir/rewrite/rewriter.h"
#include "core/passes/guards.h"

namespace hloscope {

// The sound loops that are in no fusion or async op, inner ones first.
Instructions OpenLoops(const Rewriter& rewriter);

// Why copies of the body may not stand for the loop.
Obstacle UnloopObstacle(Rewriter& rewriter, const HloInstruction* loop);

// A loop whose state is a tuple that its computations only take apart, and its body rebuilds.
struct LoopState {
  // The get-tuple-elements of one slot.
  struct Reads {
    Instructions in_body;
    Instructions in_condition;
    Instructions after;
  };

  // The error is a sentence for a decline.
  static absl::StatusOr<LoopState> Of(const Rewriter& rewriter, Op loop);

  int64_t slot_count() const { return std::ssize(reads); }
  // Null unless the initial state is a `tuple`.
  Op FirstValue(int64_t slot) const;
  Op NextValue(int64_t slot) const { return loop->while_body()->root()->operand(slot); }
  // Whether the body passes the slot on as it got it.
  bool IsUnchanged(int64_t slot) const;
  // Whether anything but the body's passing it on reads it inside the loop.
  bool IsReadInside(int64_t slot) const;

  Op loop;
  std::vector<Reads> reads;
  bool escapes = false;  // Whether the loop's result is also used whole.
};

// Unless the loop has them to itself already, a rewrite that gives it its own copies of its body
// and condition. `state` follows.
absl::Status OwnComputations(Rewriter& rewriter, LoopState& state);

// Keeps the slots `kept`, in that order, and adds unchanging ones that start as `added`. Returns a
// read in the body of each of those. The caller removes what still reads the other slots; where the
// result escapes, they are taken to end as they began. `state` is stale afterwards.
Instructions ChangeSlots(Edit& edit, const LoopState& state, DimSpan kept, InstructionSpan added);

// Makes what reads a slot inside the loop use a copy of `constant`, which may be a short chain of
// ops that begins at one.
void SinkConstant(Edit& edit, const LoopState& state, int64_t slot, const HloInstruction* constant);

// Copies the body to just before the loop, on the initial state. Returns the state after that trip.
const HloInstruction* CopyFirstTrip(Edit& edit, const HloInstruction* loop);
// Replaces the loop by `state`, and lets those who took its result apart read the parts.
void ReplaceLoop(Edit& edit, const HloInstruction* loop, const HloInstruction* state);

}  // namespace hloscope
