#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "core/base/cancellation.h"
#include "core/picture/geometry.h"
#include "core/picture/label.h"
#include "core/picture/layout/worker.h"
#include "core/picture/picture.h"
#include "core/picture/style.h"

namespace hloscope {

// The measures of a box.
namespace card {
inline constexpr double kTextInset = 15;
inline constexpr double kRightInset = 10;
inline constexpr double kWordGap = 6;
inline constexpr double kIconWidth = 17;
inline constexpr double kHeadHeight = 46;  // The opcode's line and the shape's.
inline constexpr double kTitleBaseline = 19.5;
inline constexpr double kChipBaseline = 11.5;
inline constexpr double kLineHeight = 16;  // An old shape, or a value.
inline constexpr double kChipHeight = 16;
inline constexpr double kChipPitch = 19;
inline constexpr double kChipPadding = 5;
}  // namespace card

// An operand or a user that is written on a box instead of being joined to it.
struct Chip {
  enum class Kind : uint8_t { kFolded, kOperandStub, kUserStub };

  // Whether `holds` is true of any vertex that it stands for.
  bool AnyOf(absl::FunctionRef<bool(int32_t)> holds) const {
    return holds(vertex) || absl::c_any_of(followers, holds);
  }
  bool StandsFor(int32_t other) const {
    return AnyOf([&](int32_t each) { return each == other; });
  }

  Kind kind = Kind::kFolded;
  Sides sides = kNoSide;
  int32_t vertex = kNoVertex;        // What it stands for, and what a click on it selects.
  int32_t operand = Link::kControl;  // Which operand of its box it is, if it is one.
  std::string text;
  double width = 0;
  std::vector<int32_t> followers;  // The others that it stands for, if it is for a run or a crowd.
};

struct Box {
  const Label& label(Side side) const { return labels[ToIndex(side)]; }

  int32_t vertex = kNoVertex;
  Rect rect;  // Room for all that it may come to show. The card that is drawn may be shorter.
  Sides sides =
      kBothSides;  // That it is for. Where each is laid out alone, a vertex has two boxes.
  Label labels[2];
  std::vector<Chip> chips;
  int32_t chip_columns = 1;
  double column_width = 0;
};

// All the links between two boxes.
struct Edge {
  int32_t tail = 0;  // Indices of boxes.
  int32_t head = 0;
  Sides sides = kNoSide;
  Sides data_sides = kNoSide;  // On the others it is only a control edge.
  std::string operands[2];     // "1" or "0,2" for each side, where the order needs telling.
  std::vector<Point> route;    // As in Arrangement.
  Rect bounds;
};

// Plain geometry, from the section's own corner. An opened box comes before the boxes inside it.
struct SectionLayout {
  Size size;
  std::vector<Box> boxes;
  std::vector<Edge> edges;
};

// Every operand of every box comes out as an edge, a chip or a stub.
absl::StatusOr<SectionLayout> LayOutSection(const Picture& picture, int32_t section,
                                            const TextMeasurer& measure, LayoutWorker& worker,
                                            const Cancellation& cancellation = {});

}  // namespace hloscope
