#include "core/ir/flow/dimension_relations.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/ir/shape/reshape_groups.h"

namespace hloscope {
namespace {

constexpr absl::string_view kKeeps = "keeps";
constexpr absl::string_view kLinesUp = "works element by element along";
constexpr absl::string_view kBatches = "takes one batch entry at a time along";
constexpr absl::string_view kIndexVectors = "reads index vectors along";
constexpr absl::string_view kMakesGroups = "makes groups out of";
constexpr absl::string_view kSharesOut = "shares out among devices";

OpDimension In(int64_t operand, int64_t dimension) {
  return {static_cast<int32_t>(operand), static_cast<int32_t>(dimension)};
}

OpDimension Out(int64_t dimension, int64_t array = 0) {
  return {OpDimension::kResult, static_cast<int32_t>(dimension), static_cast<int32_t>(array)};
}

class RelationLister {
 public:
  explicit RelationLister(const HloInstruction& op) : op_(op) {}

  std::optional<std::vector<DimensionRelation>> List() && {
    if (op_.HasUnknownParts() || !(ListMovement() || ListArithmetic() || ListCollective())) {
      return std::nullopt;
    }
    return std::move(relations_);
  }

 private:
  using enum Opcode;
  using enum DimensionRelation::Kind;

  const Shape& shape(int64_t operand) const { return op_.operand(operand)->shape(); }
  int64_t rank(int64_t operand) const { return shape(operand).rank(); }

  DimensionRelation& Add(DimensionRelation::Kind kind, OpDimensions from, OpDimensions to,
                         absl::string_view role, int64_t position = 0) {
    return relations_.emplace_back(DimensionRelation{kind, std::move(from), std::move(to), role,
                                                     static_cast<int32_t>(position)});
  }
  // That dimension of `count` operands from `first` on, but for scalars.
  OpDimensions Ins(int64_t dimension, int64_t count, int64_t first = 0) const {
    OpDimensions dimensions;
    for (int64_t i = first; i < first + count; ++i) {
      if (dimension < rank(i)) dimensions.push_back(In(i, dimension));
    }
    return dimensions;
  }
  // That dimension of every array of the result.
  OpDimensions Outs(int64_t dimension) const {
    OpDimensions dimensions;
    for (int64_t i = 0, count = op_.shape().LeafCount(); i < count; ++i) {
      dimensions.push_back(Out(dimension, i));
    }
    return dimensions;
  }
  // Sends `dimensions` of an operand to consecutive ones of the result, from `first` on.
  void Keep(int64_t operand, DimSpan dimensions, int64_t first = 0) {
    for (const int64_t d : dimensions) Add(kSame, {In(operand, d)}, Outs(first++), kKeeps);
  }
  void Index(int64_t dimension, OpDimensions window, int64_t extent,
             std::optional<int64_t> start_operand) {
    DimensionRelation& relation =
        Add(kIndexed, {In(0, dimension)}, std::move(window), "takes a window of", dimension);
    relation.extent = extent;
    if (start_operand) relation.start_operand = static_cast<int32_t>(*start_operand);
  }
  void Slide(OpDimensions from, OpDimensions to, int64_t position) {
    const bool is_idle =
        from.size() == 1 && WindowOf(op_, static_cast<int32_t>(position)) == WindowDimension();
    Add(is_idle ? kSame : kWindowed, std::move(from), std::move(to),
        is_idle ? kKeeps : "slides a window along", position);
  }

  // All operands and results line up, but along `special`.
  void Aligned(DimSpan special = {}, DimensionRelation::Kind kind = kSame,
               absl::string_view role = {}) {
    const Shape& result = op_.shape().is_tuple() ? op_.shape().element(0) : op_.shape();
    for (int64_t d = 0; d < result.rank(); ++d) {
      const bool is_special = absl::c_linear_search(special, d);
      Add(is_special ? kind : kSame, Ins(d, op_.operand_count()), Outs(d),
          is_special ? role : (op_.operand_count() > 1 ? kLinesUp : kKeeps), d);
    }
  }

