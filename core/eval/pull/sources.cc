#include "core/eval/pull/sources.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "core/base/status_macros.h"
#include "core/eval/array_view.h"
#include "core/eval/engine/support.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/pull/index_maps.h"

namespace hloscope::eval {
namespace {

// Replaces each of `offsets` by itself plus each of `steps`.
void Spread(Positions& offsets, PositionSpan steps) {
  Positions spread;
  spread.reserve(offsets.size() * steps.size());
  for (const int64_t offset : offsets) {
    for (const int64_t step : steps) spread.push_back(offset + step);
  }
  offsets = std::move(spread);
}

// The positions of the elements whose index is 0 in all dimensions but `along`.
Positions OffsetsAlong(const Shape& array, DimSpan along) {
  const Dims strides = RowMajorStrides(array.dimensions());
  Positions offsets = {0};
  for (const int64_t d : along) {
    Positions steps(array.dimension(d));
    for (size_t i = 0; i < steps.size(); ++i) steps[i] = i * strides[d];
    Spread(offsets, steps);
  }
  return offsets;
}

// The position of the element that has `index` along `dims`, and 0 along the others.
int64_t OffsetOf(const Shape& array, DimSpan dims, DimSpan index) {
  return Offset(index, SelectDims(RowMajorStrides(array.dimensions()), dims));
}

class SourceFinder {
 public:
  SourceFinder(const HloInstruction& op, const Shape& result, PositionSpan elements,
               OperandReader read, int64_t limit)
      : op_(op),
        result_(result),
        elements_(elements),
        read_(read),
        limit_(limit),
        sources_(op.operand_count()) {}

  absl::StatusOr<std::vector<Sources>> Find() && {
    if (!elements_.empty()) HLOSCOPE_RETURN_IF_ERROR(Dispatch());
    return std::move(sources_);
  }

 private:
  const Shape& operand(int64_t number) const { return op_.operand(number)->shape(); }
  void Add(int64_t number, int64_t position) { sources_[number].positions.push_back(position); }
  void AddAt(int64_t number, DimSpan index) {
    Add(number, PositionOf(index, operand(number).dimensions()));
  }
  void AddAll(int64_t number, int64_t base, PositionSpan offsets) {
    for (const int64_t offset : offsets) Add(number, base + offset);
  }

  // Fails before anything of that size is built.
  absl::Status Afford(double each) const {
    return each * elements_.size() > limit_ ? TooManySources() : absl::OkStatus();
  }

  template <typename AddSources>
  absl::Status ForEachPosition(const AddSources& add) {
    for (const int64_t position : elements_) {
      add(position);
      int64_t count = 0;
      for (Sources& each : sources_) {
        each.ends.push_back(each.positions.size());
        count += each.ends.back();
      }
      if (count > limit_) return TooManySources();
    }
    return absl::OkStatus();
  }
  template <typename AddSources>
  absl::Status ForEachIndex(const AddSources& add) {
    return ForEachPosition([&](int64_t position) { add(IndexAt(result_.dimensions(), position)); });
  }

  absl::Status Dispatch() {
    // clang-format off
    switch (DependenceOf(op_)) {
      case Dependence::kNone:        return absl::OkStatus();
      case Dependence::kElementwise: return OfSamePosition();
      case Dependence::kSlabs:       return OfSlab();
      case Dependence::kWhole:       return Refusal(op_, "it cannot be run on single elements");
      default:                       break;
    }
    switch (op_.opcode()) {
      case Opcode::kBitcast:            return OfBitcast();
      case Opcode::kConcatenate:        return OfConcatenate();
      case Opcode::kConvolution:        return OfConvolution();
      case Opcode::kDot:                return OfDot();
      case Opcode::kDynamicSlice:
      case Opcode::kDynamicUpdateSlice: return OfDynamicBox();
      case Opcode::kGather:             return OfGather();
      case Opcode::kPad:                return OfPad();
      case Opcode::kReduce:             return OfReduce();
      case Opcode::kReduceWindow:       return OfReduceWindow();
      case Opcode::kReshape:            return OfSamePosition();
      case Opcode::kScatter:            return OfScatter();
      case Opcode::kSelectAndScatter:   return OfSelectAndScatter();
      default:                          return OfView();
    }
    // clang-format on
  }

  absl::Status OfSamePosition() {
    return ForEachPosition([&](int64_t position) {
      for (int64_t i = 0; i < op_.operand_count(); ++i) Add(i, operand(i).rank() ? position : 0);
    });
  }

