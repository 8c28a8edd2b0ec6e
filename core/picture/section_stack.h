#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <absl/status/status.h>

#include "core/base/cancellation.h"
#include "core/picture/geometry.h"
#include "core/picture/layout/section_layout.h"
#include "core/picture/picture.h"

namespace hloscope {

// A picture's sections, one below another and centred on x = 0. One that is not laid out yet has an
// estimated size. Copies share the picture and the layouts.
class SectionStack {
 public:
  // Above each section of several, for its title.
  static constexpr double kHeading = 110;

  explicit SectionStack(std::shared_ptr<const Picture> picture);

  const Picture& picture() const { return *picture_; }
  const std::shared_ptr<const Picture>& shared_picture() const { return picture_; }
  int32_t section_count() const { return static_cast<int32_t>(frames_.size()); }
  const SectionLayout* layout(int32_t section) const { return layouts_[section].get(); }
  const Rect& frame(int32_t section) const { return frames_[section]; }
  const Rect& bounds() const { return bounds_; }
  // The section whose frame or heading is at that height, or else the nearest. There must be one.
  int32_t SectionAt(double y) const;

  // Moves the sections below it.
  void Put(int32_t section, std::shared_ptr<const SectionLayout> layout);
  // Lays out every section that is not yet, on all cores.
  absl::Status Complete(const TextMeasurer& measure, LayoutWorker& worker,
                        const Cancellation& cancellation = {});

 private:
  void Restack();

  std::shared_ptr<const Picture> picture_;
  std::vector<std::shared_ptr<const SectionLayout>> layouts_;
  std::vector<Rect> frames_;
  Rect bounds_;
};

}  // namespace hloscope
