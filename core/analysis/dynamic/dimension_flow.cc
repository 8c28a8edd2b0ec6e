#include "core/analysis/dynamic/dimension_flow.h"

#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/string_view.h>

#include "core/base/status_macros.h"
#include "core/ir/shape/reshape_groups.h"

namespace hloscope {
namespace {

// Collects the flows of one op. It ignores static dimensions, so a rule need not ask.
class Flows {
 public:
  Flows(const HloInstruction& op, absl::Span<const Shape> operands)
      : op_(op), operands_(operands) {}

  const HloInstruction& op() const { return op_; }
  const Shape& shape(int64_t operand) const { return operands_[operand]; }

  void Follow(int64_t operand, int64_t from, int64_t to, bool is_resized = false) {
    if (shape(operand).is_dynamic_dimension(from))
      flows_.push_back({operand, from, to, is_resized});
  }
  // Sends `dimensions` to consecutive ones of the result, from `first` on.
  void FollowInOrder(int64_t operand, DimSpan dimensions, int64_t first = 0) {
    for (const int64_t from : dimensions) Follow(operand, from, first++);
  }
  void FollowAll(int64_t operand) { FollowInOrder(operand, IotaDims(shape(operand).rank())); }
  void Refuse(int64_t operand, int64_t dimension, absl::string_view role) {
    if (!shape(operand).is_dynamic_dimension(dimension)) return;
    status_.Update(Invalid("%s dimension %d of %s, which is dynamic", role, dimension,
                           op_.operand(operand)->Ref()));
  }

  absl::StatusOr<std::vector<DimensionFlow>> Finish() && {
    HLOSCOPE_RETURN_IF_ERROR(status_);
    return std::move(flows_);
  }

