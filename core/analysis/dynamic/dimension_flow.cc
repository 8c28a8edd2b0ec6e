#include "core/analysis/dynamic/dimension_flow.h"

#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/string_view.h>

#include "core/base/status_macros.h"
#include "core/ir/flow/dimension_relations.h"

namespace hloscope {
namespace {

bool Resizes(const WindowDimension& window) {
  return window.stride != 1 || window.base_dilation != 1 ||
         window.padding_low + window.padding_high != (window.size - 1) * window.window_dilation;
}

// Reads the flows off an op's relations. It ignores static dimensions, so a rule need not ask.
class Flows {
 public:
  Flows(const HloInstruction& op, absl::Span<const Shape> operands)
      : op_(op), operands_(operands) {}

  absl::StatusOr<std::vector<DimensionFlow>> Find() && {
    if (const auto* convolution = op_.attributes().get_if<ConvolutionAttributes>()) {
      RefuseGroups(*convolution);
    }
    const std::vector<DimensionRelation> relations = *DimensionRelations(op_);
    for (const DimensionRelation& relation : relations) Through(relation);
    HLOSCOPE_RETURN_IF_ERROR(status_);
    return std::move(flows_);
  }

 private:
  using enum DimensionRelation::Kind;

  bool IsDynamic(OpDimension each) const {
    return operands_[each.operand].is_dynamic_dimension(each.dimension);
  }
  void Follow(OpDimension from, OpDimension to, bool is_resized = false) {
    if (to.is_result() && IsDynamic(from)) {
      flows_.push_back({from.operand, from.dimension, to.dimension, is_resized});
    }
  }
  void Refuse(OpDimension each, absl::string_view role) {
    if (!IsDynamic(each)) return;
    status_.Update(Invalid("%s dimension %d of %s, which is dynamic", role, each.dimension,
                           op_.operand(each.operand)->Ref()));
  }

  void Through(const DimensionRelation& relation) {
    const auto& [kind, from, to, role, position, extent, start] = relation;
    if (kind == kRegrouped) return ThroughReshape(relation);
    if (kind == kIndexed) return ThroughWindowOfOperand(relation);
    if (kind == kFixed || (kind == kReduced && op_.opcode() == Opcode::kTopK)) {
      for (const OpDimension each : from) Refuse(each, role);
    } else if (to.empty() || kind == kScaled) {
      return;
    } else if (op_.opcode() == Opcode::kReduceWindow) {
      for (int32_t i = 0; i < op_.operand_count() / 2; ++i) {
        Follow({i, position}, to[0], Resizes(WindowOf(op_, position)));
      }
    } else if (kind == kWindowed) {
      Follow(from[0], to[0], Resizes(WindowOf(op_, position)));
      if (from.size() > 1) Refuse(from[1], "slides a window as large as");
    } else if (kind == kSliced) {
      const SliceRange& range = op_.attributes<SliceAttributes>().ranges[position];
      if (range.limit - range.start != 1) Follow(from[0], to[0], true);
    } else {
      for (const OpDimension each : from) Follow(each, to[0], !relation.HasOneSize());
    }
  }

  // Of a dynamic dimension a slice may take everything, or one element.
  void ThroughWindowOfOperand(const DimensionRelation& relation) {
    const OpDimension array = relation.from[0];
    const bool is_whole = relation.extent == array.SizeIn(op_);
    for (const OpDimension window : relation.to) {
      if (op_.opcode() == Opcode::kScatter) {
        const int32_t input = window.operand - static_cast<int32_t>(op_.operand_count() / 2) - 1;
        if (!is_whole || !IsDynamic({input, array.dimension})) {
          Refuse(window, "has a window unlike its input in");
        }
      } else if (is_whole) {
        Follow(array, window);
      } else if (window.is_result() && relation.extent != 1) {
        Refuse(array, "takes neither all nor one element of");
      }
    }
  }

  void RefuseGroups(const ConvolutionAttributes& convolution) {
    const ConvolutionDimensionNumbers& labels = convolution.dimensions;
    const auto refuse = [&](int32_t operand, int64_t dimension) {
      Refuse({operand, static_cast<int32_t>(dimension)}, "makes groups out of");
    };
    if (convolution.batch_group_count != 1) refuse(0, labels.input_batch);
    if (convolution.batch_group_count != 1 || convolution.feature_group_count != 1) {
      refuse(0, labels.input_feature);
      refuse(1, labels.kernel_input_feature);
      refuse(1, labels.kernel_output_feature);
    }
  }

  // The dimension of the result that takes up the slack when the operand's part of a group shrinks.
  std::optional<OpDimension> DynamicPartOf(const OpDimensions& group) const {
    OpDimensions marked;
    OpDimensions wide;
    for (const OpDimension each : group) {
      if (each.dimension == op_.attributes<ReshapeAttributes>().inferred_dimension) return each;
      if (op_.shape().is_dynamic_dimension(each.dimension)) marked.push_back(each);
      if (each.SizeIn(op_) != 1) wide.push_back(each);
    }
    const OpDimensions& candidates = !marked.empty() ? marked : !wide.empty() ? wide : group;
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
  }

  void ThroughReshape(const DimensionRelation& group) {
    const std::optional<OpDimension> to = DynamicPartOf(group.to);
    const auto dynamic_count =
        absl::c_count_if(group.from, [&](OpDimension each) { return IsDynamic(each); });
    for (const OpDimension from : group.from) {
      if (to) {
        Follow(from, *to, dynamic_count > 1 || from.SizeIn(op_) != to->SizeIn(op_));
      } else {
        Refuse(from, "does not say which one dimension takes the size of");
      }
    }
  }

  const HloInstruction& op_;
  absl::Span<const Shape> operands_;
  std::vector<DimensionFlow> flows_;
  absl::Status status_;
};

}  // namespace

bool HasDimensionFlows(const HloInstruction& op) {
  using enum Opcode;
  // Those whose padding is known to be harmless, or to be made so by the dynamic padder.
  constexpr Opcode kKnown[] = {
      kBitcastConvert, kConvolution,      kDot,  kIota, kMap, kReduce, kReduceWindow,
      kScatter,        kSelectAndScatter, kSort, kTopK};
  const Opcode opcode = op.opcode();
  const bool moves = Info(opcode).category == OpCategory::kMovement && opcode != kDynamicReshape;
  return !op.HasUnknownParts() &&
         (IsElementwise(opcode) || moves || absl::c_linear_search(kKnown, opcode));
}

absl::StatusOr<std::vector<DimensionFlow>> DimensionFlows(const HloInstruction& op,
                                                          absl::Span<const Shape> operands) {
  if (!HasDimensionFlows(op)) return Invalid("has no rule for an operand with a dynamic dimension");
  return Flows(op, operands).Find();
}

bool IsConstantBound(const HloInstruction& size, int64_t bound) {
  const Literal* value = size.literal();
  return value != nullptr && value->shape().is_scalar() && IsInteger(value->element_type()) &&
         value->GetInteger(0) == bound;
}

}  // namespace hloscope
