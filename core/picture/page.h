#pragma once

#include "core/picture/scene.h"

namespace hloscope {

// A whole sheet for an export, with margins. If the look has both sides and `side_by_side` is set,
// they are drawn apart under their captions.
struct Page {
  Size size() const;
  void Draw(Surface& surface, const Rect& visible) const;

  const Sheet& sheet;
  Look look;
  bool side_by_side = true;
};

}  // namespace hloscope
