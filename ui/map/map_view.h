#pragma once

#include <functional>
#include <memory>
#include <optional>

#include <QTimer>

#include "core/picture/map/map_scene.h"
#include "ui/canvas/export.h"
#include "ui/canvas/painter_surface.h"
#include "ui/canvas/pannable_view.h"
#include "ui/canvas/viewport.h"
#include "ui/document/jobs.h"

namespace hloscope {

// Shows a map, which it lays out in the background. It tells what is asked of it by mouse and keys,
// and changes nothing but its camera.
class MapView final : public PannableView {
  Q_OBJECT

 public:
  MapView();

  // If `is_fresh`, it opens more of the map, as far as there is room, and emits opened(). The card
  // that is selected stays where it is on the screen.
  void Show(std::shared_ptr<const ModuleMap> map, const MapState& state, bool is_fresh);
  // Starts Graphviz, while the map is still being made.
  void Prepare();
  void SetMarks(MapMarks marks);
  // As soon as it is laid out.
  void RevealSelection();

  void Fit();
  void ZoomIn() { ZoomBy(kZoomStep); }
  void ZoomOut() { ZoomBy(1 / kZoomStep); }
  void ResetZoom() { ZoomBy(1 / viewport_.destination().zoom); }

  bool IsDrawn() const { return !laying_out_.running() && !viewport_.gliding(); }
  const absl::Status& error() const { return error_; }
  const std::shared_ptr<const ModuleMap>& map() const { return map_; }
  const MapLayout& layout() const { return layout_; }
  Point ToPane(Point on_map) const { return viewport_.ToPane(on_map); }
  // A job that gives the map as it is now, as a file with that name.
  std::function<absl::StatusOr<std::string>(const Cancellation&)> ToExport(
      const QString& path) const;

 signals:
  void opened(const hloscope::MapState& state);
  void blockSelected(std::optional<hloscope::BlockId> block);
  void opSelected(hloscope::Op op);
  void opActivated(hloscope::Op op);
  void toggled(hloscope::BlockId block);
  void repeatStepped(hloscope::BlockId block, int delta);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  struct Engine;

  void Arrive(MapLayout layout);
  Viewport::Pose FittingPose() const;
  void GlideTo(const Viewport::Pose& pose);
  void ZoomBy(double factor);
  void Pan(Point pixels) override;
  void ZoomAt(Point position, double factor) override;
  void Click(QPointF position) override;
  void Hover(QPointF position) override;
  const MapCard* SelectedCard() const;
  BlockId BlockOf(const MapCard& card) const { return (*map_)[card.instance].block; }
  void Select(const MapCard& card);
  void Activate(const MapCard& card);

  Fonts fonts_ = PictureFonts();
  Typesetter typesetter_{fonts_};
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<const ModuleMap> map_;
  std::optional<MapState> state_;  // That was last asked for.
  MapLayout layout_;
  MapMarks marks_;
  absl::Status error_;
  Viewport viewport_;
  bool is_fitted_ = true;  // Until the user moves the camera, it follows the size of the window.
  bool reveals_ = false;
  QTimer frames_;
  JobSlot laying_out_;
  JobSlot preparing_;
};

}  // namespace hloscope
