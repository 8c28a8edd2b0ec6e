#pragma once

#include <QWheelEvent>

#include "core/picture/geometry.h"

namespace hloscope {

inline constexpr double kZoomStep = 1.4;  // Of a key.

// What a turn of the wheel does to a picture: it pans, or with Ctrl it zooms.
struct WheelMove {
  Point pixels;
  double zoom = 1;
};

WheelMove ReadWheel(const QWheelEvent& event);

}  // namespace hloscope
