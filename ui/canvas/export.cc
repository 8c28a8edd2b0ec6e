#include "ui/canvas/export.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include <QBuffer>
#include <QImage>
#include <QPageSize>
#include <QPdfWriter>
#include <absl/strings/ascii.h>

#include "core/base/status_macros.h"
#include "core/picture/dot.h"
#include "core/picture/scene.h"
#include "core/picture/svg.h"

namespace hloscope {
namespace {

constexpr double kMaxPngSide = 32'000;
constexpr double kMaxPngPixels = 64e6;
constexpr double kMaxPdfSide = 14'400;  // In points. Readers refuse a larger page.

void Paint(const Drawing& page, const Rect& part, double scale, const Fonts& fonts,
           QPainter& painter) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setWorldTransform(QTransform::fromScale(scale, scale).translate(-part.x, -part.y));
  Typesetter typesetter(fonts);
  PainterSurface surface(painter, typesetter);
  page.draw(surface, part);
}

// At twice the size if it can be, and smaller while it can still be read.
absl::StatusOr<std::string> WritePng(const Drawing& page, const Fonts& fonts) {
  const Size size = page.size;
  const double scale = std::min({2.0, kMaxPngSide / std::max(size.width, size.height),
                                 std::sqrt(kMaxPngPixels / (size.width * size.height))});
  if (scale < kFullDetailZoom) {
    return Invalid(
        "the picture is %.0f by %.0f pixels, too large for a PNG: export it as SVG or "
        "PDF, or focus on a part of it",
        size.width, size.height);
  }
  QImage image(static_cast<int>(size.width * scale), static_cast<int>(size.height * scale),
               QImage::Format_RGB32);
  if (image.isNull()) return absl::ResourceExhaustedError("there is no memory for the image");
  QPainter painter(&image);
  Paint(page, Rect::At({}, size), scale, fonts, painter);
  painter.end();
  QBuffer buffer;
  if (!image.save(&buffer, "PNG")) return absl::InternalError("the PNG could not be encoded");
  return buffer.data().toStdString();
}

absl::StatusOr<std::string> WritePdf(const Drawing& page, const Fonts& fonts,
                                     const Cancellation& cancellation) {
  const Size size = page.size;
  const double scale = std::min(1.0, kMaxPdfSide / size.width);
  const int pages = static_cast<int>(std::ceil(size.height * scale / kMaxPdfSide));
  const double height = size.height / pages;
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  QPdfWriter writer(&buffer);
  writer.setResolution(72);
  writer.setPageSize(
      QPageSize(QSizeF(size.width, height) * scale, QPageSize::Point, {}, QPageSize::ExactMatch));
  writer.setPageMargins({});
  QPainter painter(&writer);
  for (int i = 0; i < pages; ++i) {
    HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
    if (i > 0) writer.newPage();
    Paint(page, {0, i * height, size.width, height}, scale, fonts, painter);
  }
  if (!painter.end()) return absl::InternalError("the PDF could not be written");
  return buffer.data().toStdString();
}

}  // namespace

absl::StatusOr<std::string> ExportDrawing(const Drawing& drawing, const std::filesystem::path& path,
                                          const Fonts& fonts, const Cancellation& cancellation) {
  const std::string suffix = absl::AsciiStrToLower(path.extension().string());
  if (suffix == ".svg") return WriteSvg(drawing);
  if (suffix == ".png") return WritePng(drawing, fonts);
  if (suffix == ".pdf") return WritePdf(drawing, fonts, cancellation);
  return Invalid("%s does not end in .svg, .png or .pdf", path.string());
}

absl::StatusOr<std::string> ExportPicture(const ExportRequest& request,
                                          const Cancellation& cancellation) {
  const std::string suffix = absl::AsciiStrToLower(request.path.extension().string());
  SectionStack stack(std::make_shared<const Picture>(request.subject));
  if (stack.section_count() == 0) return Invalid("there is no picture to export");
  if (suffix == ".dot") return WriteDot(stack.picture());
  if (suffix != ".svg" && suffix != ".png" && suffix != ".pdf") {
    return Invalid("%s does not end in .svg, .png, .pdf or .dot", request.path.string());
  }
  LayoutWorker worker;
  HLOSCOPE_RETURN_IF_ERROR(stack.Complete(request.measure, worker, cancellation));
  const Sides sides = stack.picture().is_diff() ? kBothSides : kAfterSide;
  const Page page = {
      stack, {*request.palette, request.marks, request.measure, sides}, request.side_by_side};
  return ExportDrawing(page.ToDrawing(), request.path, request.fonts, cancellation);
}

}  // namespace hloscope
