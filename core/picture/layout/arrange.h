#pragma once

// Lays out plain boxes and arcs; nothing here knows of HLO. Every arc must lead to a higher number,
// and no two may have the same ends.

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/base/cancellation.h"
#include "core/picture/geometry.h"
#include "core/picture/layout/worker.h"

namespace hloscope {

// dot's time goes on the points at which arcs pass through ranks, so a call gets only this many.
inline constexpr int kMaxWaypoints = 600;

// Tells which arcs to keep: all but the longest, and only as few of those as the budget requires.
absl::StatusOr<std::vector<bool>> ArcsWithinBudget(int32_t box_count, absl::Span<const Arc> arcs,
                                                   LayoutWorker& worker,
                                                   const Cancellation& cancellation);

inline constexpr double kMinRankGap = 34;

struct Arrangement {
  Size size;
  std::vector<Point> corners;  // Of each box.
  // For each arc, points from the foot of its tail's rank to the top of its head. Between two of
  // them it runs straight down, or swings across in a gap between ranks, where there are no boxes.
  std::vector<std::vector<Point>> routes;
};

// Graphviz ranks, orders and places each connected piece; the pieces are then wrapped into rows.
absl::StatusOr<Arrangement> Arrange(absl::Span<const Size> boxes, absl::Span<const Arc> arcs,
                                    LayoutWorker& worker, const Cancellation& cancellation,
                                    double min_rank_gap = kMinRankGap);

}  // namespace hloscope
