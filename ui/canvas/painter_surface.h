#pragma once

#include <array>
#include <string>

#include <QColor>
#include <QFont>
#include <QGlyphRun>
#include <QList>
#include <QPainter>
#include <QPointF>
#include <QRectF>
#include <QTransform>
#include <absl/container/flat_hash_map.h>

#include "core/picture/surface.h"

namespace hloscope {

inline QColor ToQt(Color color) { return QColor::fromRgb(static_cast<QRgb>(color)); }
inline QPointF ToQt(Point point) { return {point.x, point.y}; }
inline QRectF ToQt(const Rect& rect) { return {rect.x, rect.y, rect.width, rect.height}; }
inline Point FromQt(QPointF point) { return {point.x(), point.y()}; }

using Fonts = std::array<QFont, kFontCount>;

// All three are for the GUI thread. What they give may be used on any.
const Palette& PicturePalette();  // Of the current theme.
Fonts PictureFonts();
TextMeasurer MeasurerOf(const Fonts& fonts);

// Remembers the glyphs of lines of text, which take longer to choose than to draw. For one thread.
class Typesetter {
 public:
  struct Line {
    QList<QGlyphRun> runs;
    double width = 0;
    double ascent = 0;
  };

  explicit Typesetter(Fonts fonts) : fonts_(std::move(fonts)) {}

  const Line& Set(absl::string_view text, Font font);  // Valid until the next call.

 private:
  Fonts fonts_;
  std::array<absl::flat_hash_map<std::string, Line>, kFontCount> lines_;
};

// Draws with a QPainter, under the transform that it had when this was made.
class PainterSurface final : public Surface {
 public:
  PainterSurface(QPainter& painter, Typesetter& typesetter);
  ~PainterSurface() override { painter_.restore(); }

  void SetOrigin(Point origin) override;
  void DrawRect(const Rect& rect, double radius, Color fill, const Stroke& stroke) override;
  void DrawLine(absl::Span<const Point> points, const Stroke& stroke) override;
  void DrawCurve(absl::Span<const Point> points, const Stroke& stroke) override;
  void FillPolygon(absl::Span<const Point> points, Color fill) override;
  void DrawText(Point baseline, absl::string_view text, const TextStyle& style) override;

 private:
  QPen PenOf(const Stroke& stroke) const;

  QPainter& painter_;
  Typesetter& typesetter_;
  const QTransform base_;
};

}  // namespace hloscope
