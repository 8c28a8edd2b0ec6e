#include "core/picture/section_stack.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/parallel.h"

namespace hloscope {
namespace {

constexpr double kEstimatedWidth = 1500;
constexpr double kEstimatedHeightPerBox = 45;

}  // namespace

SectionStack::SectionStack(std::shared_ptr<const Picture> picture)
    : picture_(std::move(picture)),
      layouts_(picture_->sections().size()),
      frames_(picture_->sections().size()) {
  Restack();
}

int32_t SectionStack::SectionAt(double y) const {
  const auto below =
      absl::c_partition_point(frames_, [&](const Rect& frame) { return frame.bottom() < y; });
  return std::min(static_cast<int32_t>(below - frames_.begin()), section_count() - 1);
}

void SectionStack::Put(int32_t section, std::shared_ptr<const SectionLayout> layout) {
  layouts_[section] = std::move(layout);
  Restack();
}

absl::Status SectionStack::Complete(const TextMeasurer& measure, LayoutWorker& worker,
                                    const Cancellation& cancellation) {
  std::atomic<bool> has_failed = false;
  absl::Status error;
  ParallelFor(section_count(), [&](int64_t section) {
    if (layouts_[section] != nullptr || has_failed || !cancellation.Check().ok()) return;
    absl::StatusOr<SectionLayout> layout =
        LayOutSection(*picture_, static_cast<int32_t>(section), measure, worker, cancellation);
    if (layout.ok()) {
      layouts_[section] = std::make_shared<const SectionLayout>(*std::move(layout));
    } else if (!has_failed.exchange(true)) {
      error = layout.status();
    }
  });
  Restack();
  return error.ok() ? cancellation.Check() : error;
}

void SectionStack::Restack() {
  bounds_ = {};
  for (int32_t section = 0; section < section_count(); ++section) {
    const auto boxes = static_cast<double>(picture_->sections()[section].vertices.size());
    const Size size = layouts_[section] != nullptr
                          ? layouts_[section]->size
                          : Size{kEstimatedWidth, boxes * kEstimatedHeightPerBox};
    const double top = bounds_.bottom() + (section_count() > 1 ? kHeading : 0);
    frames_[section] = Rect::At({std::round(-size.width / 2), top}, size);
    bounds_ = bounds_.United(frames_[section]);
  }
}

}  // namespace hloscope
