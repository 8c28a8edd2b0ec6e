#include "core/eval/kernels/subnormals.h"

#include <cstddef>

#include "core/ir/literal/float_format.h"

namespace hloscope::eval {
namespace {

// Calls `visit` with a zero of an unsigned type as wide as the real numbers of the array, and
// with the width of their mantissa; unless the type is not one that is flushed.
template <typename Visit>
void WithFlushedBits(const Literal& array, const Visit& visit) {
  const ElementType type = ComponentType(array.element_type());
  if (type == ElementType::kBF16) visit(uint16_t{0}, FormatOf(type).mantissa_bits);
  if (type == ElementType::kF32) visit(uint32_t{0}, FormatOf(type).mantissa_bits);
  if (type == ElementType::kF64) visit(uint64_t{0}, FormatOf(type).mantissa_bits);
}

template <typename Bits>
bool IsSubnormal(Bits bits, int mantissa_bits) {
  const Bits magnitude = static_cast<Bits>(bits << 1) >> 1;
  return magnitude != 0 && magnitude >> mantissa_bits == 0;
}

}  // namespace

std::optional<int64_t> FindSubnormal(const Literal& array) {
  std::optional<int64_t> position;
  WithFlushedBits(array, [&]<typename Bits>(Bits, int mantissa_bits) {
    const auto* parts = reinterpret_cast<const Bits*>(array.bytes().data());
    const size_t count = array.bytes().size() / sizeof(Bits);
    size_t i = 0;
    while (i < count && !IsSubnormal(parts[i], mantissa_bits)) ++i;
    if (i < count) position = i * sizeof(Bits) / ByteWidth(array.element_type());
  });
  return position;
}

void FlushSubnormals(Literal& array) {
  if (!FindSubnormal(array)) return;
  const absl::Span<std::byte> bytes = array.mutable_bytes();
  WithFlushedBits(array, [&]<typename Bits>(Bits, int mantissa_bits) {
    for (Bits& part :
         absl::MakeSpan(reinterpret_cast<Bits*>(bytes.data()), bytes.size() / sizeof(Bits))) {
      if (IsSubnormal(part, mantissa_bits)) part = part >> mantissa_bits << mantissa_bits;
    }
  });
}

}  // namespace hloscope::eval
