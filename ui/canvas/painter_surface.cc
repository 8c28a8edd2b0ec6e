#include "ui/canvas/painter_surface.h"

#include <QFontMetricsF>
#include <QPaintEngine>
#include <QPainterPath>
#include <QPolygonF>
#include <QTextLayout>

#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr size_t kMaxLinesKept = 4000;

QPolygonF ToPolygon(absl::Span<const Point> points) {
  QPolygonF polygon;
  for (const Point point : points) polygon << ToQt(point);
  return polygon;
}

}  // namespace

const Palette& PicturePalette() { return CurrentTheme().dark ? Palette::Dark() : Palette::Light(); }

Fonts PictureFonts() {
  Fonts fonts;
  for (size_t i = 0; i < kFontCount; ++i) {
    const FontSpec spec = SpecOf(static_cast<Font>(i));
    const auto weight = static_cast<QFont::Weight>(spec.weight);
    fonts[i] = spec.monospace ? CodeFont(spec.size, weight) : UiFont(spec.size, weight);
    // Without hinting, kerning or ligatures, a width is the sum of its characters' at any zoom.
    fonts[i].setHintingPreference(QFont::PreferNoHinting);
    fonts[i].setKerning(false);
    fonts[i].setStyleStrategy(
        static_cast<QFont::StyleStrategy>(QFont::PreferNoShaping | QFont::NoSubpixelAntialias));
  }
  return fonts;
}

TextMeasurer MeasurerOf(const Fonts& fonts) {
  using Advances = std::array<std::array<double, 256>, kFontCount>;
  auto advances = std::make_shared<Advances>();
  for (size_t i = 0; i < kFontCount; ++i) {
    const QFontMetricsF metrics(fonts[i]);
    for (char16_t c = ' '; c <= '~'; ++c) (*advances)[i][c] = metrics.horizontalAdvance(QChar(c));
    // Any other character counts at its first byte, as a wide one.
    std::fill((*advances)[i].begin() + 0xC0, (*advances)[i].end(), (*advances)[i]['M']);
  }
  return [advances](absl::string_view text, Font font) {
    double width = 0;
    for (const unsigned char c : text) width += (*advances)[static_cast<size_t>(font)][c];
    return width;
  };
}

const Typesetter::Line& Typesetter::Set(absl::string_view text, Font font) {
  auto& lines = lines_[static_cast<size_t>(font)];
  if (const auto known = lines.find(text); known != lines.end()) return known->second;
  if (lines.size() >= kMaxLinesKept) lines.clear();
  QTextLayout layout(Q(text), fonts_[static_cast<size_t>(font)]);
  layout.setCacheEnabled(true);
  layout.beginLayout();
  const QTextLine line = layout.createLine();
  layout.endLayout();
  return lines[std::string(text)] = {line.glyphRuns(), line.naturalTextWidth(), line.ascent()};
}

PainterSurface::PainterSurface(QPainter& painter, Typesetter& typesetter)
    : painter_(painter), typesetter_(typesetter), base_(painter.worldTransform()) {
  painter_.save();
}

void PainterSurface::SetOrigin(Point origin) {
  painter_.setWorldTransform(QTransform(base_).translate(origin.x, origin.y));
}

QPen PainterSurface::PenOf(const Stroke& stroke) const {
  if (stroke.color == Color::kNone) return Qt::NoPen;
  QPen pen(ToQt(stroke.color), stroke.width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin);
  // Qt rasterises a line of one pixel many times faster than any other.
  const double pixels = stroke.width * base_.m11() * painter_.device()->devicePixelRatioF();
  if (pixels <= 1.15 && painter_.paintEngine()->type() == QPaintEngine::Raster) pen.setWidth(0);
  if (stroke.dashed) pen.setDashPattern({3, 4});
  return pen;
}

void PainterSurface::DrawRect(const Rect& rect, double radius, Color fill, const Stroke& stroke) {
  if (radius == 0 && fill != Color::kNone) {
    const bool smooth = painter_.testRenderHint(QPainter::Antialiasing);
    painter_.setRenderHint(QPainter::Antialiasing, false);
    painter_.fillRect(ToQt(rect), ToQt(fill));
    painter_.setRenderHint(QPainter::Antialiasing, smooth);
    if (stroke.color == Color::kNone) return;
    fill = Color::kNone;
  }
  painter_.setPen(PenOf(stroke));
  painter_.setBrush(fill == Color::kNone ? QBrush() : QBrush(ToQt(fill)));
  painter_.drawRoundedRect(ToQt(rect), radius, radius);
}

void PainterSurface::DrawLine(absl::Span<const Point> points, const Stroke& stroke) {
  painter_.setPen(PenOf(stroke));
  painter_.drawPolyline(ToPolygon(points));
}

void PainterSurface::DrawCurve(absl::Span<const Point> points, const Stroke& stroke) {
  QPainterPath path(ToQt(points.front()));
  for (size_t i = 1; i + 2 < points.size(); i += 3) {
    if (points[i - 1].x == points[i + 2].x) {
      path.lineTo(ToQt(points[i + 2]));
    } else {
      path.cubicTo(ToQt(points[i]), ToQt(points[i + 1]), ToQt(points[i + 2]));
    }
  }
  painter_.strokePath(path, PenOf(stroke));
}

void PainterSurface::FillPolygon(absl::Span<const Point> points, Color fill) {
  painter_.setPen(Qt::NoPen);
  painter_.setBrush(ToQt(fill));
  painter_.drawConvexPolygon(ToPolygon(points));
}

void PainterSurface::DrawText(Point baseline, absl::string_view text, const TextStyle& style) {
  if (text.empty()) return;
  const Typesetter::Line& line = typesetter_.Set(text, style.font);
  const double share = style.align == Align::kLeft ? 0 : style.align == Align::kRight ? 1 : 0.5;
  const QPointF corner = ToQt(baseline) / style.scale - QPointF(line.width * share, line.ascent);
  const QTransform unscaled = painter_.worldTransform();
  if (style.scale != 1) painter_.scale(style.scale, style.scale);
  painter_.setPen(ToQt(style.color));
  for (const QGlyphRun& run : line.runs) painter_.drawGlyphRun(corner, run);
  if (style.scale != 1) painter_.setWorldTransform(unscaled);
}

}  // namespace hloscope
