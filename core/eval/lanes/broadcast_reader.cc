#include "core/eval/lanes/broadcast_reader.h"

#include <algorithm>
#include <cstring>

#include "core/eval/lanes/loops.h"

namespace hloscope::eval {

BroadcastReader::BroadcastReader(DimSpan sizes, DimSpan strides, int byte_width)
    : read_(ForByteWidth(byte_width,
                         []<int kWidth> { return &BroadcastReader::ReadOfWidth<kWidth>; })) {
  for (size_t d = sizes.size(); d-- > 0;) {
    if (sizes[d] <= 1) continue;
    if (!sizes_.empty() && strides[d] == sizes_.back() * strides_.back()) {
      sizes_.back() = Product({sizes_.back(), sizes[d]});
    } else {
      sizes_.push_back(sizes[d]);
      strides_.push_back(strides[d]);
    }
  }
  sizes_.resize(std::max<size_t>(sizes_.size(), 2), 1);
  strides_.resize(sizes_.size(), 0);
}

template <int kWidth>
void BroadcastReader::ReadOfWidth(const std::byte* operand, int64_t first, int64_t count,
                                  std::byte* to) const {
  constexpr int64_t kLongRun = 12;
  Dims index(sizes_.size());
  int64_t offset = 0;
  for (size_t d = 0; first > 0; first /= sizes_[d++]) {
    index[d] = first % sizes_[d];
    offset += index[d] * strides_[d];
  }
  const int64_t stride = strides_[0];
  const int64_t row_stride = strides_[1];
  const Loop move = stride == 0 ? FillLoop(kWidth) : CopyLoop(kWidth);
  while (true) {
    // Part of a row, or some whole ones.
    const int64_t run = std::min(count, sizes_[0] - index[0]);
    const int64_t rows = run < sizes_[0] ? 1 : std::min(count / run, sizes_[1] - index[1]);
    const std::byte* const from = operand + offset * kWidth;
    if (run >= kLongRun && stride <= 1) {
      for (int64_t row = 0; row < rows; ++row) {
        const void* source = from + row * row_stride * kWidth;
        move(&source, to + row * run * kWidth, run, {});
      }
    } else {
      for (int64_t i = 0; i < run; ++i) {
        for (int64_t row = 0; row < rows; ++row) {
          std::memcpy(to + (row * run + i) * kWidth,
                      from + (row * row_stride + i * stride) * kWidth, kWidth);
        }
      }
    }
    count -= rows * run;
    if (count == 0) return;
    to += rows * run * kWidth;
    index[1] += rows - 1;
    offset += (rows - 1) * row_stride;
    size_t d = 0;
    do {
      offset -= index[d] * strides_[d];
      index[d++] = 0;
    } while (index[d] == sizes_[d] - 1);
    ++index[d];
    offset += strides_[d];
  }
}

}  // namespace hloscope::eval