  bool ListMovement() {
    switch (op_.opcode()) {
      case kParameter:
      case kConstant:
      case kIota:
      case kRng:
      case kRngBitGenerator:
      case kGetDimensionSize:
        break;
      case kBitcast:
        return Bitcast();
      case kBitcastConvert:
        BitcastConvert();
        break;
      case kBroadcast:
        for (int64_t d = 0; d < rank(0); ++d) {
          const int64_t to = op_.dimensions()[d];
          if (shape(0).dimension(d) == op_.shape().dimension(to)) Keep(0, {d}, to);
        }
        break;
      case kConcatenate:
        Aligned({op_.attributes<DimensionAttributes>().dimension}, kJoined,
                "joins its operands along");
        break;
      case kDynamicSlice:
        for (int64_t d = 0; d < rank(0); ++d) {
          Index(d, {Out(d)}, op_.shape().dimension(d), std::min(1 + d, op_.operand_count() - 1));
        }
        break;
      case kDynamicUpdateSlice:
        Keep(0, IotaDims(rank(0)));
        for (int64_t d = 0; d < rank(0); ++d) {
          Index(d, {In(1, d)}, shape(1).dimension(d), std::min(2 + d, op_.operand_count() - 1));
        }
        break;
      case kGather:
        Gather();
        break;
      case kPad:
        for (int64_t d = 0; d < rank(0); ++d) {
          const bool pads = op_.attributes<PadAttributes>().padding[d] != PaddingDimension();
          Add(pads ? kPadded : kSame, {In(0, d)}, {Out(d)}, pads ? "pads" : kKeeps, d);
        }
        break;
      case kReshape:
        Regroup(IotaDims(rank(0)), IotaDims(op_.shape().rank()));
        break;
      case kReverse:
        Aligned(op_.dimensions(), kReversed, "reverses");
        break;
      case kScatter:
        Scatter();
        break;
      case kSetDimensionSize:
        Aligned();
        break;
      case kSlice:
        for (int64_t d = 0; d < rank(0); ++d) {
          const bool is_whole =
              op_.attributes<SliceAttributes>().ranges[d] == SliceRange{0, shape(0).dimension(d)};
          Add(is_whole ? kSame : kSliced, {In(0, d)}, {Out(d)},
              is_whole ? "takes all of" : "takes a part of", d);
        }
        break;
      case kTranspose:
        Keep(0, op_.dimensions());
        break;
      default:
        return false;
    }
    return true;
  }

  bool ListArithmetic() {
    switch (op_.opcode()) {
      case kBatchNormGrad:
      case kBatchNormInference:
      case kBatchNormTraining:
        BatchNorm();
        break;
      case kCholesky:
        Keep(0, IotaDims(rank(0) - 2));
        Add(kMixed, {In(0, rank(0) - 2), In(0, rank(0) - 1)}, {Out(rank(0) - 2), Out(rank(0) - 1)},
            "factors square matrices along");
        break;
      case kConvolution:
        Convolution();
        break;
      case kDot:
        Dot();
        break;
      case kFft:
        Fft();
        break;
      case kReduce:
        for (int64_t d = 0, to = 0; d < rank(0); ++d) {
          const bool goes = absl::c_linear_search(op_.dimensions(), d);
          Add(goes ? kReduced : kSame, Ins(d, op_.operand_count() / 2),
              goes ? OpDimensions() : Outs(to++), goes ? "reduces" : kKeeps);
        }
        break;
      case kReduceWindow:
        for (int64_t d = 0; d < rank(0); ++d) {
          if (op_.operand_count() > 2) Add(kSame, Ins(d, op_.operand_count() / 2), {}, kLinesUp);
          Slide({In(0, d)}, Outs(d), d);
        }
        break;
      case kSelectAndScatter:
        Keep(0, IotaDims(rank(0)));
        for (int64_t d = 0; d < rank(0); ++d) Slide({In(0, d)}, {In(1, d)}, d);
        break;
      case kSort:
        Aligned({op_.attributes<SortAttributes>().dimension}, kMixed, "sorts along");
        break;
      case kTopK:
        Keep(0, IotaDims(rank(0) - 1));
        Add(kReduced, {In(0, rank(0) - 1)}, {}, "ranks the elements along");
        Add(kSame, {}, Outs(rank(0) - 1), "gives values and their indices along");
        break;
      case kTriangularSolve:
        TriangularSolve();
        break;
      default:
        if (!IsElementwise(op_.opcode()) && op_.opcode() != kMap) return false;
        Aligned();
    }
    return true;
  }

