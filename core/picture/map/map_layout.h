#pragma once

// Where the blocks of a map go.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <absl/container/node_hash_map.h>
#include <absl/status/statusor.h>

#include "core/analysis/map/block_facts.h"
#include "core/analysis/map/module_map.h"
#include "core/picture/layout/worker.h"
#include "core/picture/surface.h"

namespace hloscope {

// What the user has opened, and which of a block's repeats is looked into.
struct MapState {
  // Chooses and opens all that holds the instance.
  void Reveal(const ModuleMap& map, InstanceId id);
  bool operator==(const MapState&) const = default;

  std::set<BlockId> opened;
  std::map<BlockId, size_t> chosen;  // The first, if there is no entry.
};

// The instance of the block that the state shows, or would; the first if its choices lack one.
InstanceId ShownInstance(const ModuleMap& map, const MapState& state, BlockId id);

// A block, or one instruction of an open block that has no others in it.
struct MapCard {
  static constexpr double kPadding = 12;
  static constexpr double kSlimHeight = 28;
  static constexpr double kShareWidth = 38;

  // The parts that a click opens it by, and goes from repeat to repeat by.
  Rect toggle() const { return {rect.x, rect.y, 26, kSlimHeight}; }
  Rect previous() const { return {rect.x + chooser_x, rect.y, 18, kSlimHeight}; }
  Rect next() const { return previous().Moved({chooser_width - 18, 0}); }
  bool HasToggleAt(Point point) const { return can_open && toggle().Contains(point); }
  // 1 on `next`, -1 on `previous`, and else 0.
  int StepAt(Point point) const {
    return repeat.empty() ? 0 : next().Contains(point) - previous().Contains(point);
  }

  Rect rect;
  InstanceId instance{};
  Op op = nullptr;
  bool can_open = false;
  bool is_open = false;
  std::string title;
  std::string count;   // "× 26, all alike".
  std::string detail;  // Beside the title of a slim card, and under that of any other.
  double detail_x = 0;
  std::string repeat;  // The label of the chosen one, if there is a choice.
  double chooser_x = 0;
  double chooser_width = 0;
};

struct MapArrow {
  std::vector<Point> route;  // As in Arrangement; or two points, if it runs sideways.
  bool is_sideways = false;
  std::string label;
  Point label_at;
  Align align = Align::kLeft;
};

struct MapLayout {
  // The innermost one there. Null if there is none.
  const MapCard* CardAt(Point point) const;

  Size size;
  std::vector<MapCard> cards;  // A block comes before what is in it.
  std::vector<MapArrow> arrows;
};

// Graphviz lays out each open level by itself, from the inside out. An arrow that a longer way
// implies is left out.
class MapLayouter {
 public:
  MapLayouter(const ModuleMap& map, TextMeasurer measure, LayoutWorker& worker,
              Cancellation cancellation = {})
      : map_(map),
        measure_(std::move(measure)),
        worker_(worker),
        cancellation_(std::move(cancellation)) {}

  absl::StatusOr<MapLayout> LayOut(const MapState& state);
  // Opens the way to the layer that does most of the forward work, as far as `room` allows.
  absl::StatusOr<MapLayout> OpenToFit(MapState& state, Size room);

 private:
  struct Link {
    int32_t from;
    int32_t to;
    Arrays values;
  };

  absl::StatusOr<MapLayout> Inside(InstanceId id, const MapState& state);
  absl::StatusOr<MapLayout> InstructionsOf(InstanceId id);
  absl::StatusOr<MapLayout> BlockOf(InstanceId id, const MapState& state);
  const MapCard& ClosedCard(InstanceId id);
  absl::StatusOr<MapLayout> Stack(std::vector<MapLayout> parts, const std::vector<Link>& links,
                                  const std::vector<Arc>& arcs, double gap);
  absl::StatusOr<std::optional<MapLayout>> SideBySide(const std::vector<MapLayout>& parts,
                                                      const std::vector<Link>& links,
                                                      int32_t aside);

  const ModuleMap& map_;
  TextMeasurer measure_;
  LayoutWorker& worker_;
  Cancellation cancellation_;
  absl::node_hash_map<InstanceId, MapCard> closed_cards_;
  absl::node_hash_map<InstanceId, std::vector<BlockLink>> links_;
};

}  // namespace hloscope
