#include <algorithm>

#include "core/base/status_macros.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/pull/index_maps.h"
#include "core/eval/pull/source_search.h"

namespace hloscope::eval {

absl::Status OfSamePosition(SourceSearch& s) {
  return s.ForEachPosition([&](int64_t position) {
    for (int64_t i = 0; i < s.op.operand_count(); ++i) s.Add(i, s.operand(i).rank() ? position : 0);
  });
}

// A broadcast, a reverse, a slice or a transpose.
absl::Status OfView(SourceSearch& s) {
  const Dims strides = RowMajorStrides(s.operand(0).dimensions());
  View view = {0, s.op.opcode() == Opcode::kBroadcast ? Dims(s.result.rank(), 0) : strides};
  for (int64_t d = 0; d < s.operand(0).rank(); ++d) {
    if (s.op.opcode() == Opcode::kSlice) {
      const SliceRange& range = s.op.attributes<SliceAttributes>().ranges[d];
      view.offset += range.start * strides[d];
      if (s.result.dimension(d) > 1) view.strides[d] *= range.stride;
    } else if (s.op.opcode() == Opcode::kTranspose) {
      view.strides[d] = strides[s.op.dimensions()[d]];
    } else if (s.op.opcode() == Opcode::kBroadcast) {
      if (s.operand(0).dimension(d) != 1) view.strides[s.op.dimensions()[d]] = strides[d];
    } else if (std::ranges::count(s.op.dimensions(), d) > 0) {
      view.offset += (s.result.dimension(d) - 1) * strides[d];
      view.strides[d] = -strides[d];
    }
  }
  if (s.operand(0).element_count() == 1) return s.ForEachPosition([&](int64_t) { s.Add(0, 0); });
  return s.ForEachIndex(
      [&](DimSpan index) { s.Add(0, view.offset + Offset(index, view.strides)); });
}

absl::Status OfBitcast(SourceSearch& s) {
  const BitcastMap source_of(s.result, s.operand(0));
  return s.ForEachPosition([&](int64_t position) {
    if (const int64_t source = source_of(position); source >= 0) s.Add(0, source);
  });
}

absl::Status OfConcatenate(SourceSearch& s) {
  HLOSCOPE_RETURN_IF_ERROR(s.Afford(s.op.operand_count() / 4.0));  // Each has its `ends`.
  const int64_t d = s.op.attributes<DimensionAttributes>().dimension;
  return s.ForEachIndex([&](Dims index) {
    int64_t part = 0;
    while (index[d] >= s.operand(part).dimension(d)) index[d] -= s.operand(part++).dimension(d);
    s.AddAt(part, index);
  });
}

absl::Status OfPad(SourceSearch& s) {
  const std::vector<PaddingDimension>& padding = s.op.attributes<PadAttributes>().padding;
  return s.ForEachIndex([&](Dims index) {
    for (size_t d = 0; d < index.size(); ++d) {
      const int64_t size = s.operand(0).dimension(d);
      const WindowDimension window = {.padding_low = padding[d].low,
                                      .base_dilation = size > 1 ? padding[d].interior + 1 : 1};
      index[d] = UnderTap(window, index[d], 0, size);
      if (index[d] < 0) return s.Add(1, 0);
    }
    s.AddAt(0, index);
  });
}

}  // namespace hloscope::eval
