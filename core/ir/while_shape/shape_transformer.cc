#include "core/ir/while_shape/shape_transformer.h"

#include <optional>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/numeric/int128.h>

#include "core/base/status_macros.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/module.h"
#include "core/ir/while_shape/frames.h"

namespace hloscope {
namespace {

using enum Opcode;

const Shape& OldOperand(const HloInstruction& user, int64_t operand) {
  return user.operand(operand)->shape();
}

// Operands of one group that had the same element type must still have.
int64_t TypeGroup(const HloInstruction& user, int64_t operand) {
  const int64_t half = user.operand_count() / 2;
  switch (user.opcode()) {
    case kSelect:
    case kDynamicSlice:
      return operand == 0 ? 0 : 1;
    case kDynamicUpdateSlice:
      return operand < 2 ? 0 : 1;
    case kReduce:
    case kReduceWindow:
      return operand % half;
    case kScatter:
      return operand % (half + 1);
    case kConcatenate:
    case kPad:
    case kSelectAndScatter:
    case kBatchNormTraining:
    case kBatchNormInference:
    case kBatchNormGrad:
      return 0;
    default:
      const bool uniform = IsElementwise(user.opcode()) || IsContraction(user.opcode());
      return uniform ? 0 : operand;
  }
}

// Whether operands of one rank line up dimension by dimension.
bool AlignsOperands(Opcode opcode) {
  return IsElementwise(opcode) ||
         absl::c_linear_search(std::initializer_list<Opcode>{kConcatenate, kDynamicUpdateSlice,
                                                             kReduce, kReduceWindow, kSort, kMap},
                               opcode);
}

// `follower`, in which each dimension that spanned one of `before` spans that of `after`.
Shape FollowDimensions(Shape follower, const Shape& before, const Shape& after, int64_t except) {
  if (!after.is_array() || follower.rank() != before.rank()) return follower;
  if (after.rank() != before.rank()) {
    const bool spanned = follower.dimensions() == before.dimensions();
    return spanned ? follower.WithDimensions(after.dimensions()) : follower;
  }
  for (int64_t i = 0; i < before.rank(); ++i) {
    if (i != except && follower.dimension(i) == before.dimension(i) &&
        after.dimension(i) != before.dimension(i)) {
      follower = follower.WithDimension(i, after.dimension(i));
    }
  }
  return follower;
}

void FollowOperands(const HloInstruction& user, OpShapes& op) {
  // The last operand of each type group whose type changed, and the last whose dimensions did.
  std::vector<std::optional<int64_t>> type_leaders(user.operand_count());
  std::optional<int64_t> size_leader;
  for (int64_t i = 0; i < user.operand_count(); ++i) {
    if (!op.operands[i].is_array()) continue;
    if (op.operands[i].element_type() != OldOperand(user, i).element_type()) {
      type_leaders[TypeGroup(user, i)] = i;
    }
    if (op.operands[i].dimensions() != OldOperand(user, i).dimensions()) size_leader = i;
  }
  const int64_t joined =
      user.opcode() == kConcatenate ? user.attributes<DimensionAttributes>().dimension : -1;
  for (int64_t i = 0; i < user.operand_count(); ++i) {
    Shape& operand = op.operands[i];
    const Shape& old = OldOperand(user, i);
    if (!operand.is_array()) continue;
    if (const std::optional<int64_t> leader = type_leaders[TypeGroup(user, i)];
        leader && old.element_type() == OldOperand(user, *leader).element_type()) {
      operand = operand.WithElementType(op.operands[*leader].element_type());
    }
    if (size_leader && AlignsOperands(user.opcode()) && operand.dimensions() == old.dimensions()) {
      operand = FollowDimensions(operand, OldOperand(user, *size_leader), op.operands[*size_leader],
                                 joined);
    }
  }
}

// Each changed dimension of the operand scales the one of the result that it lands in, or the
// first of those that it is split into.
Shape FollowReshape(const Shape& result, const Shape& before, const Shape& after) {
  if (before.rank() != after.rank() || before.IsUnbounded() || after.IsUnbounded() ||
      result.IsUnbounded() || before.element_count() == 0) {
    return result;
  }
  const auto elements_before = [](const Shape& shape, int64_t dimension) {
    return Product(DimSpan(shape.dimensions()).first(dimension));
  };
  Shape followed = result;
  for (int64_t i = 0; i < before.rank(); ++i) {
    if (before.dimension(i) == after.dimension(i)) continue;
    const int64_t offset = elements_before(before, i);
    for (int64_t k = 0; k < result.rank(); ++k) {
      const bool same =
          elements_before(result, k) == offset && result.dimension(k) == before.dimension(i);
      if (!same && elements_before(result, k + 1) <= offset) continue;
      const absl::int128 scaled = absl::int128(followed.dimension(k)) * after.dimension(i);
      if (scaled % before.dimension(i) == 0 &&
          scaled / before.dimension(i) <= after.element_count()) {
        followed = followed.WithDimension(k, static_cast<int64_t>(scaled / before.dimension(i)),
                                          result.is_dynamic_dimension(k));
      }
      break;
    }
  }
  return followed;
}

// Gives whether any size that spanned a dimension of the operand had to follow it.
bool FollowSizes(const HloInstruction& user, OpShapes& op) {
  const Shape& before = OldOperand(user, 0);
  const Shape& after = op.operands[0];
  if (before.rank() != after.rank() || before.dimensions() == after.dimensions()) return false;
  bool followed = false;
  const auto follow = [&](int64_t& size, int64_t dimension) {
    if (size != before.dimension(dimension) || size == after.dimension(dimension)) return;
    size = after.dimension(dimension);
    followed = true;
  };
  if (user.opcode() == kDynamicSlice) {
    auto slice = user.attributes<DynamicSliceAttributes>();
    for (int64_t i = 0; i < before.rank(); ++i) follow(slice.sizes[i], i);
    op.attributes = std::move(slice);
  } else if (user.opcode() == kSlice) {
    auto slice = user.attributes<SliceAttributes>();
    for (int64_t i = 0; i < before.rank(); ++i) {
      if (slice.ranges[i].start == 0) follow(slice.ranges[i].limit, i);
    }
    op.attributes = std::move(slice);
  } else if (user.opcode() == kGather) {
    auto gather = user.attributes<GatherAttributes>();
    for (const int64_t i : OtherDims(before.rank(), gather.collapsed_slice_dims)) {
      if (!absl::c_linear_search(gather.operand_batching_dims, i)) follow(gather.slice_sizes[i], i);
    }
    op.attributes = std::move(gather);
  }
  return followed;
}

// Adjusts the parts of the result that the operands leave open.
void FollowResult(const HloInstruction& user, OpShapes& op) {
  const Shape& before = OldOperand(user, 0);
  const Shape& after = op.operands[0];
  Shape& result = *op.declared;
  if (!after.is_array() || !result.is_array()) return;
  if (user.opcode() == kReshape) {
    result = FollowReshape(result, before, after);
  } else if (user.opcode() == kBroadcast && before.rank() == after.rank()) {
    for (int64_t i = 0; i < after.rank(); ++i) {
      result = result.WithDimension(user.dimensions()[i], after.dimension(i));
    }
  } else if (user.opcode() == kCustomCall) {
    result = after;
  } else if (user.opcode() != kConvert && result.element_type() == before.element_type()) {
    result = result.WithElementType(after.element_type());
  }
}

// After scheduling, a backend counts on the layouts that it assigned to each op's operands.
bool UpsetsAssignedLayouts(const HloInstruction& user, const OpShapes& op) {
  if (!user.parent()->parent()->header().is_scheduled || user.opcode() == kCall ||
      user.opcode() == kConditional || user.opcode() == kCopy ||
      user.opcode() == kOptimizationBarrier) {
    return false;
  }
  for (int64_t i = 0; i < user.operand_count(); ++i) {
    const Shape& before = OldOperand(user, i);
    if (!EqualInMemory(op.operands[i].WithLayoutsOf(before), op.operands[i])) return true;
  }
  return false;
}

// Where inference would succeed, but only because it takes the declared shape on trust, or does
// not look at layouts.
absl::Status CheckInferable(const HloInstruction& user, const OpShapes& op) {
  const auto* fusion = user.attributes().get_if<FusionAttributes>();
  if (while_shape::IsKernel(user)) {
    return Invalid("What %s does with another shape is known only to its backend.", user.Ref());
  }
  if (fusion != nullptr && !fusion->aliasing.empty()) {
    return Invalid("%s shares memory between its operands and its result.", user.Ref());
  }
  if (user.opcode() == kRng) return Invalid("%s has a side effect.", user.Ref());
  if ((Info(user.opcode()).traits & OpcodeInfo::kSideEffect) || user.opcode() == kCopyStart ||
      user.opcode() == kCopyDone || user.attributes().get_if<AsyncAttributes>() != nullptr) {
    return Invalid("%s is one end of an exchange whose other end expects the old shape.",
                   user.Ref());
  }
  if (UpsetsAssignedLayouts(user, op)) {
    return Invalid("The module is scheduled, so %s counts on the layouts that its operands have.",
                   user.Ref());
  }
  if (user.operand_count() == 0) return absl::OkStatus();
  const Shape& before = OldOperand(user, 0);
  const Shape& after = op.operands[0];
  if (user.opcode() == kBitcastConvert && before.element_type() != after.element_type()) {
    return Invalid("%s reads the bits of its operand, which another type would change.",
                   user.Ref());
  }
  if (user.opcode() == kBitcast &&
      (!after.is_array() || user.shape().element_type() != before.element_type() ||
       !EqualInMemory(before.WithElementType(after.element_type()), after))) {
    return Invalid(
        "%s reads memory as it lies, so other dimensions or another layout would scramble it.",
        user.Ref());
  }
  if (const auto* sharded = user.attributes().get_if<ShardedCollectiveAttributes>();
      sharded != nullptr && after.rank() == before.rank() &&
      after.dimension(sharded->dimension) != before.dimension(sharded->dimension)) {
    return Invalid("%s shares out the dimension that changes among devices.", user.Ref());
  }
  return absl::OkStatus();
}

class Default final : public ShapeTransformer {
 public:
  absl::StatusOr<std::string> Transform(const HloInstruction&, OpShapes&) const override {
    return Invalid(
        "The default transformer passes only through tuples, their elements and nested loops.");
  }
};

class Infer : public ShapeTransformer {
 public:
  absl::StatusOr<std::string> Transform(const HloInstruction& user, OpShapes& op) const override {
    HLOSCOPE_RETURN_IF_ERROR(CheckInferable(user, op));
    if (IsCallLike(user)) {
      return "Its result is that of the computation that it calls.";
    }
    FollowOperands(user, op);
    FollowResult(user, op);
    if (FollowSizes(user, op)) return "Its slice spanned a dimension that changes, and still does.";
    if (user.opcode() == kDynamicUpdateSlice) {
      return "An update may be of any size that fits, and the result has the shape of the array "
             "that it is written into.";
    }
    return absl::StrFormat("Shape inference for %s accepts the new operands.",
                           Spelling(user.opcode()));
  }
  bool RemakesConstants() const override { return true; }
};

class Follow final : public Infer {
 public:
  bool FollowsDimensions() const override { return true; }
};

}  // namespace

const ShapeTransformer& DefaultTransformer() {
  static const Default kTransformer;
  return kTransformer;
}

const ShapeTransformer& InferTransformer() {
  static const Infer kTransformer;
  return kTransformer;
}

const ShapeTransformer& FollowTransformer() {
  static const Follow kTransformer;
  return kTransformer;
}

const ShapeTransformer* FindTransformer(absl::string_view name) {
  if (name == "follow") return &FollowTransformer();
  if (name == "default") return &DefaultTransformer();
  return name == "infer" ? &InferTransformer() : nullptr;
}

absl::string_view NameOf(const ShapeTransformer& transformer) {
  for (const absl::string_view name : {"default", "infer", "follow"}) {
    if (FindTransformer(name) == &transformer) return name;
  }
  return "";
}

}  // namespace hloscope