  // Operand i becomes an array of the result, after the operands that a start keeps.
  bool ListCollective() {
    const Opcode opcode = op_.opcode();
    const bool keeps_operands = opcode == kAllGatherStart || opcode == kCollectivePermuteStart;
    const int64_t count = op_.operand_count();
    const auto* permute = op_.attributes().get_if<CollectivePermuteAttributes>();
    if (!IsCollective(opcode) || opcode == kRaggedAllToAll || OnlyHandsOn(op_, 0) ||
        (permute != nullptr && !permute->slice_sizes.empty()) ||
        op_.shape().LeafCount() < (keeps_operands ? 2 * count : count)) {
      return false;
    }
    const auto* sharded = op_.attributes().get_if<ShardedCollectiveAttributes>();
    for (int64_t i = 0; i < count; ++i) {
      if (!shape(i).is_array()) return false;
      for (int64_t d = 0; d < rank(i); ++d) {
        const bool is_shared_out = sharded != nullptr && sharded->dimension == d;
        Add(is_shared_out         ? kScaled
            : opcode == kAllToAll ? kMixed
                                  : kSame,
            opcode == kAllToAll ? Ins(d, count) : OpDimensions{In(i, d)},
            {Out(d, keeps_operands ? count + i : i)}, is_shared_out ? kSharesOut : kKeeps);
      }
    }
    return true;
  }

  // Both lists of dimension numbers are most major first.
  void Regroup(DimSpan from, DimSpan to) {
    for (const ReshapeGroup& group : ReshapeGroups(SelectDims(shape(0).dimensions(), from),
                                                   SelectDims(op_.shape().dimensions(), to))) {
      DimensionRelation& relation = Add(kRegrouped, {}, {}, "regroups");
      for (const int64_t d : group.from) relation.from.push_back(In(0, from[d]));
      for (const int64_t d : group.to) relation.to.push_back(Out(to[d]));
    }
  }

  // A reshape of the dimensions in the order in which they lie in memory.
  bool Bitcast() {
    if (!shape(0).is_array() || !op_.shape().is_array()) return false;
    Layout from = shape(0).LayoutOrDefault();
    Layout to = op_.shape().LayoutOrDefault();
    if (!from.tiles.empty() || !to.tiles.empty() ||
        shape(0).element_count() != op_.shape().element_count()) {
      return false;
    }
    absl::c_reverse(from.minor_to_major);
    absl::c_reverse(to.minor_to_major);
    Regroup(from.minor_to_major, to.minor_to_major);
    return true;
  }

  void BitcastConvert() {
    const int64_t common = std::min(rank(0), op_.shape().rank());
    Keep(0, IotaDims(common));
    if (rank(0) > common) Add(kFixed, {In(0, common)}, {}, "makes one element of");
    if (op_.shape().rank() > common) Add(kFixed, {}, {Out(common)}, "splits an element along");
  }

  // Gives the dimensions of the indices that count index vectors.
  Dims ListIndices(int64_t operand, int64_t vector_dimension, DimSpan operand_batching,
                   DimSpan indices_batching) {
    if (vector_dimension < rank(operand)) {
      Add(kFixed, {In(operand, vector_dimension)}, {}, kIndexVectors);
    }
    for (size_t i = 0; i < operand_batching.size(); ++i) {
      Add(kSame, {In(0, operand_batching[i]), In(operand, indices_batching[i])}, {}, kBatches);
    }
    return OtherDims(rank(operand), {vector_dimension});
  }

