#include "core/eval/lanes/scratch.h"

#include <array>
#include <utility>

namespace hloscope::eval {

// One area for each depth to which uses nest.
struct Scratch::Kept {
  std::array<Area, 4> areas;
  size_t depth = 0;
};

Scratch::Kept& Scratch::OfThread() {
  thread_local Kept kept;
  return kept;
}

Scratch::Scratch(int64_t bytes) {
  Kept& kept = OfThread();
  if (kept.depth < kept.areas.size()) area_ = std::exchange(kept.areas[kept.depth], {});
  if (area_.bytes < bytes) {
    area_ = {std::make_unique_for_overwrite<Line[]>((bytes - 1) / sizeof(Line) + 1), bytes};
  }
  ++kept.depth;
}

Scratch::~Scratch() {
  constexpr int64_t kMostBytesKept = 8 << 20;
  Kept& kept = OfThread();
  if (--kept.depth < kept.areas.size() && area_.bytes <= kMostBytesKept) {
    kept.areas[kept.depth] = std::move(area_);
  }
}

}  // namespace hloscope::eval
