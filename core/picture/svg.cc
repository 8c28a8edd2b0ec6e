#include "core/picture/svg.h"

#include <cmath>
#include <memory>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "core/base/status_macros.h"
#include "core/picture/label.h"

namespace hloscope {
namespace {

// To a tenth of a pixel, however far down a long picture it is.
std::string Number(double value) {
  const int64_t tenths = std::llround(std::abs(value) * 10);
  const char* sign = value < 0 && tenths > 0 ? "-" : "";
  if (tenths % 10 == 0) return absl::StrCat(sign, tenths / 10);
  return absl::StrCat(sign, tenths / 10, ".", tenths % 10);
}

class SvgSurface final : public Surface {
 public:
  explicit SvgSurface(Size size) {
    absl::StrAppendFormat(
        &out_,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$s\" height=\"%2$s\" "
        "viewBox=\"0 0 %1$s %2$s\" fill=\"none\" stroke-linecap=\"round\" "
        "stroke-linejoin=\"round\">\n<style>\n",
        Number(size.width), Number(size.height));
    for (size_t font = 0; font < kFontCount; ++font) {
      const FontSpec spec = SpecOf(static_cast<Font>(font));
      absl::StrAppendFormat(
          &out_,
          ".hlo-f%d{font-family:%s;font-size:%dpx;font-weight:%d;font-variant-ligatures:none}\n",
          font, spec.monospace ? "'JetBrains Mono',monospace" : "Inter,sans-serif", spec.size,
          spec.weight);
    }
    out_ += "</style>\n";
  }

  std::string Finish() && { return std::move(out_) + "</svg>\n"; }

  void SetOrigin(Point origin) override { origin_ = origin; }

  void DrawRect(const Rect& rect, double radius, Color fill, const Stroke& stroke) override {
    out_ += "<rect";
    Position(rect.corner());
    Attribute("width", Number(rect.width));
    Attribute("height", Number(rect.height));
    if (radius > 0) Attribute("rx", Number(radius));
    EndShape(fill, stroke);
  }
  void DrawLine(absl::Span<const Point> points, const Stroke& stroke) override {
    BeginPath(points, "L");
    EndShape(Color::kNone, stroke);
  }
  void DrawCurve(absl::Span<const Point> points, const Stroke& stroke) override {
    BeginPath(points, "C");
    EndShape(Color::kNone, stroke);
  }
  void FillPolygon(absl::Span<const Point> points, Color fill) override {
    BeginPath(points, "L");
    EndShape(fill, {});
  }
  void DrawText(Point baseline, absl::string_view text, const TextStyle& style) override {
    absl::StrAppend(&out_, "<text class=\"hlo-f", static_cast<int>(style.font), "\"");
    Position(baseline);
    Paint("fill", style.color);
    if (style.align != Align::kLeft) {
      Attribute("text-anchor", style.align == Align::kRight ? "end" : "middle");
    }
    if (style.scale != 1) {
      Attribute("style",
                absl::StrCat("font-size:", Number(SpecOf(style.font).size * style.scale), "px"));
    }
    absl::StrAppend(&out_, ">", EscapeMarkup(text), "</text>\n");
  }

  void BeginInstruction(const HloInstruction& instruction) override {
    absl::StrAppend(&out_, "<g><title>", EscapeMarkup(Tooltip(instruction)), "</title>\n");
  }
  void EndInstruction() override { out_ += "</g>\n"; }

 private:
  void Attribute(absl::string_view name, absl::string_view value) {
    absl::StrAppend(&out_, " ", name, "=\"", value, "\"");
  }
  void Position(Point point) {
    Attribute("x", Number(origin_.x + point.x));
    Attribute("y", Number(origin_.y + point.y));
  }
  void Paint(absl::string_view name, Color color) {
    if (color == Color::kNone) return;
    absl::StrAppend(&out_, " ", name, "=\"#",
                    absl::Hex(static_cast<uint32_t>(color), absl::kZeroPad6), "\"");
  }
  void BeginPath(absl::Span<const Point> points, absl::string_view command) {
    out_ += "<path d=\"";
    for (size_t i = 0; i < points.size(); ++i) {
      const Point point = origin_ + points[i];
      absl::StrAppend(&out_,
                      i == 0   ? "M"
                      : i == 1 ? command
                               : " ",
                      Number(point.x), ",", Number(point.y));
    }
    out_ += '"';
  }
  void EndShape(Color fill, const Stroke& stroke) {
    Paint("fill", fill);
    Paint("stroke", stroke.color);
    if (stroke.width != 1) Attribute("stroke-width", Number(stroke.width));
    if (stroke.dashed) Attribute("stroke-dasharray", "4 4");
    out_ += "/>\n";
  }

  std::string out_;
  Point origin_;
};

}  // namespace

std::string WriteSvg(const Drawing& drawing) {
  SvgSurface surface(drawing.size);
  drawing.draw(surface, Rect::At({}, drawing.size));
  return std::move(surface).Finish();
}

absl::StatusOr<std::string> RenderSvg(Subject subject, LayoutWorker& worker) {
  SectionStack stack(std::make_shared<const Picture>(std::move(subject)));
  const TextMeasurer measure = EstimateTextWidth;
  HLOSCOPE_RETURN_IF_ERROR(stack.Complete(measure, worker));
  const Picture& picture = stack.picture();
  const Marks marks;
  DrawOptions options = {Palette::Light(), marks, measure,
                         picture.is_diff() ? kBothSides : kAfterSide};
  if (picture.subject().focus) options.selected = picture.Opening();
  return WriteSvg(Page{stack, options}.ToDrawing());
}

std::string EscapeMarkup(absl::string_view text) {
  const auto legible = [](std::string* out, absl::string_view line) {
    *out += Elide(line, line.size());
  };
  return absl::StrReplaceAll(absl::StrJoin(absl::StrSplit(text, '\n'), "\n", legible),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
}

}  // namespace hloscope
