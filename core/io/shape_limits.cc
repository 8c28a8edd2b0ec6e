#include "core/io/shape_limits.h"

#include <limits>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/ir/shape/shape.h"

namespace hloscope {

absl::Status CheckArrayLimits(ElementType type, DimSpan dimensions) {
  if (dimensions.size() > kMaxRank) {
    return Invalid("the shape has %d dimensions, which is over the limit of %d", dimensions.size(),
                   kMaxRank);
  }
  int64_t bytes = ByteWidth(type);
  for (const int64_t size : dimensions) {
    // A zero does not excuse the others: their products are the strides.
    if (size == Shape::kUnbounded || size == 0) continue;
    if (size < 0) return Invalid("a dimension cannot have the negative size %d", size);
    if (__builtin_mul_overflow(bytes, size, &bytes)) {
      return Invalid("the shape is too large: its size overflows the limit of 2^63 bytes");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckDeviceArray(const DeviceArray& array) {
  const auto is_positive = [](int64_t size) { return size > 0; };
  const int64_t places = Product(array.dimensions);
  if (!absl::c_all_of(array.dimensions, is_positive) ||
      !absl::c_all_of(array.iota_dimensions, is_positive) ||
      places > std::numeric_limits<int32_t>::max()) {
    return Invalid("an array of devices must have positive sizes, and under 2^31 devices");
  }
  const int64_t devices =
      array.iota_dimensions.empty() ? std::ssize(array.devices) : Product(array.iota_dimensions);
  if (devices != places) return Invalid("there are %d devices for %d places", devices, places);
  if (!array.iota_permutation.empty() &&
      (array.iota_permutation.size() != array.iota_dimensions.size() ||
       !IsPermutation(array.iota_permutation))) {
    return Invalid("T(...) must name each of the %d dimensions before it once",
                   array.iota_dimensions.size());
  }
  return absl::OkStatus();
}

}  // namespace hloscope
