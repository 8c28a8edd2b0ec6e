#include <algorithm>
#include <array>
#include <utility>

#include "core/base/status_macros.h"
#include "core/eval/array_view.h"
#include "core/eval/engine/support.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/pull/index_maps.h"
#include "core/eval/pull/source_search.h"

namespace hloscope::eval {
namespace {

// The real elements of operand 0 under the window at `place`.
Positions UnderWindow(const SourceSearch& s, const Window& window, DimSpan place) {
  const Dims strides = RowMajorStrides(s.operand(0).dimensions());
  Positions offsets = {0};
  Positions steps;
  for (size_t d = 0; d < window.size(); ++d) {
    steps.clear();
    for (int64_t tap = 0; tap < window[d].size; ++tap) {
      const int64_t under = UnderTap(window[d], place[d], tap, s.operand(0).dimension(d));
      if (under >= 0) steps.push_back(under * strides[d]);
    }
    Spread(offsets, steps);
  }
  return offsets;
}

// The positions, in operand 1, of the windows that have this element of operand 0 under them.
Positions WindowsOver(const SourceSearch& s, const Window& window, DimSpan index) {
  const Dims strides = RowMajorStrides(s.operand(1).dimensions());
  Positions places = {0};
  for (size_t d = 0; d < window.size(); ++d) {
    Positions steps;
    for (int64_t tap = window[d].size - 1; tap >= 0; --tap) {
      const int64_t start = index[d] * window[d].base_dilation + window[d].padding_low -
                            tap * window[d].window_dilation;
      if (start >= 0 && start % window[d].stride == 0 &&
          start / window[d].stride < s.operand(1).dimension(d)) {
        steps.push_back(start / window[d].stride * strides[d]);
      }
    }
    Spread(places, steps);
  }
  return places;
}

}  // namespace

absl::Status OfReduce(SourceSearch& s) {
  const int64_t n = s.op.operand_count() / 2;
  const Dims kept = OtherDims(s.operand(0).rank(), s.op.dimensions());
  const Dims reduced = OtherDims(s.operand(0).rank(), kept);
  HLOSCOPE_RETURN_IF_ERROR(
      s.Afford(1.0 * n * Product(SelectDims(s.operand(0).dimensions(), reduced))));
  const Positions offsets = OffsetsAlong(s.operand(0), reduced);
  const Dims strides = SelectDims(RowMajorStrides(s.operand(0).dimensions()), kept);
  return s.ForEachIndex([&](DimSpan index) {
    for (int64_t i = 0; i < n; ++i) {
      s.AddAll(i, Offset(index, strides), offsets);
      s.Add(n + i, 0);
    }
  });
}

absl::Status OfReduceWindow(SourceSearch& s) {
  const int64_t n = s.op.operand_count() / 2;
  const Window& window = s.op.attributes<WindowAttributes>().window;
  HLOSCOPE_RETURN_IF_ERROR(s.AffordTaps(window, n));
  return s.ForEachIndex([&](DimSpan index) {
    const Positions under = UnderWindow(s, window, index);
    for (int64_t i = 0; i < n; ++i) {
      s.AddAll(i, 0, under);
      s.Add(n + i, 0);
    }
  });
}

absl::Status OfSelectAndScatter(SourceSearch& s) {
  const Window& window = s.op.attributes<WindowAttributes>().window;
  const ScalarFunction select(*s.op.callees()[0], nullptr);
  if (!select.is_compiled()) return Refusal(s.op, "its selection cannot be run on single elements");
  HLOSCOPE_RETURN_IF_ERROR(s.AffordTaps(window, 1));
  const auto under = [&](int64_t place) {
    return UnderWindow(s, window, IndexAt(s.operand(1).dimensions(), place));
  };
  Positions rivals;
  for (const int64_t position : s.elements) {
    for (const int64_t place : WindowsOver(s, window, IndexAt(s.result.dimensions(), position))) {
      std::ranges::copy(under(place), std::back_inserter(rivals));
      if (std::ssize(rivals) > s.limit) return TooManySources();
    }
  }
  HLOSCOPE_ASSIGN_OR_RETURN(Literal values, s.read(0, rivals));
  values = Convert(std::move(values), select.input_type(0));
  const auto value = [&](size_t i) -> const void* {
    return values.bytes().data() + i * ByteWidth(values.element_type());
  };
  const Positions& seen = s.found[0].positions;
  return s.ForEachPosition([&](int64_t position) {
    s.Add(2, 0);
    for (const int64_t place : WindowsOver(s, window, IndexAt(s.result.dimensions(), position))) {
      size_t best = seen.size();
      s.AddAll(0, 0, under(place));
      for (size_t next = best + 1; next < seen.size(); ++next) {
        uint8_t keeps = 0;
        select.Apply(std::array{value(best), value(next)}.data(),
                     std::array<void*, 1>{&keeps}.data(), 1);
        if (!keeps) best = next;
      }
      if (seen[best] == position) s.Add(1, place);
    }
  });
}

absl::Status OfSlab(SourceSearch& s) {
  std::vector<Dims> independent;
  std::vector<Positions> offsets;
  for (int64_t i = 0; i < s.op.operand_count(); ++i) {
    independent.push_back(IndependentDims(s.op, s.operand(i)));
    const Dims mixed = OtherDims(s.operand(i).rank(), independent[i]);
    HLOSCOPE_RETURN_IF_ERROR(s.Afford(Product(SelectDims(s.operand(i).dimensions(), mixed))));
    offsets.push_back(OffsetsAlong(s.operand(i), mixed));
  }
  const Dims of_result = IndependentDims(s.op, s.result);
  return s.ForEachIndex([&](DimSpan index) {
    for (int64_t i = 0; i < s.op.operand_count(); ++i) {
      s.AddAll(i, OffsetOf(s.operand(i), independent[i], SelectDims(index, of_result)), offsets[i]);
    }
  });
}

}  // namespace hloscope::eval
