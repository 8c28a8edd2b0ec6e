#include "core/ir/storage/sizes.h"

#include <algorithm>
#include <optional>

#include "core/ir/shape/tiling.h"

namespace hloscope {
namespace {

constexpr int64_t kPointerBytes = 8;
constexpr int64_t kDynamicSizeBytes = 4;

int64_t BytesOfElements(const Shape& array, int64_t count) {
  const int64_t packed = array.layout() ? array.layout()->element_size_in_bits : 0;
  const int64_t bits = Product({count, packed > 0 ? packed : 8 * ByteWidth(array.element_type())});
  return (std::min(bits, 8 * kMostBlockBytes) + 7) / 8;
}

}  // namespace

int64_t DataBytes(const Shape& shape) {
  if (shape.is_array()) return BytesOfElements(shape, shape.element_count());
  int64_t bytes = 0;
  for (const Shape& element : shape.elements()) {
    bytes = std::min(bytes + DataBytes(element), kMostBlockBytes);
  }
  return bytes;
}

int64_t BlockBytes(const Shape& shape) {
  if (shape.is_tuple()) return kPointerBytes * shape.tuple_size();
  if (shape.is_buffer()) return BlockBytes(shape.element(0));
  if (!shape.is_array()) return 0;
  int64_t count = shape.element_count();
  if (const std::optional<Layout>& layout = shape.layout()) {
    if (!layout->tiles.empty()) {
      if (const std::optional<Tiling> tiling = Tiling::Of(shape)) count = tiling->padded_count;
    }
    const int64_t multiple =
        std::clamp<int64_t>(layout->tail_padding_alignment, 1, kMostBlockBytes);
    count = (std::min(count, 8 * kMostBlockBytes) + multiple - 1) / multiple * multiple;
  }
  return BytesOfElements(shape, count) +
         (shape.is_dynamic() ? kDynamicSizeBytes * shape.rank() : 0);
}

}  // namespace hloscope
