#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/ir/instruction.h"
#include "core/picture/geometry.h"
#include "core/picture/style.h"

namespace hloscope {

struct Stroke {
  Color color = Color::kNone;
  double width = 1;
  bool dashed = false;
};

enum class Align : uint8_t { kLeft, kCentre, kRight };

struct TextStyle {
  Font font;
  Color color;
  Align align = Align::kLeft;
  double scale = 1;
};

// What a scene is drawn on: a widget, an image, a PDF or an SVG document.
class Surface {
 public:
  virtual ~Surface() = default;

  // Where the coordinates that follow are measured from.
  virtual void SetOrigin(Point origin) = 0;
  virtual void DrawRect(const Rect& rect, double radius, Color fill, const Stroke& stroke) = 0;
  virtual void DrawLine(absl::Span<const Point> points, const Stroke& stroke) = 0;
  // Cubic Béziers: a start, and then three points for each.
  virtual void DrawCurve(absl::Span<const Point> points, const Stroke& stroke) = 0;
  virtual void FillPolygon(absl::Span<const Point> points, Color fill) = 0;
  virtual void DrawText(Point baseline, absl::string_view text, const TextStyle& style) = 0;

  // Around all that makes up one box, for a surface that can describe it.
  virtual void BeginInstruction(const HloInstruction&) {}
  virtual void EndInstruction() {}
};

}  // namespace hloscope