 private:
  const HloInstruction& op_;
  absl::Span<const Shape> operands_;
  std::vector<DimensionFlow> flows_;
  absl::Status status_;
};

bool Resizes(const WindowDimension& window) {
  return window.stride != 1 || window.base_dilation != 1 ||
         window.padding_low + window.padding_high != (window.size - 1) * window.window_dilation;
}

void ThroughElementwise(Flows& flows) {
  for (int64_t i = 0; i < flows.op().operand_count(); ++i) flows.FollowAll(i);
}

void ThroughFirstOperand(Flows& flows) { flows.FollowAll(0); }

void ThroughBitcastConvert(Flows& flows) {
  for (int64_t d = 0; d < flows.shape(0).rank(); ++d) {
    if (d < flows.op().shape().rank()) {
      flows.Follow(0, d, d);
    } else {
      flows.Refuse(0, d, "makes one element of");
    }
  }
}

void ThroughBroadcast(Flows& flows) {
  for (int64_t d = 0; d < flows.shape(0).rank(); ++d) {
    const int64_t to = flows.op().dimensions()[d];
    if (flows.shape(0).dimension(d) == flows.op().shape().dimension(to)) flows.Follow(0, d, to);
  }
}

void ThroughTranspose(Flows& flows) { flows.FollowInOrder(0, flows.op().dimensions()); }

void ThroughConcatenate(Flows& flows) {
  const int64_t joined = flows.op().attributes<DimensionAttributes>().dimension;
  for (int64_t i = 0; i < flows.op().operand_count(); ++i) {
    for (int64_t d = 0; d < flows.shape(i).rank(); ++d) flows.Follow(i, d, d, d == joined);
  }
}

void ThroughPad(Flows& flows) {
  const auto& padding = flows.op().attributes<PadAttributes>().padding;
  for (int64_t d = 0; d < padding.size(); ++d) {
    flows.Follow(0, d, d, padding[d] != PaddingDimension());
  }
}

void ThroughSlice(Flows& flows) {
  const auto& ranges = flows.op().attributes<SliceAttributes>().ranges;
  for (int64_t d = 0; d < ranges.size(); ++d) {
    const bool is_whole = ranges[d] == SliceRange{0, flows.shape(0).dimension(d)};
    if (is_whole || ranges[d].limit - ranges[d].start != 1) flows.Follow(0, d, d, !is_whole);
  }
}

// Of a dynamic dimension a slice may take everything, or one element.
void ThroughWindowOfOperand(Flows& flows, int64_t from, int64_t slice_size, int64_t to) {
  if (slice_size == flows.shape(0).dimension(from)) {
    flows.Follow(0, from, to);
  } else if (slice_size != 1) {
    flows.Refuse(0, from, "takes neither all nor one element of");
  }
}

void ThroughDynamicSlice(Flows& flows) {
  const Dims& sizes = flows.op().attributes<DynamicSliceAttributes>().sizes;
  for (int64_t d = 0; d < sizes.size(); ++d) ThroughWindowOfOperand(flows, d, sizes[d], d);
}

void ThroughGather(Flows& flows) {
  const auto& gather = flows.op().attributes<GatherAttributes>();
  const Dims sliced = OtherDims(
      flows.shape(0).rank(), Joined({gather.collapsed_slice_dims, gather.operand_batching_dims}));
  for (int64_t i = 0; i < sliced.size(); ++i) {
    ThroughWindowOfOperand(flows, sliced[i], gather.slice_sizes[sliced[i]], gather.offset_dims[i]);
  }
  const int64_t index_rank = flows.shape(1).rank();
  const Dims from = OtherDims(index_rank, {gather.index_vector_dim});
  const Dims to = OtherDims(flows.op().shape().rank(), gather.offset_dims);
  for (int64_t i = 0; i < from.size(); ++i) flows.Follow(1, from[i], to[i]);
  if (gather.index_vector_dim < index_rank) {
    flows.Refuse(1, gather.index_vector_dim, "reads index vectors along");
  }
}

void ThroughScatter(Flows& flows) {
  const auto& scatter = flows.op().attributes<ScatterAttributes>();
  const int64_t count = flows.op().operand_count() / 2;
  if (scatter.index_vector_dim < flows.shape(count).rank()) {
    flows.Refuse(count, scatter.index_vector_dim, "reads index vectors along");
  }
  const Dims windowed = OtherDims(
      flows.shape(0).rank(), Joined({scatter.inserted_window_dims, scatter.input_batching_dims}));
  for (int64_t i = 0; i < count; ++i) {
    flows.FollowAll(i);
    const int64_t updates = count + 1 + i;
    for (int64_t w = 0; w < windowed.size(); ++w) {
      const int64_t along = scatter.update_window_dims[w];
      const bool is_whole =
          flows.shape(updates).dimension(along) == flows.shape(i).dimension(windowed[w]);
      if (!is_whole || !flows.shape(i).is_dynamic_dimension(windowed[w])) {
        flows.Refuse(updates, along, "has a window unlike its input in");
      }
    }
  }
}

void ThroughReduce(Flows& flows) {
  const Dims kept = OtherDims(flows.shape(0).rank(), flows.op().dimensions());
  for (int64_t i = 0; i < flows.op().operand_count() / 2; ++i) flows.FollowInOrder(i, kept);
}

void ThroughReduceWindow(Flows& flows) {
  const Window& window = flows.op().attributes<WindowAttributes>().window;
  for (int64_t i = 0; i < flows.op().operand_count() / 2; ++i) {
    for (int64_t d = 0; d < window.size(); ++d) flows.Follow(i, d, d, Resizes(window[d]));
  }
}

void ThroughTopK(Flows& flows) {
  const int64_t last = flows.shape(0).rank() - 1;
  flows.FollowInOrder(0, IotaDims(last));
  flows.Refuse(0, last, "ranks the elements along");
}

void ThroughDot(Flows& flows) {
  const DotDimensionNumbers& dot = flows.op().attributes<DotAttributes>().dimensions;
  const Dims lhs_free =
      OtherDims(flows.shape(0).rank(), Joined({dot.lhs_batch, dot.lhs_contracting}));
  const Dims rhs_free =
      OtherDims(flows.shape(1).rank(), Joined({dot.rhs_batch, dot.rhs_contracting}));
  flows.FollowInOrder(0, Joined({dot.lhs_batch, lhs_free}));
  flows.FollowInOrder(1, dot.rhs_batch);
  flows.FollowInOrder(1, rhs_free, dot.lhs_batch.size() + lhs_free.size());
}

void ThroughConvolution(Flows& flows) {
  const auto& convolution = flows.op().attributes<ConvolutionAttributes>();
  const ConvolutionDimensionNumbers& labels = convolution.dimensions;
  flows.Follow(0, labels.input_batch, labels.output_batch);
  flows.Follow(1, labels.kernel_output_feature, labels.output_feature);
  for (int64_t i = 0; i < convolution.window.size(); ++i) {
    flows.Follow(0, labels.input_spatial[i], labels.output_spatial[i],
                 Resizes(convolution.window[i]));
    flows.Refuse(1, labels.kernel_spatial[i], "slides a window as large as");
  }
  constexpr absl::string_view kGrouped = "makes groups out of";
  if (convolution.batch_group_count != 1) flows.Refuse(0, labels.input_batch, kGrouped);
  if (convolution.batch_group_count != 1 || convolution.feature_group_count != 1) {
    flows.Refuse(0, labels.input_feature, kGrouped);
    flows.Refuse(1, labels.kernel_input_feature, kGrouped);
    flows.Refuse(1, labels.kernel_output_feature, kGrouped);
  }
}

// The dimension of the result that takes up the slack when the operand's part of a group shrinks.
std::optional<int64_t> DynamicPartOf(const HloInstruction& reshape, const ReshapeGroup& group) {
  const int64_t inferred = reshape.attributes<ReshapeAttributes>().inferred_dimension;
  if (absl::c_linear_search(group.to, inferred)) return inferred;
  Dims marked;
  Dims wide;
  for (const int64_t d : group.to) {
    if (reshape.shape().is_dynamic_dimension(d)) marked.push_back(d);
    if (reshape.shape().dimension(d) != 1) wide.push_back(d);
  }
  const Dims& candidates = !marked.empty() ? marked : !wide.empty() ? wide : group.to;
  return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

void ThroughReshape(Flows& flows) {
  const Shape& result = flows.op().shape();
  for (const ReshapeGroup& group :
       ReshapeGroups(flows.shape(0).dimensions(), result.dimensions())) {
    const std::optional<int64_t> to = DynamicPartOf(flows.op(), group);
    const auto dynamic_count = absl::c_count_if(
        group.from, [&](int64_t d) { return flows.shape(0).is_dynamic_dimension(d); });
    for (const int64_t from : group.from) {
      if (to) {
        flows.Follow(0, from, *to,
                     dynamic_count > 1 || flows.shape(0).dimension(from) != result.dimension(*to));
      } else {
        flows.Refuse(0, from, "does not say which one dimension takes the size of");
      }
    }
  }
}

using FlowRule = void (*)(Flows&);

FlowRule RuleFor(const HloInstruction& op) {
  if (op.HasUnknownParts()) return nullptr;
  switch (op.opcode()) {
    case Opcode::kIota:
    case Opcode::kMap:
    case Opcode::kSort:
      return ThroughElementwise;
    case Opcode::kDynamicUpdateSlice:
    case Opcode::kReverse:
    case Opcode::kSelectAndScatter:
      return ThroughFirstOperand;
    case Opcode::kBitcastConvert:
      return ThroughBitcastConvert;
    case Opcode::kBroadcast:
      return ThroughBroadcast;
    case Opcode::kConcatenate:
      return ThroughConcatenate;
    case Opcode::kConvolution:
      return ThroughConvolution;
    case Opcode::kDot:
      return ThroughDot;
    case Opcode::kDynamicSlice:
      return ThroughDynamicSlice;
    case Opcode::kGather:
      return ThroughGather;
    case Opcode::kPad:
      return ThroughPad;
    case Opcode::kReduce:
      return ThroughReduce;
    case Opcode::kReduceWindow:
      return ThroughReduceWindow;
    case Opcode::kReshape:
      return ThroughReshape;
    case Opcode::kScatter:
      return ThroughScatter;
    case Opcode::kSlice:
      return ThroughSlice;
    case Opcode::kTopK:
      return ThroughTopK;
    case Opcode::kTranspose:
      return ThroughTranspose;
    default:
      return IsElementwise(op.opcode()) ? ThroughElementwise : nullptr;
  }
}

}  // namespace

bool HasDimensionFlows(const HloInstruction& op) { return RuleFor(op) != nullptr; }

absl::StatusOr<std::vector<DimensionFlow>> DimensionFlows(const HloInstruction& op,
                                                          absl::Span<const Shape> operands) {
  const FlowRule rule = RuleFor(op);
  if (rule == nullptr) return Invalid("has no rule for an operand with a dynamic dimension");
  Flows flows(op, operands);
  rule(flows);
  return std::move(flows).Finish();
}

bool PassesValueOn(const HloInstruction& op) {
  switch (op.opcode()) {
    case Opcode::kAddDependency:
    case Opcode::kCopy:
    case Opcode::kDomain:
    case Opcode::kOptimizationBarrier:
      return true;
    default:
      return op.IsCustomCall("Sharding") && op.operand_count() == 1 &&
             Compatible(op.shape(), op.operand(0)->shape());
  }
}

bool IsConstantBound(const HloInstruction& size, int64_t bound) {
  const Literal* value = size.literal();
  return value != nullptr && value->shape().is_scalar() && IsInteger(value->element_type()) &&
         value->GetInteger(0) == bound;
}

}  // namespace hloscope
