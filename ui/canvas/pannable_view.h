#pragma once

#include <QPointF>
#include <QWidget>

#include "core/picture/geometry.h"

namespace hloscope {

inline constexpr double kZoomStep = 1.4;  // Of a key.

// Whether the pointer went less far between them than a drag does.
bool IsNear(QPointF a, QPointF b);

// A picture that a drag or the wheel pans, and that a pinch or Ctrl and the wheel zooms. A press
// that does not become a drag is a click.
class PannableView : public QWidget {
 protected:
  explicit PannableView(QWidget* parent = nullptr);

  virtual void Pan(Point pixels) = 0;
  virtual void ZoomAt(Point position, double factor) = 0;
  virtual void Click(QPointF position) = 0;
  virtual void Hover(QPointF position) = 0;

  bool event(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  enum class Gesture { kNone, kClick, kPan };

  Gesture gesture_ = Gesture::kNone;
  QPointF held_;  // Where the button went down, or a drag has come to.
};

}  // namespace hloscope
