// Replaces a loop with a small known trip count by that many copies of its body, one trip per
// rewrite. Spares a loop with side effects: only the loop keeps those of its trips in order.

#include <optional>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/flow/trip_count.h"
#include "core/passes/loops/loop_config.h"
#include "core/passes/loops/loop_state.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kPeelTrip{"peel-trip"};
constexpr Rule kLastTrip{"last-trip"};

constexpr int64_t kMaxTrips = 16;
constexpr int64_t kMaxUnrolledInstructions = 4000;

Obstacle UnrollObstacle(Rewriter& rewriter, Op loop, std::optional<int64_t> trips) {
  if (!trips) return Sentence("The trip count of $0 is not known.", loop);
  if (*trips == 0) return Sentence("$0 makes no trip. simplify-while-loops removes it.", loop);
  if (*trips > kMaxTrips) {
    return Sentence("$0 makes $1, and the limit is $2.", loop, Count(*trips, "trip"), kMaxTrips);
  }
  const int64_t size = *trips * loop->while_body()->instruction_count();
  if (size > kMaxUnrolledInstructions) {
    return Sentence("$0 would unroll to $1, and the limit is $2.", loop, Count(size, "instruction"),
                    GroupDigits(kMaxUnrolledInstructions));
  }
  if (Obstacle obstacle = UnloopObstacle(rewriter, loop)) return obstacle;
  if (rewriter.HasSideEffect(loop)) {
    return Sentence("$0 has a side effect, and only the loop keeps those of its trips in order.",
                    loop);
  }
  return GrowthObstacle(rewriter.module(), size);
}

absl::Status Unroll(Rewriter& rewriter, Op loop, int64_t trips) {
  for (int64_t trip = 1; trip < trips; ++trip) {
    HLOSCOPE_RETURN_IF_ERROR(rewriter.Apply(
        kPeelTrip, loop,
        Sentence("$0 is known to make $1, so trip $2 becomes a copy of $3 before it, and the loop "
                 "starts from what that gives.",
                 loop, Count(trips, "trip"), trip, loop->while_body()),
        [&](Edit& edit) {
          const Op initial = loop->operand(0);
          edit.SetOperand(loop, 0,
                          InLayoutOf(edit.builder(), CopyFirstTrip(edit, loop), loop->shape()));
          edit.RemoveIfDead(initial);
          CountOneTripLessInConfig(edit, loop, trips - trip);
        }));
  }
  return rewriter.Apply(kLastTrip, loop,
                        Sentence("$0 has one trip left, so a last copy of $1 takes its place.",
                                 loop, loop->while_body()),
                        [&](Edit& edit) { ReplaceLoop(edit, loop, CopyFirstTrip(edit, loop)); });
}

}  // namespace

absl::Status UnrollLoops(Rewriter& rewriter) {
  for (const Op loop : OpenLoops(rewriter)) {
    if (loop->is_removed()) continue;
    const std::optional<int64_t> trips = DeriveTripCount(*loop);
    if (Obstacle obstacle = UnrollObstacle(rewriter, loop, trips)) {
      rewriter.Decline(kPeelTrip, loop, *std::move(obstacle));
    } else {
      HLOSCOPE_RETURN_IF_ERROR(Unroll(rewriter, loop, *trips));
    }
  }
  return absl::OkStatus();
}

}  // namespace hloscope
