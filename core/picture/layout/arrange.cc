#include "core/picture/layout/arrange.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/disjoint_sets.h"
#include "core/base/status_macros.h"

namespace hloscope {
namespace {

constexpr int32_t kLaneGap = 14;     // Between two arcs that run side by side.
constexpr int32_t kBoxPadding = 16;  // Keeps boxes further apart than arcs.
constexpr double kMaxRankGap = 110;
constexpr double kPortSpacing = 40;
constexpr double kPieceGap = 36;
constexpr double kMinRowWidth = 760;

// A connected part of the graph, with numbers of its own.
struct Piece {
  std::vector<int32_t> boxes;        // Their numbers in the whole,
  std::vector<int32_t> arc_numbers;  // and likewise.
  std::vector<Arc> arcs;
};

// In the order of their first boxes.
std::vector<Piece> SplitIntoPieces(int32_t box_count, absl::Span<const Arc> arcs) {
  DisjointSets sets(box_count);
  for (const Arc& arc : arcs) sets.Join(arc.tail, arc.head);
  std::vector<Piece> pieces;
  std::vector<int32_t> piece_of(box_count, -1);  // By set.
  std::vector<int32_t> number(box_count);
  for (int32_t box = 0; box < box_count; ++box) {
    int32_t& piece = piece_of[sets.Find(box)];
    if (piece < 0) {
      piece = static_cast<int32_t>(pieces.size());
      pieces.emplace_back();
    }
    number[box] = static_cast<int32_t>(pieces[piece].boxes.size());
    pieces[piece].boxes.push_back(box);
  }
  for (int32_t i = 0; i < arcs.size(); ++i) {
    Piece& piece = pieces[piece_of[sets.Find(arcs[i].tail)]];
    piece.arc_numbers.push_back(i);
    piece.arcs.push_back({number[arcs[i].tail], number[arcs[i].head]});
  }
  return pieces;
}

absl::StatusOr<std::vector<int32_t>> RanksOf(const Piece& piece, LayoutWorker& worker,
                                             const Cancellation& cancellation) {
  if (piece.arcs.empty()) return std::vector<int32_t>{0};
  return worker.Rank(static_cast<int32_t>(piece.boxes.size()), piece.arcs, cancellation);
}

// A piece whose arcs each reach only the next rank: after its boxes come the waypoints of the long
// ones. dot would add these itself, but it does not tell where it put them.
struct Layers {
  std::vector<int32_t> ranks;
  std::vector<int32_t> widths;
  std::vector<Arc> steps;
  std::vector<std::vector<int32_t>> paths;  // For each arc, its nodes from tail to head.
};

Layers AddWaypoints(const Piece& piece, absl::Span<const Size> boxes, std::vector<int32_t> ranks) {
  Layers layers = {.ranks = std::move(ranks)};
  for (const int32_t box : piece.boxes) {
    layers.widths.push_back(static_cast<int32_t>(std::ceil(boxes[box].width)) + kBoxPadding);
  }
  for (const Arc& arc : piece.arcs) {
    std::vector<int32_t>& path = layers.paths.emplace_back(1, arc.tail);
    for (int32_t rank = layers.ranks[arc.tail] + 1; rank < layers.ranks[arc.head]; ++rank) {
      path.push_back(static_cast<int32_t>(layers.ranks.size()));
      layers.ranks.push_back(rank);
      layers.widths.push_back(2);
    }
    path.push_back(arc.head);
    for (size_t i = 1; i < path.size(); ++i) {
      // A long arc should run straight, and bend at its ends rather than drag boxes aside.
      const bool between_waypoints = i > 1 && i + 1 < path.size();
      const int32_t weight = between_waypoints ? 8 : path.size() == 2 ? 2 : 1;
      layers.steps.push_back({path[i - 1], path[i], weight});
    }
  }
  return layers;
}

// dot does not know left from right. Of a layout and its mirror image, this keeps the one in which
// more arcs arrive in the order in which they are listed.
void MirrorIntoOrder(const Piece& piece, const Layers& layers, std::vector<int32_t>& xs) {
  int in_order = 0;
  for (size_t i = 1; i < piece.arcs.size(); ++i) {
    if (piece.arcs[i - 1].head != piece.arcs[i].head) continue;
    in_order += xs[layers.paths[i - 1].end()[-2]] < xs[layers.paths[i].end()[-2]] ? 1 : -1;
  }
  if (in_order >= 0) return;
  for (int32_t& x : xs) x = -x;
}

// The stretch of y that a rank's boxes take up.
struct Band {
  double top = 0;
  double height = 0;
};

std::vector<Band> StackBands(const Piece& piece, absl::Span<const Size> boxes, const Layers& layers,
                             absl::Span<const int32_t> xs, double min_gap) {
  std::vector<Band> bands(*absl::c_max_element(layers.ranks) + 1);
  for (size_t i = 0; i < piece.boxes.size(); ++i) {
    Band& band = bands[layers.ranks[i]];
    band.height = std::max(band.height, boxes[piece.boxes[i]].height);
  }
  // The further an arc swings across a gap, the more room it needs to stay apart from the others.
  std::vector<int32_t> swing(bands.size());
  for (const Arc& step : layers.steps) {
    int32_t& widest = swing[layers.ranks[step.tail]];
    widest = std::max(widest, std::abs(xs[step.head] - xs[step.tail]));
  }
  for (size_t rank = 1; rank < bands.size(); ++rank) {
    const double gap =
        std::min(kMaxRankGap, min_gap + std::round(std::sqrt(swing[rank - 1]) * 1.5));
    bands[rank].top = bands[rank - 1].top + bands[rank - 1].height + gap;
  }
  return bands;
}

// Where each arc meets its head, from the head's middle. Ports are in the order in which the arcs
// arrive, so that they do not cross at the last moment.
std::vector<double> PortOffsets(const Piece& piece, absl::Span<const Size> boxes,
                                const Layers& layers, absl::Span<const int32_t> xs) {
  std::vector<std::vector<std::pair<int32_t, int32_t>>> arrivals(piece.boxes.size());
  for (int32_t i = 0; i < piece.arcs.size(); ++i) {
    arrivals[piece.arcs[i].head].emplace_back(xs[layers.paths[i].end()[-2]], i);
  }
  std::vector<double> offsets(piece.arcs.size());
  for (size_t box = 0; box < arrivals.size(); ++box) {
    absl::c_sort(arrivals[box]);
    const double count = static_cast<double>(arrivals[box].size());
    const double spacing = std::min(kPortSpacing, boxes[piece.boxes[box]].width / (count + 1));
    for (size_t i = 0; i < arrivals[box].size(); ++i) {
      offsets[arrivals[box][i].second] = (static_cast<double>(i) - (count - 1) / 2) * spacing;
    }
  }
  return offsets;
}

// Fills in the piece's part of `whole` as if it stood alone at the origin, and gives its size.
absl::StatusOr<Size> ArrangePiece(const Piece& piece, absl::Span<const Size> boxes,
                                  LayoutWorker& worker, const Cancellation& cancellation,
                                  double min_gap, Arrangement& whole) {
  if (piece.arcs.empty()) return boxes[piece.boxes.front()];
  HLOSCOPE_ASSIGN_OR_RETURN(std::vector<int32_t> ranks, RanksOf(piece, worker, cancellation));
  const Layers layers = AddWaypoints(piece, boxes, std::move(ranks));
  HLOSCOPE_ASSIGN_OR_RETURN(std::vector<int32_t> xs,
                            worker.Place(layers.widths, kLaneGap, layers.steps, cancellation));
  MirrorIntoOrder(piece, layers, xs);
  const std::vector<Band> bands = StackBands(piece, boxes, layers, xs, min_gap);

  double left = std::numeric_limits<double>::max();
  double right = std::numeric_limits<double>::lowest();
  for (size_t node = 0; node < xs.size(); ++node) {
    const double half = node < piece.boxes.size() ? boxes[piece.boxes[node]].width / 2 : 1;
    left = std::min(left, xs[node] - half);
    right = std::max(right, xs[node] + half);
  }
  for (size_t i = 0; i < piece.boxes.size(); ++i) {
    const int32_t box = piece.boxes[i];
    whole.corners[box] = {xs[i] - left - boxes[box].width / 2, bands[layers.ranks[i]].top};
  }
  const std::vector<double> ports = PortOffsets(piece, boxes, layers, xs);
  for (size_t i = 0; i < piece.arcs.size(); ++i) {
    std::vector<Point>& route = whole.routes[piece.arc_numbers[i]];
    const auto extend = [&](Point to) {
      const size_t n = route.size();
      if (n >= 2 && route[n - 2].x == to.x && route[n - 1].x == to.x) route.pop_back();
      route.push_back(to);
    };
    for (const int32_t node : layers.paths[i]) {
      const Band& band = bands[layers.ranks[node]];
      const double x = xs[node] - left;
      const bool is_head = node == piece.arcs[i].head;
      if (node != piece.arcs[i].tail) extend({is_head ? x + ports[i] : x, band.top});
      if (!is_head) extend({x, band.top + band.height});
    }
  }
  return Size{right - left, bands.back().top + bands.back().height};
}

// Gives each piece's corner, in rows that are centred on one another. Low pieces stack up beside a
// tall one.
std::vector<Point> WrapIntoRows(absl::Span<const Size> pieces, Size& whole) {
  double area = 0;
  double widest = 0;
  for (const Size& piece : pieces) {
    area += (piece.width + kPieceGap) * (piece.height + kPieceGap);
    widest = std::max(widest, piece.width);
  }
  const double limit =
      std::max({kMinRowWidth, widest, std::min(std::sqrt(area), 2 * kMinRowWidth)});

  std::vector<Point> corners(pieces.size());
  double top = 0;
  for (size_t first = 0, end = 0; first < pieces.size(); first = end) {
    Rect column = {.x = -kPieceGap};
    double height = 0;
    for (; end < pieces.size(); ++end) {
      const Size& piece = pieces[end];
      const double below = column.bottom() + kPieceGap;
      if (below + piece.height <= height && column.x + piece.width <= limit) {
        corners[end] = {column.x, below};
        column = column.United(Rect::At(corners[end], piece));
      } else if (end == first || column.right() + kPieceGap + piece.width <= limit) {
        corners[end] = {column.right() + kPieceGap, 0};
        column = Rect::At(corners[end], piece);
      } else {
        break;
      }
      height = std::max(height, column.bottom());
    }
    const Point shift = {std::round(-column.right() / 2), top};
    for (size_t i = first; i < end; ++i) corners[i] = corners[i] + shift;
    whole = {std::max(whole.width, column.right() + 2), top + height};
    top += height + kPieceGap;
  }
  for (Point& corner : corners) corner.x += std::round(whole.width / 2);
  return corners;
}

}  // namespace

absl::StatusOr<std::vector<bool>> ArcsWithinBudget(int32_t box_count, absl::Span<const Arc> arcs,
                                                   LayoutWorker& worker,
                                                   const Cancellation& cancellation) {
  std::vector<bool> kept(arcs.size(), true);
  for (const Piece& piece : SplitIntoPieces(box_count, arcs)) {
    HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<int32_t> ranks,
                              RanksOf(piece, worker, cancellation));
    std::vector<std::pair<int32_t, int32_t>> by_length;
    for (size_t i = 0; i < piece.arcs.size(); ++i) {
      const Arc& arc = piece.arcs[i];
      by_length.emplace_back(ranks[arc.head] - ranks[arc.tail] - 1, piece.arc_numbers[i]);
    }
    absl::c_sort(by_length);
    // Ranking again without some arcs can only shorten the rest.
    int32_t waypoints = 0;
    for (const auto& [length, arc] : by_length) {
      waypoints += length;
      kept[arc] = waypoints <= kMaxWaypoints;
    }
  }
  return kept;
}

absl::StatusOr<Arrangement> Arrange(absl::Span<const Size> boxes, absl::Span<const Arc> arcs,
                                    LayoutWorker& worker, const Cancellation& cancellation,
                                    double min_rank_gap) {
  Arrangement whole;
  whole.corners.resize(boxes.size());
  whole.routes.resize(arcs.size());
  const std::vector<Piece> pieces = SplitIntoPieces(static_cast<int32_t>(boxes.size()), arcs);
  std::vector<Size> sizes;
  for (const Piece& piece : pieces) {
    HLOSCOPE_ASSIGN_OR_RETURN(sizes.emplace_back(), ArrangePiece(piece, boxes, worker, cancellation,
                                                                 min_rank_gap, whole));
  }
  const std::vector<Point> shifts = WrapIntoRows(sizes, whole.size);
  for (size_t i = 0; i < pieces.size(); ++i) {
    for (const int32_t box : pieces[i].boxes) whole.corners[box] = whole.corners[box] + shifts[i];
    for (const int32_t arc : pieces[i].arc_numbers) {
      for (Point& point : whole.routes[arc]) point = point + shifts[i];
    }
  }
  return whole;
}

}  // namespace hloscope