  void Gather() {
    const auto& gather = op_.attributes<GatherAttributes>();
    const int64_t* offset = gather.offset_dims.data();
    for (const int64_t d : OtherDims(rank(0), gather.operand_batching_dims)) {
      Index(d,
            absl::c_linear_search(gather.collapsed_slice_dims, d) ? OpDimensions()
                                                                  : OpDimensions{Out(*offset++)},
            gather.slice_sizes[d],
            absl::c_linear_search(gather.start_index_map, d) ? std::optional(1) : std::nullopt);
    }
    const Dims from = ListIndices(1, gather.index_vector_dim, gather.operand_batching_dims,
                                  gather.start_indices_batching_dims);
    const Dims to = OtherDims(op_.shape().rank(), gather.offset_dims);
    for (size_t i = 0; i < from.size(); ++i) {
      Add(kSame, {In(1, from[i])}, {Out(to[i])}, "reads one slice for each index along");
    }
  }

  void Scatter() {
    const auto& scatter = op_.attributes<ScatterAttributes>();
    const int64_t count = op_.operand_count() / 2;
    const Dims from = ListIndices(count, scatter.index_vector_dim, scatter.input_batching_dims,
                                  scatter.scatter_indices_batching_dims);
    const Dims to = OtherDims(rank(count + 1), scatter.update_window_dims);
    for (size_t i = 0; i < from.size(); ++i) {
      Add(kSame, Ins(to[i], count, count + 1), {}, "writes one update for each index along")
          .from.push_back(In(count, from[i]));
    }
    for (int64_t d = 0; d < rank(0); ++d) Add(kSame, Ins(d, count), Outs(d), kKeeps);
    const int64_t* window = scatter.update_window_dims.data();
    for (const int64_t d : OtherDims(rank(0), scatter.input_batching_dims)) {
      const bool is_indexed = absl::c_linear_search(scatter.scatter_dims_to_operand_dims, d);
      const std::optional<int64_t> start = is_indexed ? std::optional(count) : std::nullopt;
      if (absl::c_linear_search(scatter.inserted_window_dims, d)) {
        Index(d, {}, 1, start);
      } else {
        Index(d, Ins(*window, count, count + 1), shape(count + 1).dimension(*window), start);
        ++window;
      }
    }
  }

  void Dot() {
    const DotDimensionNumbers& dot = op_.attributes<DotAttributes>().dimensions;
    const int64_t batches = std::ssize(dot.lhs_batch);
    for (int64_t i = 0; i < batches; ++i) {
      Add(kSame, {In(0, dot.lhs_batch[i]), In(1, dot.rhs_batch[i])}, {Out(i)}, kBatches);
    }
    for (size_t i = 0; i < dot.lhs_contracting.size(); ++i) {
      Add(kReduced, {In(0, dot.lhs_contracting[i]), In(1, dot.rhs_contracting[i])}, {},
          "sums products along");
    }
    const Dims lhs_free = OtherDims(rank(0), Joined({dot.lhs_batch, dot.lhs_contracting}));
    Keep(0, lhs_free, batches);
    Keep(1, OtherDims(rank(1), Joined({dot.rhs_batch, dot.rhs_contracting})),
         batches + std::ssize(lhs_free));
  }

  // Where a group has one member, as in a depthwise convolution, it is the groups that are counted.
  void Convolution() {
    const auto& convolution = op_.attributes<ConvolutionAttributes>();
    const ConvolutionDimensionNumbers& labels = convolution.dimensions;
    const OpDimension batch = In(0, labels.input_batch);
    const OpDimension features = In(0, labels.input_feature);
    const OpDimension kernel_inputs = In(1, labels.kernel_input_feature);
    const OpDimension kernel_outputs = In(1, labels.kernel_output_feature);
    const auto group = [&](OpDimension whole, OpDimension member) {
      if (member.SizeIn(op_) > 1) {
        Add(kScaled, {whole}, {member}, kMakesGroups);
      } else {
        Add(kScaled, {whole}, {kernel_outputs}, kMakesGroups);
      }
    };
    if (convolution.batch_group_count == 1) {
      Add(kSame, {batch}, {Out(labels.output_batch)}, kBatches);
    } else {
      group(batch, Out(labels.output_batch));
    }
    if (convolution.feature_group_count == 1) {
      Add(kReduced, {features, kernel_inputs}, {}, "sums products along");
    } else {
      group(features, kernel_inputs);
    }
    Add(kSame, {kernel_outputs}, {Out(labels.output_feature)}, "gives one feature for each along");
    for (int64_t i = 0; i < std::ssize(convolution.window); ++i) {
      Slide({In(0, labels.input_spatial[i]), In(1, labels.kernel_spatial[i])},
            {Out(labels.output_spatial[i])}, i);
    }
  }