  // A broadcast, a reverse, a slice or a transpose.
  absl::Status OfView() {
    const Dims strides = RowMajorStrides(operand(0).dimensions());
    View view = {0, op_.opcode() == Opcode::kBroadcast ? Dims(result_.rank(), 0) : strides};
    for (int64_t d = 0; d < operand(0).rank(); ++d) {
      if (op_.opcode() == Opcode::kSlice) {
        const SliceRange& range = op_.attributes<SliceAttributes>().ranges[d];
        view.offset += range.start * strides[d];
        if (result_.dimension(d) > 1) view.strides[d] *= range.stride;
      } else if (op_.opcode() == Opcode::kTranspose) {
        view.strides[d] = strides[op_.dimensions()[d]];
      } else if (op_.opcode() == Opcode::kBroadcast) {
        if (operand(0).dimension(d) != 1) view.strides[op_.dimensions()[d]] = strides[d];
      } else if (std::ranges::count(op_.dimensions(), d) > 0) {
        view.offset += (result_.dimension(d) - 1) * strides[d];
        view.strides[d] = -strides[d];
      }
    }
    if (operand(0).element_count() == 1) return ForEachPosition([&](int64_t) { Add(0, 0); });
    return ForEachIndex([&](DimSpan index) { Add(0, view.offset + Offset(index, view.strides)); });
  }

  absl::Status OfBitcast() {
    const BitcastMap source_of(result_, operand(0));
    return ForEachPosition([&](int64_t position) {
      if (const int64_t source = source_of(position); source >= 0) Add(0, source);
    });
  }

  absl::Status OfConcatenate() {
    HLOSCOPE_RETURN_IF_ERROR(Afford(op_.operand_count() / 4.0));  // Each has its `ends`.
    const int64_t d = op_.attributes<DimensionAttributes>().dimension;
    return ForEachIndex([&](Dims index) {
      int64_t part = 0;
      while (index[d] >= operand(part).dimension(d)) index[d] -= operand(part++).dimension(d);
      AddAt(part, index);
    });
  }

  absl::Status OfPad() {
    const std::vector<PaddingDimension>& padding = op_.attributes<PadAttributes>().padding;
    return ForEachIndex([&](Dims index) {
      for (size_t d = 0; d < index.size(); ++d) {
        const int64_t size = operand(0).dimension(d);
        const WindowDimension window = {.padding_low = padding[d].low,
                                        .base_dilation = size > 1 ? padding[d].interior + 1 : 1};
        index[d] = UnderTap(window, index[d], 0, size);
        if (index[d] < 0) return Add(1, 0);
      }
      AddAt(0, index);
    });
  }

  absl::Status OfDynamicBox() {
    HLOSCOPE_ASSIGN_OR_RETURN(const Dims start, ClampedStart(op_, read_));
    const bool updates = op_.opcode() == Opcode::kDynamicUpdateSlice;
    return ForEachIndex([&](const Dims& index) {
      for (int64_t i = 1 + updates; i < op_.operand_count(); ++i) {
        for (int64_t k = 0; k < operand(i).element_count(); ++k) Add(i, k);
      }
      Dims moved = index;
      for (size_t d = 0; d < index.size(); ++d) {
        moved[d] += updates ? -start[d] : start[d];
        if (updates && (moved[d] < 0 || moved[d] >= operand(1).dimension(d)))
          return AddAt(0, index);
      }
      AddAt(updates, moved);
    });
  }

  absl::Status OfGather() {
    if (operand(0).element_count() == 0) return ForEachPosition([](int64_t) {});
    const StartIndices starts(op_);
    const Dims& sizes = op_.attributes<GatherAttributes>().slice_sizes;
    Positions vectors;
    for (const int64_t position : elements_) {
      starts.AppendVector(SelectDims(IndexAt(result_.dimensions(), position), starts.batch_dims()),
                          vectors);
    }
    HLOSCOPE_ASSIGN_OR_RETURN(const Literal values, read_(1, vectors));
    return ForEachIndex([&](DimSpan index) {
      const Dims batch = SelectDims(index, starts.batch_dims());
      Dims source = starts.Start(batch, values, std::ssize(sources_[1].positions));
      starts.AppendVector(batch, sources_[1].positions);
      for (size_t d = 0; d < source.size(); ++d) {
        const int64_t last = operand(0).dimension(d) - std::max<int64_t>(sizes[d], 1);
        source[d] = std::clamp<int64_t>(source[d], 0, last);
      }
      for (size_t i = 0; i < starts.window_dims().size(); ++i) {
        source[starts.spanned_dims()[i]] += index[starts.window_dims()[i]];
      }
      AddAt(0, source);
    });
  }

