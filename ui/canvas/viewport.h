#pragma once

#include <optional>

#include <QElapsedTimer>

#include "core/picture/geometry.h"

namespace hloscope {

// Which part of the picture a pane shows. Pane coordinates are pixels from the pane's corner.
class Viewport {
 public:
  struct Pose {
    Point middle;
    double zoom = 1;

    bool operator==(const Pose&) const = default;
  };

  const Pose& pose() const { return pose_; }
  double zoom() const { return pose_.zoom; }
  Size size() const { return size_; }
  // Where it will be once it is at rest.
  const Pose& destination() const { return glide_ ? glide_->to : pose_; }
  bool gliding() const { return glide_.has_value(); }
  Rect Visible(const Pose& pose) const;
  Rect visible() const { return Visible(pose_); }
  Point ToPane(Point in_picture) const { return (in_picture - visible().corner()) * pose_.zoom; }
  Point FromPane(Point in_pane) const { return visible().corner() + in_pane * (1 / pose_.zoom); }

  // The pose that shows all of `bounds`, at no more than 100%.
  Pose Fitting(const Rect& bounds) const;
  // The nearest pose to `from` that shows `target`, with a margin if it was not wholly in view.
  Pose Showing(const Rect& target, const Rect& bounds, Pose from) const;
  // With `target` in the middle, but no empty space above or below `bounds` that could be filled.
  Pose Centring(const Rect& target, const Rect& bounds, double zoom) const;
  // Whether all of it can be in view at a zoom at which it can be read.
  bool CanShowWhole(const Rect& bounds) const;
  // A readable first look at `target`, which is in `section`, which is in `bounds`.
  Pose Opening(const Rect& target, const Rect& section, const Rect& bounds) const;

  void Resize(Size size);
  void JumpTo(const Pose& pose);
  // From far away it jumps most of the way, rather than fly over what is not laid out.
  void GlideTo(const Pose& pose);
  void Advance();  // To where a glide should be by now.
  // Follows the picture, when what is in view has moved on it.
  void Shift(Point by);

 private:
  struct Glide {
    Pose from;
    Pose to;
    QElapsedTimer clock;
  };

  Size size_ = {1, 1};
  Pose pose_;
  std::optional<Glide> glide_;
};

}  // namespace hloscope
