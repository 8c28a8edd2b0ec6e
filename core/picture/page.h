#pragma once

#include <functional>

#include "core/picture/scene.h"

namespace hloscope {

// Whatever can be exported.
struct Drawing {
  Size size;
  std::function<void(Surface& surface, const Rect& visible)> draw;
};

// A whole picture for an export, with margins. If the options have both sides and `side_by_side` is
// set, they are drawn apart under their captions.
struct Page {
  Size size() const;
  void Draw(Surface& surface, const Rect& visible) const;
  Drawing ToDrawing() const { return {size(), std::bind_front(&Page::Draw, *this)}; }

  const SectionStack& stack;
  DrawOptions options;
  bool side_by_side = true;
};

}  // namespace hloscope