  // The operands and results of rank 1 have an entry for each feature.
  void BatchNorm() {
    const int64_t feature = op_.attributes<BatchNormAttributes>().feature_index;
    for (int64_t d = 0; d < rank(0); ++d) {
      const bool is_feature = d == feature;
      DimensionRelation& relation =
          Add(is_feature || op_.opcode() == kBatchNormInference ? kSame : kMixed, {}, {Out(d)},
              is_feature ? "normalises each feature along" : kKeeps);
      for (int64_t i = 0; i < op_.operand_count(); ++i) {
        if (rank(i) == rank(0)) {
          relation.from.push_back(In(i, d));
        } else if (is_feature) {
          relation.from.push_back(In(i, 0));
        }
      }
      for (int64_t i = 1; is_feature && i < op_.shape().LeafCount(); ++i) {
        relation.to.push_back(Out(0, i));
      }
    }
  }

  void Fft() {
    const auto& fft = op_.attributes<FftAttributes>();
    const int64_t batches = rank(0) - std::ssize(fft.length);
    const bool is_real = fft.type == FftType::kRfft || fft.type == FftType::kIrfft;
    Keep(0, IotaDims(batches));
    for (int64_t d = batches; d < rank(0); ++d) {
      const bool is_halved = is_real && d == rank(0) - 1;
      Add(is_halved ? kFixed : kMixed, {In(0, d)}, {Out(d)},
          is_halved ? "keeps half the spectrum of" : "transforms");
    }
  }

  void TriangularSolve() {
    const int64_t rows = rank(0) - 2;
    const int64_t solved = op_.attributes<TriangularSolveAttributes>().left_side ? rows : rows + 1;
    for (int64_t d = 0; d < rows; ++d) Add(kSame, Ins(d, 2), {Out(d)}, kBatches);
    Add(kMixed, {In(0, rows), In(0, rows + 1), In(1, solved)}, {Out(solved)},
        "solves for the unknowns along");
    Keep(1, {2 * rows + 1 - solved}, 2 * rows + 1 - solved);
  }

  const HloInstruction& op_;
  std::vector<DimensionRelation> relations_;
};

}  // namespace

ValuePart OpDimension::ArrayIn(const HloInstruction& op) const {
  if (!is_result()) return {op.operand(operand)};
  ValuePart part{&op};
  if (!op.shape().is_tuple()) return part;
  int32_t number = 0;
  op.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape&) {
    if (number++ == array) part.index = index;
  });
  return part;
}

std::optional<std::vector<DimensionRelation>> DimensionRelations(const HloInstruction& op) {
  return RelationLister(op).List();
}

bool DropOnes(const HloInstruction& op, DimensionRelation& group) {
  for (OpDimensions* side : {&group.from, &group.to}) {
    side->erase(std::remove_if(side->begin(), side->end(),
                               [&](OpDimension each) { return each.SizeIn(op) == 1; }),
                side->end());
  }
  return group.from.size() == 1 && group.to.size() == 1;
}

const WindowDimension& WindowOf(const HloInstruction& op, int32_t position) {
  if (const auto* call = op.attributes().get_if<CustomCallAttributes>()) {
    return call->window[position];
  }
  const auto* convolution = op.attributes().get_if<ConvolutionAttributes>();
  return (convolution ? convolution->window : op.attributes<WindowAttributes>().window)[position];
}

}  // namespace hloscope
