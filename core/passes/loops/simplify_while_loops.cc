// Removes loops that run no or one trip, and slots that are constant or that nothing needs.
// Spares a condition with a side effect, which must be run, and slots that a control edge holds.

#include <iterator>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/flow/trip_count.h"
#include "core/passes/loops/loop_state.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kNoTrips{"loop-of-no-trips"};
constexpr Rule kOneTrip{"loop-of-one-trip"};
constexpr Rule kConstantSlot{"constant-slot"};
constexpr Rule kUnchangedResult{"unchanged-result"};
constexpr Rule kDeadSlots{"dead-slots"};

absl::Status RemoveShortLoop(Rewriter& rewriter, Op loop) {
  const std::optional<int64_t> trips = DeriveTripCount(*loop);
  if (!trips || *trips > 1) return absl::OkStatus();
  const Rule& rule = *trips == 0 ? kNoTrips : kOneTrip;
  if (const Obstacle obstacle = UnloopObstacle(rewriter, loop)) {
    return Declined(rewriter, rule, loop, *obstacle);
  }
  const Op initial = loop->operand(0);
  return rewriter.Apply(
      rule, loop,
      *trips == 0 ? Sentence("The condition of $0 is false from the start, so its result is its "
                             "initial state, $1.",
                             loop, initial)
                  : Sentence("$0 runs exactly once, so its body $1 takes its place.", loop,
                             loop->while_body()),
      [&](Edit& edit) {
        ReplaceLoop(edit, loop, *trips == 0 ? initial : CopyFirstTrip(edit, loop));
      });
}

// Whether it ends each trip as it began the first.
bool KeepsFirstValue(const LoopState& state, int64_t slot) {
  if (state.IsUnchanged(slot)) return true;
  const Op first = state.FirstValue(slot);
  const Literal* next = state.NextValue(slot)->literal();
  return first != nullptr && first->literal() != nullptr && next != nullptr &&
         *first->literal() == *next;
}

absl::Status ReplaceConstantSlots(Rewriter& rewriter, LoopState& state) {
  for (int64_t slot = 0; slot < state.slot_count(); ++slot) {
    const Op first = state.FirstValue(slot);
    if (first == nullptr || first->literal() == nullptr || !first->shape().is_scalar() ||
        !rewriter.IsSound(first) || !KeepsFirstValue(state, slot) || !state.IsReadInside(slot)) {
      continue;
    }
    HLOSCOPE_RETURN_IF_ERROR(OwnComputations(rewriter, state));
    HLOSCOPE_RETURN_IF_ERROR(
        rewriter.Apply(kConstantSlot, state.loop,
                       Sentence("Slot $0 of $1 holds the constant $2 on every trip, so the loop "
                                "uses that instead of reading the slot.",
                                slot, state.loop, first),
                       [&](Edit& edit) { SinkConstant(edit, state, slot, first); }));
  }
  return absl::OkStatus();
}

absl::Status ForwardUnchangedResults(Rewriter& rewriter, LoopState& state) {
  const Op loop = state.loop;
  for (int64_t slot = 0; slot < state.slot_count(); ++slot) {
    for (const Op read : state.reads[slot].after) {
      if (loop->is_removed()) return absl::OkStatus();
      if (read->is_removed() || !KeepsFirstValue(state, slot)) continue;
      const Op first = state.FirstValue(slot);
      if (read->HasControlEdges() || (first != nullptr && !CanReplace(read, first))) {
        rewriter.Decline(kUnchangedResult, read,
                         Sentence("$0 is what went into $1, but it has a layout, sharding or "
                                  "control edge of its own.",
                                  read, loop));
        continue;
      }
      HLOSCOPE_RETURN_IF_ERROR(rewriter.Apply(
          kUnchangedResult, read,
          Sentence("$0 never changes slot $1, so the users of $2 can read what went in.", loop,
                   slot, read),
          [&](Edit& edit) {
            TakeOver(edit, read, ElementOf(edit.builder(), loop->operand(0), slot));
          }));
    }
  }
  return absl::OkStatus();
}

