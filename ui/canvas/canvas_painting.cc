// The part of Canvas that paints its panes.

#include <cmath>

#include <QMetaObject>

#include "core/picture/scene.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/overlays.h"

namespace hloscope {

bool Canvas::ShowsCards() const {
  return stack_ && stack_->section_count() > 1 && viewport_.zoom() < kCardZoom;
}

DrawOptions Canvas::DrawOptionsOf(int pane) const {
  DrawOptions options = {.palette = PicturePalette(),
                         .marks = marks_,
                         .measure = measure_,
                         .hovered = hovered_,
                         .zoom = viewport_.zoom()};
  if (!stack_) return options;
  if (stack_->picture().is_diff())
    options.sides = panes_.count == 2 ? SidesOf(kSides[pane]) : kBothSides;
  if (selection_) options.selected = stack_->picture().graph().Find(*selection_);
  return options;
}

void Canvas::Paint(QPainter& painter) {
  painter.fillRect(view_.rect(), ToQt(PicturePalette().background));
  painter.setRenderHint(QPainter::Antialiasing);
  // Lines lie on the middles of pixels, where they are sharp.
  const double half_pixel = view_.devicePixelRatioF() < 2 ? 0.5 / view_.devicePixelRatioF() : 0;
  painter.translate(half_pixel, half_pixel);
  if (stack_) {
    for (int pane = 0; pane < panes_.count; ++pane) PaintPane(pane, painter);
  }
  PaintOverlays(painter);
}

void Canvas::PaintPane(int pane, QPainter& painter) {
  const DrawOptions options = DrawOptionsOf(pane);
  painter.save();
  painter.translate(ToQt(panes_.Area(pane).corner()));
  painter.setClipRect(QRectF(-1, -1, viewport_.size().width + 1, viewport_.size().height + 1));
  if (!ShowsCards()) {
    painter.save();
    const Point origin = viewport_.ToPane({});
    painter.translate(std::round(origin.x), std::round(origin.y));
    painter.scale(options.zoom, options.zoom);
    painter.setRenderHint(QPainter::Antialiasing, options.zoom >= kOpcodeZoom);
    {
      PainterSurface surface(painter, typesetter_);
      DrawSections(*stack_, options, viewport_.visible(), {}, surface);
    }
    painter.restore();
  }
  {
    PainterSurface surface(painter, typesetter_);
    if (ShowsCards()) {
      DrawSectionCards(*stack_, options, viewport_, surface);
    } else if (stack_->section_count() > 1) {
      DrawSectionTags(*stack_, options, viewport_, surface);
    }
  }
  painter.restore();
}

void Canvas::PaintOverlays(QPainter& painter) {
  const DrawOptions options = DrawOptionsOf(panes_.count - 1);
  const Size size = panes_.widget;
  const Point middle = {size.width / 2, size.height / 2};
  PainterSurface surface(painter, typesetter_);
  const Stroke line = {Mix(options.palette.border, options.palette.background, 0.35)};
  if (panes_.count == 2) {
    const Point corner = panes_.Header(1).corner();
    const Point way = panes_.is_stacked ? Point{panes_.size().width, 0} : Point{0, size.height};
    surface.DrawLine({corner, corner + way}, line);
  }
  if (stack_) {
    for (int pane = 0; panes_.has_headers && pane < panes_.count; ++pane)
      DrawHeader(*stack_, DrawOptionsOf(pane), viewport_, panes_.Header(pane), surface);
    if (const Rect rail = panes_.Rail(); rail.width > 0)
      surface.DrawLine({rail.corner(), {rail.x, rail.bottom()}}, line);
    minimap_.Draw(*stack_, options, viewport_, panes_.Rail(), surface);
    if (legend_visible_) DrawLegend(stack_->picture(), options, size, surface);
  }
  if (!error_.ok()) {
    DrawNotice(
        {"The picture could not be laid out.", Elide(error_.message(), 300), "Click to try again."},
        options.palette.red, middle, options, surface);
  } else if (loading_ && !notice_delay_.isActive()) {
    DrawNotice({"Laying out…"}, options.palette.stub, middle, options, surface);
  }
}

}  // namespace hloscope
