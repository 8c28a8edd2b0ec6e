#pragma once

// The sizes that slices, padding and windows give, without overflow. Private to this folder.

#include <cstdint>

#include <absl/numeric/int128.h>

#include "core/ir/while_shape/follow/size_rules.h"

namespace hloscope::while_shape {

using Wide = absl::int128;

// Out of range stays out of range.
int64_t Narrowed(Wide number);

int64_t LengthOf(const SliceRange& range);
// Each bound of a slice counts from the end that it is nearer to: x[1:-1], x[-2], x[:3].
bool StartMoves(const SliceRange& range, int64_t size);
bool LimitMoves(const SliceRange& range, int64_t size);
SliceRange MovedRange(const SliceRange& range, const Size& whole);

int64_t PaddedSize(int64_t size, const PaddingDimension& padding);

// How far the window can move. Negative if it does not fit at all.
Wide Slack(int64_t size, const WindowDimension& window);
int64_t PlacesOf(int64_t size, const WindowDimension& window);
// A window is as large as its kernel. One that spans its array, to pool it or to sum its prefixes,
// still does. Lopsided padding that SAME gives is SAME at the new size too.
WindowDimension ResizedWindow(WindowDimension window, const Sizes& from);

}  // namespace hloscope::while_shape
