#include "ui/canvas/pannable_view.h"

#include <cmath>
#include <utility>

#include <QApplication>
#include <QGestureEvent>
#include <QMouseEvent>
#include <QNativeGestureEvent>
#include <QPinchGesture>
#include <QWheelEvent>

#include "ui/canvas/painter_surface.h"

namespace hloscope {

bool IsNear(QPointF a, QPointF b) {
  return (a - b).manhattanLength() < QApplication::startDragDistance();
}

PannableView::PannableView(QWidget* parent) : QWidget(parent) {
  setAttribute(Qt::WA_OpaquePaintEvent);
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(200, 120);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  grabGesture(Qt::PinchGesture);
}

bool PannableView::event(QEvent* event) {
  if (event->type() == QEvent::NativeGesture) {  // A touchpad.
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture) {
      ZoomAt(FromQt(gesture->position()), 1 + gesture->value());
      return true;
    }
  }
  if (event->type() == QEvent::Gesture) {  // A touch screen.
    QGesture* gesture = static_cast<QGestureEvent*>(event)->gesture(Qt::PinchGesture);
    if (const auto* pinch = static_cast<QPinchGesture*>(gesture)) {
      ZoomAt(FromQt(mapFromGlobal(pinch->centerPoint())), pinch->scaleFactor());
      return true;
    }
  }
  return QWidget::event(event);
}

void PannableView::mousePressEvent(QMouseEvent* event) {
  held_ = event->position();
  if (event->button() == Qt::MiddleButton) gesture_ = Gesture::kPan;
  if (event->button() == Qt::LeftButton) gesture_ = Gesture::kClick;
}

void PannableView::mouseMoveEvent(QMouseEvent* event) {
  const QPointF position = event->position();
  if (event->buttons() == Qt::NoButton) gesture_ = Gesture::kNone;
  if (gesture_ == Gesture::kNone) return Hover(position);
  if (gesture_ == Gesture::kClick && IsNear(position, held_)) return;
  gesture_ = Gesture::kPan;
  setCursor(Qt::ClosedHandCursor);
  Pan(FromQt(position - std::exchange(held_, position)));
}

void PannableView::mouseReleaseEvent(QMouseEvent*) {
  const Gesture ended = std::exchange(gesture_, Gesture::kNone);
  if (ended == Gesture::kPan) unsetCursor();
  if (ended == Gesture::kClick) Click(held_);
}

void PannableView::wheelEvent(QWheelEvent* event) {
  constexpr double kZoomPerNotch = 1.25;
  constexpr double kPixelsPerNotch = 90;
  constexpr double kAnglePerNotch = 120;
  const QPointF notches = QPointF(event->angleDelta()) / kAnglePerNotch;
  if (event->modifiers() & Qt::ControlModifier)
    return ZoomAt(FromQt(event->position()), std::pow(kZoomPerNotch, notches.y()));
  // Only a device that tells of phases has pixel deltas that can be trusted.
  const bool precise = event->phase() != Qt::NoScrollPhase && !event->pixelDelta().isNull();
  Point pixels = FromQt(precise ? QPointF(event->pixelDelta()) : notches * kPixelsPerNotch);
  if (event->modifiers() & Qt::ShiftModifier && pixels.x == 0) std::swap(pixels.x, pixels.y);
  Pan(pixels);
}

}  // namespace hloscope
