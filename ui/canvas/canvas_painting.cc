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
  return sheet_ && sheet_->section_count() > 1 && viewport_.zoom() < kCardZoom;
}

int Canvas::PaneCount() const {
  const bool is_diff = sheet_ && sheet_->picture().is_diff();
  return is_diff && diff_style_ == GraphView::DiffStyle::kSideBySide ? 2 : 1;
}

int Canvas::PaneAt(Point position) const {
  return position.x >= viewport_.size().width ? PaneCount() - 1 : 0;
}

Point Canvas::PaneCorner(int pane) const { return {pane * viewport_.size().width, 0}; }

Look Canvas::LookOf(int pane) const {
  Look look = {.palette = CurrentTheme().dark ? Palette::Dark() : Palette::Light(),
               .marks = marks_,
               .measure = measure_,
               .hovered = hovered_,
               .zoom = viewport_.zoom()};
  if (!sheet_) return look;
  if (sheet_->picture().is_diff())
    look.sides = PaneCount() == 2 ? SidesOf(kEachSide[pane]) : kBothSides;
  if (selection_) look.selected = sheet_->picture().graph().Find(*selection_);
  return look;
}

void Canvas::Paint(QPainter& painter) {
  painter.fillRect(view_.rect(), ToQt(LookOf(0).palette.background));
  painter.setRenderHint(QPainter::Antialiasing);
  // Lines lie on the middles of pixels, where they are sharp.
  const double half_pixel = view_.devicePixelRatioF() < 2 ? 0.5 / view_.devicePixelRatioF() : 0;
  painter.translate(half_pixel, half_pixel);
  if (sheet_) {
    for (int pane = 0; pane < PaneCount(); ++pane) PaintPane(pane, painter);
  }
  PaintOverlays(painter);
}

void Canvas::PaintPane(int pane, QPainter& painter) {
  const Look look = LookOf(pane);
  painter.save();
  painter.translate(ToQt(PaneCorner(pane)));
  if (PaneCount() > 1)
    painter.setClipRect(QRect(0, -1, static_cast<int>(viewport_.size().width), view_.height() + 1));
  if (!ShowsCards()) {
    painter.save();
    const Point origin = viewport_.ToPane({});
    painter.translate(std::round(origin.x), std::round(origin.y));
    painter.scale(look.zoom, look.zoom);
    painter.setRenderHint(QPainter::Antialiasing, look.zoom >= kOpcodeZoom);
    {
      PainterSurface surface(painter, typesetter_);
      DrawSheet(*sheet_, look, viewport_.visible(), {}, surface);
    }
    painter.restore();
  }
  {
    PainterSurface surface(painter, typesetter_);
    if (ShowsCards()) {
      DrawSectionCards(*sheet_, look, viewport_, surface);
    } else if (sheet_->section_count() > 1) {
      DrawSectionTags(*sheet_, look, viewport_, surface);
    }
    if (sheet_->picture().is_diff()) {
      DrawCaption(look.sides == kBothSides ? "BEFORE AND AFTER"
                  : pane == 0              ? "BEFORE"
                                           : "AFTER",
                  look, surface);
    }
  }
  painter.restore();
}

void Canvas::PaintOverlays(QPainter& painter) {
  const Look look = LookOf(PaneCount() - 1);
  const Size size = {static_cast<double>(view_.width()), static_cast<double>(view_.height())};
  const Point middle = {size.width / 2, size.height / 2};
  PainterSurface surface(painter, typesetter_);
  if (PaneCount() == 2) {
    surface.DrawLine({PaneCorner(1), PaneCorner(1) + Point{0, size.height}},
                     {Mix(look.palette.border, look.palette.background, 0.35)});
  }
  if (sheet_) {
    minimap_.Draw(*sheet_, look, viewport_, size, surface);
    if (legend_visible_) DrawLegend(sheet_->picture(), look, size, surface);
  }
  if (!error_.ok()) {
    DrawNotice(
        {"The picture could not be laid out.", Elide(error_.message(), 300), "Click to try again."},
        look.palette.red, middle, look, surface);
  } else if (loading_ && !patience_.isActive()) {
    DrawNotice({"Laying out…"}, look.palette.stub, middle, look, surface);
  }
}

}  // namespace hloscope
