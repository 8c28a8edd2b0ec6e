#include "core/picture/page.h"

#include <algorithm>
#include <cmath>

namespace hloscope {
namespace {

constexpr double kPageMargin = 32;

int PaneCount(const Page& page) {
  return page.side_by_side && page.options.sides == kBothSides ? 2 : 1;
}

}  // namespace

Size Page::size() const {
  const double width =
      std::max(stack.bounds().width, stack.section_count() > 1 ? kHeadingWidth : 0);
  const int panes = PaneCount(*this);
  return {std::ceil(width + 2 * kPageMargin) * panes,
          std::ceil(stack.bounds().height + (panes + 1) * kPageMargin)};
}

void Page::Draw(Surface& surface, const Rect& visible) const {
  const Size whole = size();
  const int panes = PaneCount(*this);
  const double width = whole.width / panes;
  surface.DrawRect(Rect::At({}, whole), 0, options.palette.background, {});
  for (int pane = 0; pane < panes; ++pane) {
    DrawOptions own = options;
    if (panes == 2) {
      own.sides = SidesOf(kSides[pane]);
      surface.DrawText({pane * width + 16, 24}, pane == 0 ? "BEFORE" : "AFTER",
                       {Font::kCaption, options.palette.muted});
      if (pane == 1)
        surface.DrawLine({{width, 0}, {width, whole.height}}, {options.palette.border});
    }
    const Point origin = {std::round((pane + 0.5) * width), panes * kPageMargin};
    DrawSections(stack, own, visible.Moved(origin * -1), origin, surface);
  }
}

}  // namespace hloscope
