#pragma once

// What the canvas draws over and around the picture, at the same size whatever the zoom.

#include "core/picture/section_stack.h"
#include "core/picture/styled_box.h"
#include "core/picture/surface.h"
#include "ui/canvas/viewport.h"

namespace hloscope {

// Further out than this, the sections of a cut picture are cards, and need no layout.
inline constexpr double kCardZoom = 0.04;

// All of the pane's sections as cards; where they are too low to read, several to a card.
void DrawSectionCards(const SectionStack& stack, const DrawOptions& options,
                      const Viewport& viewport, Surface& pane);
// From where the sections' own headings are too small, names those that have room above them.
void DrawSectionTags(const SectionStack& stack, const DrawOptions& options,
                     const Viewport& viewport, Surface& pane);

// Says which side of a diff the pane below shows, and which section is in its middle.
void DrawHeader(const SectionStack& stack, const DrawOptions& options, const Viewport& viewport,
                const Rect& header, Surface& surface);
// Lines of text on a panel around `middle`.
void DrawNotice(absl::Span<const std::string> lines, Tint tone, Point middle,
                const DrawOptions& options, Surface& surface);
// In the lower left corner. It explains the states that the picture has.
void DrawLegend(const Picture& picture, const DrawOptions& options, Size widget, Surface& surface);

}  // namespace hloscope
