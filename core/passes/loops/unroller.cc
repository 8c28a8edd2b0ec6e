// Replaces a loop with a small known trip count by that many copies of its body, one trip per
// rewrite. Spares a loop with side effects: only the loop keeps those of its trips in order.

#include <optional>

#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/flow/trip_count.h"
#include "core/passes/loops/loop_config.h"
#include "core/passes/loops/loop_state.h"
#include "core/passes/lowering/editing.h"

namespace hloscope {
namespace {

constexpr Rule kPeelTrip{"peel-trip"};
constexpr Rule kLastTrip{"last-trip"};

constexpr int64_t kMaxTrips = 16;
constexpr int64_t kMaxUnrolledInstructions = 4000;

Obstacle UnrollObstacle(Rewriter& rewriter, Op loop, std::optional<int64_t> trips) {
  if (!trips) return absl::StrFormat("The trip count of %s is not known.", loop->Ref());
  if (*trips == 0)
    return absl::StrFormat("%s makes no trip. simplify-while-loops removes it.", loop->Ref());
  if (*trips > kMaxTrips) {
    return absl::StrFormat("%s makes %s, and the limit is %d.", loop->Ref(), Count(*trips, "trip"),
                           kMaxTrips);
  }
  const int64_t size = *trips * loop->while_body()->instruction_count();
  if (size > kMaxUnrolledInstructions) {
    return absl::StrFormat("%s would unroll to %s, and the limit is %s.", loop->Ref(),
                           Count(size, "instruction"), GroupDigits(kMaxUnrolledInstructions));
  }
  if (Obstacle obstacle = UnloopObstacle(rewriter, loop)) return obstacle;
  if (rewriter.HasSideEffect(loop)) {
    return absl::StrFormat(
        "%s has a side effect, and only the loop keeps those of its trips in order.", loop->Ref());
  }
  return GrowthObstacle(rewriter.module(), size);
}

absl::Status Unroll(Rewriter& rewriter, Op loop, int64_t trips) {
  for (int64_t trip = 1; trip < trips; ++trip) {
    HLOSCOPE_RETURN_IF_ERROR(rewriter.Apply(
        kPeelTrip, loop,
        absl::StrFormat(
            "%s is known to make %s, so trip %d becomes a copy of %%%s before it, and the "
            "loop starts from what that gives.",
            loop->Ref(), Count(trips, "trip"), trip, loop->while_body()->name()),
        [&](Edit& edit) {
          const Op initial = loop->operand(0);
          edit.SetOperand(loop, 0,
                          InLayoutOf(edit.builder(), CopyFirstTrip(edit, loop), loop->shape()));
          edit.RemoveIfDead(initial);
          CountOneTripLessInConfig(edit, loop, trips - trip);
        }));
  }
  return rewriter.Apply(
      kLastTrip, loop,
      absl::StrFormat("%s has one trip left, so a last copy of %%%s takes its place.", loop->Ref(),
                      loop->while_body()->name()),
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
