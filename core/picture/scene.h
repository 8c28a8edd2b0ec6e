#pragma once

// Draws pictures. The canvas and every export go through here.

#include "core/picture/geometry.h"
#include "core/picture/section_stack.h"
#include "core/picture/styled_box.h"
#include "core/picture/surface.h"

namespace hloscope {

// Below the first zoom a box shows only its opcode, and below the second only its colour.
inline constexpr double kFullDetailZoom = 0.45;
inline constexpr double kOpcodeZoom = 0.25;
// The room that the heading of a section needs.
inline constexpr double kHeadingWidth = 480;

// Draws what is laid out of the `visible` part of the picture, with the picture's origin at
// `origin`.
void DrawSections(const SectionStack& stack, const DrawOptions& options, const Rect& visible,
                  Point origin, Surface& surface);

// The sign of a role, which tells it without colour.
void DrawBadge(Role role, Point middle, Tint tint, Surface& surface);

}  // namespace hloscope
