#pragma once

// What the canvas draws over the picture, at the same size whatever the zoom.

#include <absl/strings/string_view.h>

#include "core/picture/face.h"
#include "core/picture/sheet.h"
#include "core/picture/surface.h"
#include "ui/canvas/viewport.h"

namespace hloscope {

// Further out than this, the sections of a cut picture are cards, and need no layout.
inline constexpr double kCardZoom = 0.04;

// All of the pane's sections as cards; where they are too low to read, several to a card.
void DrawSectionCards(const Sheet& sheet, const Look& look, const Viewport& viewport,
                      Surface& pane);
// Names the sections in view whose own headings are out of sight or too small.
void DrawSectionTags(const Sheet& sheet, const Look& look, const Viewport& viewport, Surface& pane);

void DrawCaption(absl::string_view text, const Look& look, Surface& pane);
// Lines of text on a panel around `middle`.
void DrawNotice(absl::Span<const std::string> lines, Tint tone, Point middle, const Look& look,
                Surface& surface);
// In the lower left corner. It explains the states that the picture has.
void DrawLegend(const Picture& picture, const Look& look, Size widget, Surface& surface);

}  // namespace hloscope
