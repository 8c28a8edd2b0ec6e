#pragma once

#include <optional>

#include "core/picture/geometry.h"

namespace hloscope {

// How the canvas is divided. Each pane has a header above it, and the minimap has a rail down the
// right edge, so that neither covers any of the picture.
struct Panes {
  static constexpr double kHeaderHeight = 28;

  Size size() const;  // Of each, without its header.
  Rect Area(int pane) const;
  Rect Header(int pane) const;
  Rect Rail() const { return {widget.width - rail_width, 0, rail_width, widget.height}; }
  std::optional<int> At(Point position) const;

  Size widget = {1, 1};
  int count = 1;
  bool is_stacked = false;  // Whether the second is below the first, rather than beside it.
  bool has_headers = false;
  double rail_width = 0;
};

}  // namespace hloscope
