#pragma once

#include <cstddef>
#include <cstdint>

#include "core/ir/shape/layout.h"

namespace hloscope::eval {

// Gives any run of the elements of a broadcast that is never built.
class BroadcastReader {
 public:
  // Its element `index` is at index . strides in its operand.
  BroadcastReader(DimSpan sizes, DimSpan strides, int byte_width);

  // The elements from `first` on, in row-major order.
  void Read(const void* operand, int64_t first, int64_t count, void* to) const {
    (this->*read_)(static_cast<const std::byte*>(operand), first, count,
                   static_cast<std::byte*>(to));
  }

 private:
  template <int kWidth>
  void ReadOfWidth(const std::byte* operand, int64_t first, int64_t count, std::byte* to) const;

  Dims sizes_;  // Two or more, from the innermost, with neighbours merged where they can be.
  Dims strides_;
  void (BroadcastReader::*read_)(const std::byte*, int64_t, int64_t, std::byte*) const;
};

}  // namespace hloscope::eval
