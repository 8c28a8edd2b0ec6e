#pragma once

#include "core/picture/scene.h"

namespace hloscope {

// A whole picture for an export, with margins. If the options have both sides and `side_by_side` is
// set, they are drawn apart under their captions.
struct Page {
  Size size() const;
  void Draw(Surface& surface, const Rect& visible) const;

  const SectionStack& stack;
  DrawOptions options;
  bool side_by_side = true;
};

}  // namespace hloscope
