#include "core/ir/while_shape/follow/fit_attributes.h"

#include <algorithm>
#include <utility>

#include "core/ir/while_shape/follow/size_arithmetic.h"

namespace hloscope::while_shape {
namespace {

using RelationKind = DimensionRelation::Kind;

class AttributeFitter {
 public:
  AttributeFitter(const HloInstruction& op, OpShapes& resized) : op_(op), resized_(resized) {}

  bool made_up_difference() const { return made_up_difference_; }

  void Fit(const std::vector<DimensionRelation>& relations, SplitStart split_start) {
    const Dims& result = Array({}).dimensions();
    Change<SliceAttributes>([&](auto& slice) {
      for (const DimensionRelation& each : relations) {
        FitRange(each, split_start, slice.ranges[each.position]);
      }
    });
    Change<PadAttributes>([&](auto& pad) {
      for (const DimensionRelation& each : relations) FitPadding(each, pad.padding[each.position]);
    });
    Change<DynamicSliceAttributes>([&](auto& slice) { slice.sizes = result; });
    Change<GatherAttributes>([&](auto& gather) {
      for (const DimensionRelation& each : relations) {
        if (each.kind != RelationKind::kIndexed || each.to.empty()) continue;
        gather.slice_sizes[each.position] = SizeOf(each.to[0]).size;
      }
    });
    Change<TopKAttributes>([&](auto& top) { top.k = result.back(); });
    Change<FftAttributes>([&](auto& fft) {
      const Dims& real = fft.type == FftType::kRfft ? resized_.operands[0].dimensions() : result;
      fft.length.assign(real.end() - fft.length.size(), real.end());
    });
    Change<WindowAttributes>([&](auto& each) { FitWindow(relations, each.window); });
    Change<ConvolutionAttributes>([&](auto& convolution) {
      FitWindow(relations, convolution.window);
      CountGroups(convolution, convolution.dimensions, Array({0}), Array({1}), Array({}));
    });
    Change<CustomCallAttributes>([&](auto& call) {
      FitWindow(relations, call.window);
      const auto slides =
          std::ranges::find(relations, RelationKind::kWindowed, &DimensionRelation::kind);
      if (slides == relations.end()) return;
      CountGroups(call, *call.dimensions, Array(slides->from[0]), Array(slides->from[1]),
                  Array(slides->to[0]));
    });
  }

 private:
  template <typename Kind, typename Edit>
  void Change(const Edit& edit) {
    const Kind* old = resized_.attributes.get_if<Kind>();
    if (old == nullptr) return;
    Kind attributes = *old;
    edit(attributes);
    resized_.attributes = std::move(attributes);
  }

  static void CountGroups(auto& convolution, const ConvolutionDimensionNumbers& labels,
                          const Shape& input, const Shape& kernel, const Shape& output) {
    const auto count = [&](int64_t& groups, int64_t whole, int64_t member) {
      if (groups > 1 && member > 0) groups = input.dimension(whole) / member;
    };
    count(convolution.feature_group_count, labels.input_feature,
          kernel.dimension(labels.kernel_input_feature));
    count(convolution.batch_group_count, labels.input_batch, output.dimension(labels.output_batch));
  }

  // Of a result that is a tuple, the first.
  const Shape& Array(OpDimension each) const {
    if (!each.is_result()) return resized_.operands[each.operand];
    const Shape& result = *resized_.declared;
    return result.is_tuple() && result.tuple_size() > 0 ? result.element(0) : result;
  }
  Size SizeOf(OpDimension each) const {
    return {each.SizeIn(op_), Array(each).dimension(each.dimension)};
  }

  void FitRange(const DimensionRelation& relation, SplitStart split_start, SliceRange& range) {
    const Size whole = SizeOf(relation.from[0]);
    const Size part = SizeOf(relation.to[0]);
    if (const auto start =
            relation.kind == RelationKind::kSame ? 0 : split_start(relation.position)) {
      range = {*start, *start + part.size};
      return;
    }
    const bool counts_from_end = StartMoves(range, whole.old_size);
    range = MovedRange(range, whole);
    if (LengthOf(range) == part.size) return;
    const int64_t span = Narrowed(Wide(part.size - 1) * range.stride + 1);
    range.start = std::min(counts_from_end ? range.limit - span : range.start, whole.size - span);
    range.start = std::max<int64_t>(range.start, 0);
    range.limit = range.start + span;
  }

  void FitPadding(const DimensionRelation& relation, PaddingDimension& padding) {
    const int64_t missing =
        SizeOf(relation.to[0]).size - PaddedSize(SizeOf(relation.from[0]).size, padding);
    (padding.low > padding.high ? padding.low : padding.high) += missing;
    made_up_difference_ |= missing != 0;
  }

  void FitWindow(const std::vector<DimensionRelation>& relations, Window& window) {
    for (const DimensionRelation& relation : relations) {
      if (relation.kind != RelationKind::kWindowed) continue;
      Sizes from;
      for (const OpDimension each : relation.from) from.push_back(SizeOf(each));
      WindowDimension& along = window[relation.position];
      along = ResizedWindow(along, from);
      const int64_t places = SizeOf(relation.to[0]).size;
      if (PlacesOf(from[0].size, along) == places) continue;
      along.padding_high += Narrowed(Wide(places - 1) * along.stride - Slack(from[0].size, along));
      made_up_difference_ = true;
    }
  }

  const HloInstruction& op_;
  OpShapes& resized_;
  bool made_up_difference_ = false;
};

}  // namespace

bool FitAttributes(const HloInstruction& op, const std::vector<DimensionRelation>& relations,
                   SplitStart split_start, OpShapes& resized) {
  AttributeFitter fitter(op, resized);
  fitter.Fit(relations, split_start);
  return fitter.made_up_difference();
}

}  // namespace hloscope::while_shape
