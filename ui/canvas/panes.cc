#include "ui/canvas/panes.h"

#include <cmath>

namespace hloscope {

Size Panes::size() const {
  return {std::floor((widget.width - rail_width) / (is_stacked ? 1 : count)),
          std::floor(widget.height / (is_stacked ? count : 1)) - (has_headers ? kHeaderHeight : 0)};
}

Rect Panes::Header(int pane) const {
  const double height = has_headers ? kHeaderHeight : 0;
  const Point step = is_stacked ? Point{0, height + size().height} : Point{size().width, 0};
  return Rect::At(step * pane, {size().width, height});
}

Rect Panes::Area(int pane) const {
  return Rect::At({Header(pane).x, Header(pane).bottom()}, size());
}

std::optional<int> Panes::At(Point position) const {
  for (int pane = 0; pane < count; ++pane) {
    if (Area(pane).Contains(position)) return pane;
  }
  return std::nullopt;
}

}  // namespace hloscope
