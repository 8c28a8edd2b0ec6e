// The part of Canvas that divides the widget into panes and paints them.

#include <cmath>
#include <string>
#include <utility>

#include <QMetaObject>

#include "core/picture/scene.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/overlays.h"
#include "ui/theme/theme.h"

namespace hloscope {

bool Canvas::ShowsCards() const {
  return stack_ && stack_->section_count() > 1 && viewport_.zoom() < kCardZoom;
}

int Canvas::PaneCount() const {
  const bool is_diff = stack_ && stack_->picture().is_diff();
  return is_diff && diff_style_ == GraphView::DiffStyle::kSideBySide ? 2 : 1;
}

int Canvas::PaneAt(Point position) const {
  return position.x >= viewport_.size().width ? PaneCount() - 1 : 0;
}

Point Canvas::PaneCorner(int pane) const { return {pane * viewport_.size().width, 0}; }

DrawOptions Canvas::DrawOptionsOf(int pane) const {
  DrawOptions options = {.palette = CurrentTheme().dark ? Palette::Dark() : Palette::Light(),
                         .marks = marks_,
                         .measure = measure_,
                         .hovered = hovered_,
                         .zoom = viewport_.zoom()};
  if (!stack_) return options;
  if (stack_->picture().is_diff())
    options.sides = PaneCount() == 2 ? SidesOf(kEachSide[pane]) : kBothSides;
  if (selection_) options.selected = stack_->picture().graph().Find(*selection_);
  return options;
}

void Canvas::Paint(QPainter& painter) {
  painter.fillRect(view_.rect(), ToQt(DrawOptionsOf(0).palette.background));
  painter.setRenderHint(QPainter::Antialiasing);
  // Lines lie on the middles of pixels, where they are sharp.
  const double half_pixel = view_.devicePixelRatioF() < 2 ? 0.5 / view_.devicePixelRatioF() : 0;
  painter.translate(half_pixel, half_pixel);
  if (stack_) {
    for (int pane = 0; pane < PaneCount(); ++pane) PaintPane(pane, painter);
  }
  PaintOverlays(painter);
}

void Canvas::PaintPane(int pane, QPainter& painter) {
  const DrawOptions options = DrawOptionsOf(pane);
  painter.save();
  painter.translate(ToQt(PaneCorner(pane)));
  if (PaneCount() > 1)
    painter.setClipRect(QRect(0, -1, static_cast<int>(viewport_.size().width), view_.height() + 1));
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
    if (stack_->picture().is_diff()) {
      DrawCaption(options.sides == kBothSides ? "BEFORE AND AFTER"
                  : pane == 0                 ? "BEFORE"
                                              : "AFTER",
                  options, surface);
    }
  }
  painter.restore();
}

void Canvas::PaintOverlays(QPainter& painter) {
  const DrawOptions options = DrawOptionsOf(PaneCount() - 1);
  const Size size = {static_cast<double>(view_.width()), static_cast<double>(view_.height())};
  const Point middle = {size.width / 2, size.height / 2};
  PainterSurface surface(painter, typesetter_);
  if (PaneCount() == 2) {
    surface.DrawLine({PaneCorner(1), PaneCorner(1) + Point{0, size.height}},
                     {Mix(options.palette.border, options.palette.background, 0.35)});
  }
  if (stack_) {
    minimap_.Draw(*stack_, options, viewport_, size, surface);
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
