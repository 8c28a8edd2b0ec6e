// Copies a constant that a loop carries unchanged to where the loop reads it, so that other passes
// can see its value there. Broadcasts, reshapes and converts of a constant count as one. The slot
// stays, for simplify-while-loops to remove. Spares an elided constant, whose value is unknown.

#include <string>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/passes/loops/loop_state.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kSinkConstant{"sink-constant"};

// The constant that `value` is, or dresses up in a few steps. Null if there is none.
Op ConstantBehind(const Rewriter& rewriter, Op value) {
  constexpr int kMostSteps = 8;
  const auto dresses_up = [&](Op op) {
    return rewriter.Is(op, Opcode::kBroadcast) || rewriter.Is(op, Opcode::kReshape) ||
           rewriter.Is(op, Opcode::kConvert);
  };
  for (int steps = 0; steps < kMostSteps && value != nullptr && dresses_up(value); ++steps) {
    value = value->operand(0);
  }
  return value != nullptr && rewriter.Is(value, Opcode::kConstant) ? value : nullptr;
}

absl::Status SinkSlot(Rewriter& rewriter, LoopState& state, int64_t slot) {
  const Op loop = state.loop;
  const Op first = state.FirstValue(slot);
  const Op constant = ConstantBehind(rewriter, first);
  if (constant == nullptr || !state.IsReadInside(slot)) return absl::OkStatus();
  if (!state.IsUnchanged(slot)) {
    return Declined(
        rewriter, kSinkConstant, first,
        Sentence("Slot $0 of $1 starts as the constant $2, but the body writes $3 to it.", slot,
                 loop, first, state.NextValue(slot)));
  }
  if (constant->IsElidedConstant()) {
    return Declined(
        rewriter, kSinkConstant, first,
        Sentence("The value of $0 is left out of the text, so it is not copied.", constant));
  }
  HLOSCOPE_RETURN_IF_ERROR(OwnComputations(rewriter, state));
  return rewriter.Apply(kSinkConstant, loop,
                        Sentence("$0 carries the constant $1 unchanged in slot $2, so what reads "
                                 "the slot inside the loop gets a copy of the constant instead.",
                                 loop, first, slot),
                        [&](Edit& edit) { SinkConstant(edit, state, slot, first); });
}

}  // namespace

absl::Status SinkLoopConstants(Rewriter& rewriter) {
  Instructions loops = OpenLoops(rewriter);
  absl::c_reverse(loops);  // Outer ones first, so that a constant can sink further.
  for (const Op loop : loops) {
    absl::StatusOr<LoopState> state = LoopState::Of(rewriter, loop);
    if (!state.ok()) {
      rewriter.Decline(kSinkConstant, loop, std::string(state.status().message()));
      continue;
    }
    for (int64_t slot = 0; slot < state->slot_count(); ++slot) {
      HLOSCOPE_RETURN_IF_ERROR(SinkSlot(rewriter, *state, slot));
    }
  }
  return absl::OkStatus();
}

}  // namespace hloscope