  // The windows of a scatter that fit and may be wanted, ordered by where they start along one
  // dimension.
  struct ScatteredWindows {
    struct Entry {
      int64_t key;
      int64_t number;  // Of its index vector.
      int64_t start;   // As a position.
      auto operator<=>(const Entry&) const = default;
    };
    int64_t reach() const { return sizes.empty() ? 1 : sizes[key_dim]; }

    Dims sizes;
    size_t key_dim = 0;
    std::vector<Entry> entries;
  };

  absl::StatusOr<ScatteredWindows> ReadWindows(const StartIndices& starts) {
    const Dims& bounds = operand(0).dimensions();
    const Shape& updates = operand(starts.operand() + 1);
    ScatteredWindows windows{.sizes = Dims(bounds.size(), 1)};
    if (updates.element_count() == 0) return windows;
    for (size_t i = 0; i < starts.window_dims().size(); ++i) {
      windows.sizes[starts.spanned_dims()[i]] = updates.dimension(starts.window_dims()[i]);
    }
    const auto room = [&](size_t d) { return bounds[d] / windows.sizes[d]; };
    for (size_t d = 0; d < bounds.size(); ++d) {
      if (room(d) > room(windows.key_dim)) windows.key_dim = d;
    }
    const int64_t count = Product(starts.batch_sizes());
    if (count > limit_ / (3 + static_cast<int64_t>(starts.vector_size()))) return TooManySources();
    Positions keys;
    for (const int64_t position : elements_) {
      keys.push_back(bounds.empty() ? 0 : IndexAt(bounds, position)[windows.key_dim]);
    }
    std::ranges::sort(keys);
    Positions vectors;
    Dims batch(starts.batch_sizes().size(), 0);
    do starts.AppendVector(batch, vectors);
    while (NextIndex(starts.batch_sizes(), batch));
    HLOSCOPE_ASSIGN_OR_RETURN(const Literal values, read_(starts.operand(), vectors));
    for (int64_t number = 0; number < count; ++number, NextIndex(starts.batch_sizes(), batch)) {
      const Dims start = starts.Start(batch, values, number * starts.vector_size());
      bool fits = true;
      for (size_t d = 0; d < bounds.size(); ++d) {
        fits &= start[d] >= 0 && start[d] <= bounds[d] - windows.sizes[d];
      }
      const int64_t key = start.empty() ? 0 : start[windows.key_dim];
      const auto next = std::ranges::lower_bound(keys, key);
      if (!fits || next == keys.end() || *next - key >= windows.reach()) continue;
      windows.entries.push_back({key, number, PositionOf(start, bounds)});
    }
    std::ranges::sort(windows.entries);
    return windows;
  }

  absl::Status OfScatter() {
    using Entry = ScatteredWindows::Entry;
    const StartIndices starts(op_);
    const int64_t n = starts.operand();
    HLOSCOPE_ASSIGN_OR_RETURN(const ScatteredWindows windows, ReadWindows(starts));
    return ForEachIndex([&](const Dims& index) {
      for (int64_t i = 0; i < n; ++i) AddAt(i, index);
      const int64_t key = index.empty() ? 0 : index[windows.key_dim];
      std::vector<Entry> near(
          std::ranges::upper_bound(windows.entries, key - windows.reach(), {}, &Entry::key),
          std::ranges::upper_bound(windows.entries, key, {}, &Entry::key));
      std::ranges::sort(near, {}, &Entry::number);
      for (const Entry& window : near) {
        Dims within = IndexAt(result_.dimensions(), window.start);
        bool covers = true;
        for (size_t d = 0; d < index.size(); ++d) {
          within[d] = index[d] - within[d];
          covers &= within[d] >= 0 && within[d] < windows.sizes[d];
        }
        if (!covers) continue;
        const Dims batch = IndexAt(starts.batch_sizes(), window.number);
        starts.AppendVector(batch, sources_[n].positions);
        const int64_t update =
            OffsetOf(operand(n + 1), Joined({starts.batch_dims(), starts.window_dims()}),
                     Joined({batch, SelectDims(within, starts.spanned_dims())}));
        for (int64_t i = 0; i < n; ++i) Add(n + 1 + i, update);
      }
    });
  }

  absl::Status OfReduce() {
    const int64_t n = op_.operand_count() / 2;
    const Dims kept = OtherDims(operand(0).rank(), op_.dimensions());
    const Dims reduced = OtherDims(operand(0).rank(), kept);
    HLOSCOPE_RETURN_IF_ERROR(
        Afford(1.0 * n * Product(SelectDims(operand(0).dimensions(), reduced))));
    const Positions offsets = OffsetsAlong(operand(0), reduced);
    const Dims strides = SelectDims(RowMajorStrides(operand(0).dimensions()), kept);
    return ForEachIndex([&](DimSpan index) {
      for (int64_t i = 0; i < n; ++i) {
        AddAll(i, Offset(index, strides), offsets);
        Add(n + i, 0);
      }
    });
  }

