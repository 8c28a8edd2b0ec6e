#pragma once

// Draws pictures. The canvas and every export go through here.

#include "core/picture/face.h"
#include "core/picture/geometry.h"
#include "core/picture/sheet.h"
#include "core/picture/surface.h"

namespace hloscope {

// Below the first zoom a box shows only its opcode, and below the second only its colour.
inline constexpr double kFullDetailZoom = 0.5;
inline constexpr double kOpcodeZoom = 0.25;

// Draws what is laid out of the `visible` part of the sheet, with the sheet's origin at `origin`.
void DrawSheet(const Sheet& sheet, const Look& look, const Rect& visible, Point origin,
               Surface& surface);

// The sign of a role, which tells it without colour.
void DrawBadge(Role role, Point middle, Tone tone, Surface& surface);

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
