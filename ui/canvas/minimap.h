#pragma once

#include <optional>
#include <vector>

#include "core/picture/section_stack.h"
#include "core/picture/styled_box.h"
#include "core/picture/surface.h"
#include "ui/canvas/viewport.h"

namespace hloscope {

// A rail beside pictures that are too large to take in: a thumbnail of the section in view, and for
// a cut picture a strip of all its sections, with a tick for each change, problem, step and search
// hit. Sections are equally long on the strip, so it holds still as they are laid out.
class Minimap {
 public:
  // Of the rail, where a pane would be this wide without it. 0 if it needs none.
  static double WidthFor(const Picture& picture, double pane_width);

  // Call it when the picture, the marks or the palette have changed.
  void Invalidate() { ticks_.clear(); }
  void Draw(const SectionStack& stack, const DrawOptions& options, const Viewport& viewport,
            const Rect& rail, Surface& surface);

  // Whether a press here is on it. If so, PointFor tells where that press and its drag point to.
  bool Grab(Point position);
  Point PointFor(const SectionStack& stack, Point position) const;

 private:
  void FindTicks(const Picture& picture, const DrawOptions& options);
  void DrawStrip(const SectionStack& stack, const DrawOptions& options, const Viewport& viewport,
                 Surface& surface);
  void DrawThumbnail(const SectionStack& stack, const DrawOptions& options,
                     const Viewport& viewport, Surface& surface);

  std::vector<Color> ticks_;
  // As last drawn.
  std::optional<Rect> strip_;
  std::optional<Rect> thumbnail_;
  int32_t thumbnail_section_ = 0;
  bool holds_strip_ = false;
};

}  // namespace hloscope