  absl::Status AffordTaps(const Window& window, double each) const {
    for (const WindowDimension& dimension : window) each *= dimension.size;
    return each > limit_ ? TooManySources() : absl::OkStatus();
  }

  // The real elements of operand 0 under the window at `place`.
  Positions UnderWindow(const Window& window, DimSpan place) const {
    const Dims strides = RowMajorStrides(operand(0).dimensions());
    Positions offsets = {0};
    Positions steps;
    for (size_t d = 0; d < window.size(); ++d) {
      steps.clear();
      for (int64_t tap = 0; tap < window[d].size; ++tap) {
        const int64_t under = UnderTap(window[d], place[d], tap, operand(0).dimension(d));
        if (under >= 0) steps.push_back(under * strides[d]);
      }
      Spread(offsets, steps);
    }
    return offsets;
  }

  absl::Status OfReduceWindow() {
    const int64_t n = op_.operand_count() / 2;
    const Window& window = op_.attributes<WindowAttributes>().window;
    HLOSCOPE_RETURN_IF_ERROR(AffordTaps(window, n));
    return ForEachIndex([&](DimSpan index) {
      const Positions under = UnderWindow(window, index);
      for (int64_t i = 0; i < n; ++i) {
        AddAll(i, 0, under);
        Add(n + i, 0);
      }
    });
  }

  // The positions, in operand 1, of the windows that have this element of operand 0 under them.
  Positions WindowsOver(const Window& window, DimSpan index) const {
    const Dims strides = RowMajorStrides(operand(1).dimensions());
    Positions places = {0};
    for (size_t d = 0; d < window.size(); ++d) {
      Positions steps;
      for (int64_t tap = window[d].size - 1; tap >= 0; --tap) {
        const int64_t start = index[d] * window[d].base_dilation + window[d].padding_low -
                              tap * window[d].window_dilation;
        if (start >= 0 && start % window[d].stride == 0 &&
            start / window[d].stride < operand(1).dimension(d)) {
          steps.push_back(start / window[d].stride * strides[d]);
        }
      }
      Spread(places, steps);
    }
    return places;
  }

  absl::Status OfSelectAndScatter() {
    const Window& window = op_.attributes<WindowAttributes>().window;
    const ScalarFunction select(*op_.callees()[0], nullptr);
    if (!select.is_compiled())
      return Refusal(op_, "its selection cannot be run on single elements");
    HLOSCOPE_RETURN_IF_ERROR(AffordTaps(window, 1));
    const auto under = [&](int64_t place) {
      return UnderWindow(window, IndexAt(operand(1).dimensions(), place));
    };
    Positions rivals;
    for (const int64_t position : elements_) {
      for (const int64_t place : WindowsOver(window, IndexAt(result_.dimensions(), position))) {
        std::ranges::copy(under(place), std::back_inserter(rivals));
        if (std::ssize(rivals) > limit_) return TooManySources();
      }
    }
    HLOSCOPE_ASSIGN_OR_RETURN(Literal values, read_(0, rivals));
    values = Convert(std::move(values), select.input_type(0));
    const auto value = [&](size_t i) -> const void* {
      return values.bytes().data() + i * ByteWidth(values.element_type());
    };
    const Positions& seen = sources_[0].positions;
    return ForEachPosition([&](int64_t position) {
      Add(2, 0);
      for (const int64_t place : WindowsOver(window, IndexAt(result_.dimensions(), position))) {
        size_t best = seen.size();
        AddAll(0, 0, under(place));
        for (size_t next = best + 1; next < seen.size(); ++next) {
          uint8_t keeps = 0;
          select.Apply(std::array{value(best), value(next)}.data(),
                       std::array<void*, 1>{&keeps}.data(), 1);
          if (!keeps) best = next;
        }
        if (seen[best] == position) Add(1, place);
      }
    });
  }

