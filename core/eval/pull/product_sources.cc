#include <array>

#include "core/base/status_macros.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/pull/index_maps.h"
#include "core/eval/pull/source_search.h"

namespace hloscope::eval {

absl::Status OfDot(SourceSearch& s) {
  const DotDimensionNumbers& dot = s.op.attributes<DotAttributes>().dimensions;
  HLOSCOPE_RETURN_IF_ERROR(
      s.Afford(2.0 * Product(SelectDims(s.operand(0).dimensions(), dot.lhs_contracting))));
  const Dims lhs_free =
      OtherDims(s.operand(0).rank(), Joined({dot.lhs_batch, dot.lhs_contracting}));
  const Dims rhs_free =
      OtherDims(s.operand(1).rank(), Joined({dot.rhs_batch, dot.rhs_contracting}));
  const Dims lhs_kept = Joined({dot.lhs_batch, lhs_free});
  const Dims rhs_kept = Joined({dot.rhs_batch, rhs_free});
  const Positions row = OffsetsAlong(s.operand(0), dot.lhs_contracting);
  const Positions column = OffsetsAlong(s.operand(1), dot.rhs_contracting);
  return s.ForEachIndex([&](DimSpan index) {
    const Dims of_rhs = Joined({index.first(dot.rhs_batch.size()), index.last(rhs_free.size())});
    s.AddAll(0, OffsetOf(s.operand(0), lhs_kept, index.first(lhs_kept.size())), row);
    s.AddAll(1, OffsetOf(s.operand(1), rhs_kept, of_rhs), column);
  });
}

absl::Status OfConvolution(SourceSearch& s) {
  const auto& convolution = s.op.attributes<ConvolutionAttributes>();
  const ConvolutionDimensionNumbers& labels = convolution.dimensions;
  const int64_t depth = s.operand(1).dimension(labels.kernel_input_feature);
  HLOSCOPE_RETURN_IF_ERROR(s.AffordTaps(convolution.window, 2.0 * depth));
  const std::array strides = {RowMajorStrides(s.operand(0).dimensions()),
                              RowMajorStrides(s.operand(1).dimensions())};
  const Positions kernel_features = OffsetsAlong(s.operand(1), {labels.kernel_input_feature});
  Positions input_features(depth);
  for (int64_t i = 0; i < depth; ++i) input_features[i] = i * strides[0][labels.input_feature];
  const int64_t groups = convolution.feature_group_count * convolution.batch_group_count;
  // From one group's part of the input to the next.
  const int64_t group_stride =
      convolution.batch_group_count > 1
          ? s.result.dimension(labels.output_batch) * strides[0][labels.input_batch]
          : depth * strides[0][labels.input_feature];
  return s.ForEachIndex([&](DimSpan index) {
    const int64_t feature = index[labels.output_feature];
    const int64_t group = feature / (s.result.dimension(labels.output_feature) / groups);
    Positions input = {index[labels.output_batch] * strides[0][labels.input_batch] +
                       group * group_stride};
    Positions kernel = {feature * strides[1][labels.kernel_output_feature]};
    for (size_t d = 0; d < convolution.window.size(); ++d) {
      const WindowDimension& window = convolution.window[d];
      std::array<Positions, 2> steps;
      for (int64_t tap = 0; tap < window.size; ++tap) {
        const int64_t under = UnderTap(window, index[labels.output_spatial[d]], tap,
                                       s.operand(0).dimension(labels.input_spatial[d]));
        if (under < 0) continue;
        steps[0].push_back(under * strides[0][labels.input_spatial[d]]);
        steps[1].push_back((window.reversed ? window.size - 1 - tap : tap) *
                           strides[1][labels.kernel_spatial[d]]);
      }
      Spread(input, steps[0]);
      Spread(kernel, steps[1]);
    }
    for (const int64_t base : input) s.AddAll(0, base, input_features);
    for (const int64_t base : kernel) s.AddAll(1, base, kernel_features);
  });
}

}  // namespace hloscope::eval
