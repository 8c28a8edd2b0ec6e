#pragma once

#include <cstdint>

#include <absl/status/status.h>

#include "core/ir/op/attribute_values.h"

namespace hloscope {

// Far above any real array, and low enough that work per pair of dimensions stays cheap.
inline constexpr int64_t kMaxRank = 256;

// What every reader asks of an array before making its shape: no negative size, at most kMaxRank
// dimensions, and a size in bytes that fits 63 bits.
absl::Status CheckArrayLimits(ElementType type, DimSpan dimensions);

// Whether the devices, listed or as an iota, fill the array exactly.
absl::Status CheckDeviceArray(const DeviceArray& array);

}  // namespace hloscope