// A slot is live if it is read after the loop, or if the condition, a side effect, a control edge
// or the next value of a live slot depends on it.
Dims LiveSlots(Rewriter& rewriter, const LoopState& state) {
  const Op loop = state.loop;
  std::vector<bool> is_live(state.slot_count());
  Instructions pending = {loop->while_condition()->root()};
  const auto keep = [&](int64_t slot) {
    if (!is_live[slot]) pending.push_back(state.NextValue(slot));
    is_live[slot] = true;
  };
  const auto is_pinned = [&](Op op) { return op->HasControlEdges() || rewriter.HasSideEffect(op); };
  const auto is_needed = [&](Op read) {
    return !read->uses().empty() || read->is_root() || is_pinned(read);
  };
  for (int64_t slot = 0; slot < state.slot_count(); ++slot) {
    if ((state.escapes && !KeepsFirstValue(state, slot)) ||
        absl::c_any_of(state.reads[slot].after, is_needed)) {
      keep(slot);
    }
  }
  for (const HloComputation* callee : loop->callees()) {
    absl::c_copy_if(callee->instructions(), std::back_inserter(pending), is_pinned);
  }
  absl::flat_hash_set<Op> seen = {loop->while_body()->root()};
  while (!pending.empty()) {
    const Op op = pending.back();
    pending.pop_back();
    if (!seen.insert(op).second) continue;
    if (op->opcode() == Opcode::kGetTupleElement &&
        op->operand(0)->opcode() == Opcode::kParameter) {
      keep(op->tuple_index());
    }
    absl::c_copy(op->operands(), std::back_inserter(pending));
  }
  Dims live;
  for (int64_t slot = 0; slot < state.slot_count(); ++slot) {
    if (is_live[slot]) live.push_back(slot);
  }
  return live;
}

// All at once: each change of the state takes time in step with its width.
absl::Status RemoveDeadSlots(Rewriter& rewriter, LoopState& state) {
  const Op loop = state.loop;
  const Dims live = LiveSlots(rewriter, state);
  if (live.size() == state.slot_count()) return absl::OkStatus();
  std::vector<int64_t> dead;
  absl::c_set_difference(IotaDims(state.slot_count()), live, std::back_inserter(dead));
  constexpr size_t kMostListed = 8;
  const std::string which = dead.size() > kMostListed
                                ? Count(dead.size(), "slot")
                                : absl::StrFormat("%s %s", dead.size() == 1 ? "slot" : "slots",
                                                  absl::StrJoin(dead, ", "));
  HLOSCOPE_RETURN_IF_ERROR(OwnComputations(rewriter, state));
  return rewriter.Apply(kDeadSlots, loop,
                        Sentence("Nothing after $0, in its condition or in its other slots depends "
                                 "on $1, so the loop no longer carries or computes $2.",
                                 loop, which, dead.size() == 1 ? "it" : "them"),
                        [&](Edit& edit) {
                          ChangeSlots(edit, state, live, {});
                          for (const HloComputation* callee : loop->callees()) {
                            for (const Op each : std::views::reverse(callee->PostOrder()))
                              edit.RemoveIfDead(each);
                          }
                          for (const int64_t slot : dead) {
                            for (const Op read : state.reads[slot].after) {
                              if (!read->is_removed()) edit.Remove(read);
                            }
                          }
                        });
}

absl::Status SimplifySlots(Rewriter& rewriter, Op loop) {
  absl::StatusOr<LoopState> state = LoopState::Of(rewriter, loop);
  if (!state.ok()) return Declined(rewriter, kDeadSlots, loop, state.status().message());
  HLOSCOPE_RETURN_IF_ERROR(ReplaceConstantSlots(rewriter, *state));
  HLOSCOPE_RETURN_IF_ERROR(ForwardUnchangedResults(rewriter, *state));
  if (loop->is_removed()) return absl::OkStatus();
  state = LoopState::Of(rewriter, loop);
  return state.ok() ? RemoveDeadSlots(rewriter, *state) : absl::OkStatus();
}

}  // namespace

absl::Status SimplifyWhileLoops(Rewriter& rewriter) {
  for (const Op loop : OpenLoops(rewriter)) {
    if (!loop->is_removed()) HLOSCOPE_RETURN_IF_ERROR(RemoveShortLoop(rewriter, loop));
    if (!loop->is_removed()) HLOSCOPE_RETURN_IF_ERROR(SimplifySlots(rewriter, loop));
  }
  return absl::OkStatus();
}

}  // namespace hloscope
