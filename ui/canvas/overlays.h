#pragma once

// What the canvas draws over the picture, at the same size whatever the zoom.

#include <absl/strings/string_view.h>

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
// Names the sections in view whose own headings are out of sight or too small.
void DrawSectionTags(const SectionStack& stack, const DrawOptions& options,
                     const Viewport& viewport, Surface& pane);

void DrawCaption(absl::string_view text, const DrawOptions& options, Surface& pane);
// Lines of text on a panel around `middle`.
void DrawNotice(absl::Span<const std::string> lines, Tint tone, Point middle,
                const DrawOptions& options, Surface& surface);
// In the lower left corner. It explains the states that the picture has.
void DrawLegend(const Picture& picture, const DrawOptions& options, Size widget, Surface& surface);

}  // namespace hloscope
