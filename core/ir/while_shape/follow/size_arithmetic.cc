#include "core/ir/while_shape/follow/size_arithmetic.h"

#include <algorithm>

namespace hloscope::while_shape {
namespace {

// With the padding that frameworks call SAME: a place for each stride, and any odd element last.
WindowDimension WithSamePadding(WindowDimension window, int64_t size) {
  window.padding_low = window.padding_high = 0;
  const Wide last_place = Wide((size - 1) / window.stride) * window.stride;
  const int64_t total = Narrowed(std::max<Wide>(0, last_place - Slack(size, window)));
  window.padding_low = total / 2;
  window.padding_high = total - total / 2;
  return window;
}

}  // namespace

int64_t Narrowed(Wide number) {
  return static_cast<int64_t>(std::clamp<Wide>(number, -2 * kMaxSize, 2 * kMaxSize));
}

int64_t LengthOf(const SliceRange& range) {
  return (range.limit - range.start + range.stride - 1) / range.stride;
}

bool LimitMoves(const SliceRange& range, int64_t size) {
  const bool is_one_element = range.limit - range.start == 1;
  return is_one_element ? StartMoves(range, size) : size - range.limit < range.limit;
}
bool StartMoves(const SliceRange& range, int64_t size) { return size - range.start < range.start; }

SliceRange MovedRange(const SliceRange& range, const Size& whole) {
  const int64_t extra = whole.size - whole.old_size;
  return {range.start + (StartMoves(range, whole.old_size) ? extra : 0),
          range.limit + (LimitMoves(range, whole.old_size) ? extra : 0), range.stride};
}

int64_t PaddedSize(int64_t size, const PaddingDimension& padding) {
  return Narrowed(Wide(size) + padding.low + padding.high +
                  Wide(std::max<int64_t>(size - 1, 0)) * padding.interior);
}

Wide Slack(int64_t size, const WindowDimension& window) {
  const Wide base = size == 0 ? Wide(0) : Wide(size - 1) * window.base_dilation + 1;
  return base + window.padding_low + window.padding_high -
         (Wide(window.size - 1) * window.window_dilation + 1);
}

int64_t PlacesOf(int64_t size, const WindowDimension& window) {
  return Slack(size, window) < 0 ? 0 : Narrowed(Slack(size, window) / window.stride + 1);
}

WindowDimension ResizedWindow(WindowDimension window, const Sizes& from) {
  const Size& base = from[0];
  if (window.stride > 1 && window.base_dilation == 1 && window.padding_low != window.padding_high &&
      window == WithSamePadding(window, base.old_size)) {
    window = WithSamePadding(window, base.size);
  }
  if (from.size() > 1) {
    window.size = from[1].size;
  } else if (window.size == base.old_size && window.size > 1 && window.stride == 1) {
    for (int64_t* padding : {&window.padding_low, &window.padding_high}) {
      if (*padding == base.old_size - 1) *padding = base.size - 1;
    }
    window.size = base.size;
  }
  return window;
}

}  // namespace hloscope::while_shape
