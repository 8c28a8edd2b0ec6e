#include "ui/canvas/wheel.h"

#include <cmath>
#include <utility>

#include "ui/canvas/painter_surface.h"

namespace hloscope {

WheelMove ReadWheel(const QWheelEvent& event) {
  constexpr double kZoomPerNotch = 1.25;
  constexpr double kPixelsPerNotch = 90;
  constexpr double kAnglePerNotch = 120;
  const QPointF notches = QPointF(event.angleDelta()) / kAnglePerNotch;
  if (event.modifiers() & Qt::ControlModifier)
    return {.zoom = std::pow(kZoomPerNotch, notches.y())};
  // Only a device that tells of phases has pixel deltas that can be trusted.
  const bool precise = event.phase() != Qt::NoScrollPhase && !event.pixelDelta().isNull();
  Point pixels = FromQt(precise ? QPointF(event.pixelDelta()) : notches * kPixelsPerNotch);
  if (event.modifiers() & Qt::ShiftModifier && pixels.x == 0) std::swap(pixels.x, pixels.y);
  return {pixels};
}

}  // namespace hloscope