  absl::Status OfDot() {
    const DotDimensionNumbers& dot = op_.attributes<DotAttributes>().dimensions;
    HLOSCOPE_RETURN_IF_ERROR(
        Afford(2.0 * Product(SelectDims(operand(0).dimensions(), dot.lhs_contracting))));
    const Dims lhs_free =
        OtherDims(operand(0).rank(), Joined({dot.lhs_batch, dot.lhs_contracting}));
    const Dims rhs_free =
        OtherDims(operand(1).rank(), Joined({dot.rhs_batch, dot.rhs_contracting}));
    const Dims lhs_kept = Joined({dot.lhs_batch, lhs_free});
    const Dims rhs_kept = Joined({dot.rhs_batch, rhs_free});
    const Positions row = OffsetsAlong(operand(0), dot.lhs_contracting);
    const Positions column = OffsetsAlong(operand(1), dot.rhs_contracting);
    return ForEachIndex([&](DimSpan index) {
      const Dims of_rhs = Joined({index.first(dot.rhs_batch.size()), index.last(rhs_free.size())});
      AddAll(0, OffsetOf(operand(0), lhs_kept, index.first(lhs_kept.size())), row);
      AddAll(1, OffsetOf(operand(1), rhs_kept, of_rhs), column);
    });
  }

  absl::Status OfConvolution() {
    const auto& convolution = op_.attributes<ConvolutionAttributes>();
    const ConvolutionDimensionNumbers& labels = convolution.dimensions;
    const int64_t depth = operand(1).dimension(labels.kernel_input_feature);
    HLOSCOPE_RETURN_IF_ERROR(AffordTaps(convolution.window, 2.0 * depth));
    const std::array strides = {RowMajorStrides(operand(0).dimensions()),
                                RowMajorStrides(operand(1).dimensions())};
    const Positions kernel_features = OffsetsAlong(operand(1), {labels.kernel_input_feature});
    Positions input_features(depth);
    for (int64_t i = 0; i < depth; ++i) input_features[i] = i * strides[0][labels.input_feature];
    const int64_t groups = convolution.feature_group_count * convolution.batch_group_count;
    // From one group's part of the input to the next.
    const int64_t group_stride =
        convolution.batch_group_count > 1
            ? result_.dimension(labels.output_batch) * strides[0][labels.input_batch]
            : depth * strides[0][labels.input_feature];
    return ForEachIndex([&](DimSpan index) {
      const int64_t feature = index[labels.output_feature];
      const int64_t group = feature / (result_.dimension(labels.output_feature) / groups);
      Positions input = {index[labels.output_batch] * strides[0][labels.input_batch] +
                         group * group_stride};
      Positions kernel = {feature * strides[1][labels.kernel_output_feature]};
      for (size_t d = 0; d < convolution.window.size(); ++d) {
        const WindowDimension& window = convolution.window[d];
        std::array<Positions, 2> steps;
        for (int64_t tap = 0; tap < window.size; ++tap) {
          const int64_t under = UnderTap(window, index[labels.output_spatial[d]], tap,
                                         operand(0).dimension(labels.input_spatial[d]));
          if (under < 0) continue;
          steps[0].push_back(under * strides[0][labels.input_spatial[d]]);
          steps[1].push_back((window.reversed ? window.size - 1 - tap : tap) *
                             strides[1][labels.kernel_spatial[d]]);
        }
        Spread(input, steps[0]);
        Spread(kernel, steps[1]);
      }
      for (const int64_t base : input) AddAll(0, base, input_features);
      for (const int64_t base : kernel) AddAll(1, base, kernel_features);
    });
  }

  absl::Status OfSlab() {
    std::vector<Dims> independent;
    std::vector<Positions> offsets;
    for (int64_t i = 0; i < op_.operand_count(); ++i) {
      independent.push_back(IndependentDims(op_, operand(i)));
      const Dims mixed = OtherDims(operand(i).rank(), independent[i]);
      HLOSCOPE_RETURN_IF_ERROR(Afford(Product(SelectDims(operand(i).dimensions(), mixed))));
      offsets.push_back(OffsetsAlong(operand(i), mixed));
    }
    const Dims of_result = IndependentDims(op_, result_);
    return ForEachIndex([&](DimSpan index) {
      for (int64_t i = 0; i < op_.operand_count(); ++i) {
        AddAll(i, OffsetOf(operand(i), independent[i], SelectDims(index, of_result)), offsets[i]);
      }
    });
  }

  const HloInstruction& op_;
  const Shape& result_;
  PositionSpan elements_;
  OperandReader read_;
  int64_t limit_;
  std::vector<Sources> sources_;
};

}  // namespace

absl::StatusOr<std::vector<Sources>> SourcesOf(const HloInstruction& op, const Shape& result,
                                               PositionSpan elements, OperandReader read,
                                               int64_t limit) {
  return SourceFinder(op, result, elements, read, limit).Find();
}

absl::Status TooManySources() {
  return absl::ResourceExhaustedError("its elements are each made from millions of others");
}

}  // namespace hloscope::eval
