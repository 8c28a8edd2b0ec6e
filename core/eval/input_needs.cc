// Finds what is asked of each parameter and elided constant, by following needs back from the
// instructions that have them. It is a guess: a wrong one makes a run less telling, never unsafe.

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "core/eval/inputs.h"
#include "core/ir/flow/dimension_relations.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/library/library_call.h"

namespace hloscope {
namespace {

constexpr int64_t kLoopBound = 8;

using Leaf = std::pair<InstructionId, ShapeIndex>;

const HloInstruction* SkipRepetition(const HloInstruction* value) {
  for (int hops = 0; hops < 4; ++hops) {
    const Opcode opcode = value->opcode();
    if (opcode != Opcode::kBroadcast && opcode != Opcode::kReshape && opcode != Opcode::kConvert)
      break;
    value = value->operand(0);
  }
  return value;
}

bool IsWholeConstant(const HloInstruction* value) {
  const Literal* literal = SkipRepetition(value)->literal();
  return literal != nullptr && literal->shape().is_scalar() &&
         literal->GetDouble(0) == std::floor(literal->GetDouble(0));
}

bool IsLoopCondition(const HloComputation& computation) {
  // A condition that was fused is one call further down.
  const HloComputation* outer =
      computation.IsFusionBody() ? computation.callers().front()->parent() : &computation;
  return !outer->callers().empty() && outer->callers().front()->opcode() == Opcode::kWhile &&
         outer->callers().front()->while_condition() == outer;
}

class NeedFinder {
 public:
  explicit NeedFinder(absl::flat_hash_map<Leaf, ValueNeeds>& needs) : needs_(needs) {}

  void Run(const HloModule& module) {
    for (const HloInstruction* instruction : module.instructions()) {
      AskForIndices(*instruction);
      AskForNumbers(*instruction);
      if (IsLibraryCall(*instruction)) AskAsLibrary(*instruction);
    }
    for (; !changed_.empty(); changed_.pop_front()) {
      const auto& [id, index] = changed_.front();
      PassBack(*module.Find(id), index, needs_.at(changed_.front()));
    }
  }

 private:
  void Ask(const HloInstruction* value, ValueNeeds more, ShapeIndex index = {}) {
    if (library_call_ != nullptr) {
      if (value->opcode() != Opcode::kParameter) return;
      value = library_call_->operand(value->parameter_number());
    }
    if (more == ValueNeeds{} || !value->shape().HasSubshape(index)) return;
    Leaf leaf = {value->id(), std::move(index)};
    ValueNeeds& known = needs_[leaf];
    const ValueNeeds merged = {std::max<int64_t>(0, std::min(known.at_most, more.at_most)),
                               std::max(known.fan_in, more.fan_in), known.positive || more.positive,
                               known.dominant_diagonal || more.dominant_diagonal};
    if (std::exchange(known, merged) != merged) changed_.push_back(std::move(leaf));
  }

  // What the ops of its plain HLO ask of their parameters goes for its operands.
  void AskAsLibrary(const HloInstruction& call) {
    const absl::StatusOr<LibraryCall> read = ReadLibraryCall(call);
    if (!read.ok()) return;
    if (read->solver) {
      return Ask(call.operand(0),
                 {.dominant_diagonal = read->solver->routine == SolverCall::Routine::kCholesky});
    }
    library_call_ = &call;
    for (const Op op : read->plain_hlo->entry()->instructions()) AskForNumbers(*op);
    library_call_ = nullptr;
  }

  void AskForIndices(const HloInstruction& user) {
    if (user.operand_count() < 2) return;
    const Dims& bounds = user.operand(0)->shape().dimensions();
    switch (user.opcode()) {
      case Opcode::kDynamicSlice:
      case Opcode::kDynamicUpdateSlice:
      case Opcode::kGather:
      case Opcode::kScatter:
        return AskForStarts(user);
      case Opcode::kSetDimensionSize: {
        const int64_t bound = bounds[user.attributes<DimensionAttributes>().dimension];
        return Ask(user.operand(1), {.at_most = bound, .positive = true});
      }
      case Opcode::kDynamicReshape:
        for (int64_t d = 0; d < user.shape().rank(); ++d) {
          Ask(user.operand(1 + d), {.at_most = user.shape().dimension(d), .positive = true});
        }
        return;
      case Opcode::kConditional:
        return Ask(user.operand(0), {user.operand_count() - 2});
      case Opcode::kShiftLeft:
      case Opcode::kShiftRightArithmetic:
      case Opcode::kShiftRightLogical:
        return Ask(user.operand(1), {BitWidth(user.shape().element_type())});
      case Opcode::kCompare:
        return AskForComparison(user);
      default:
        return;
    }
  }

  void AskForStarts(const HloInstruction& user) {
    const auto relations = DimensionRelations(user);
    if (!relations) return;
    for (const DimensionRelation& relation : *relations) {
      if (!relation.start_operand) continue;
      Ask(user.operand(*relation.start_operand), {relation.from[0].SizeIn(user) - relation.extent});
    }
  }

  // A loop counts from about 1 to a small bound. What is compared with an iota is a label.
  void AskForComparison(const HloInstruction& compare) {
    const ComparisonDirection direction = compare.attributes<CompareAttributes>().direction;
    const int larger =
        direction != ComparisonDirection::kGt && direction != ComparisonDirection::kGe;
    for (int side = 0; side < 2; ++side) {
      const HloInstruction* other = SkipRepetition(compare.operand(1 - side));
      if (other->opcode() == Opcode::kIota) {
        const int64_t dimension = other->attributes<IotaAttributes>().dimension;
        Ask(compare.operand(side), {other->shape().dimension(dimension) - 1});
      } else if (IsLoopCondition(*compare.parent())) {
        Ask(compare.operand(side), {.at_most = side == larger ? kLoopBound : 1, .positive = true});
      }
    }
  }

  void AskForNumbers(const HloInstruction& user) {
    const bool is_float = IsFloat(user.shape().element_type());
    switch (user.opcode()) {
      case Opcode::kSqrt:
      case Opcode::kRsqrt:
      case Opcode::kLog:
      case Opcode::kLog1p:
        return Ask(user.operand(0), {.positive = is_float});
      case Opcode::kPower:
        if (!is_float) return Ask(user.operand(1), {.at_most = 5});
        Ask(user.operand(1), {.positive = true});  // Often a count of steps.
        return Ask(user.operand(0), {.positive = !IsWholeConstant(user.operand(1))});
      case Opcode::kDivide:
        return Ask(user.operand(1), {.positive = is_float});
      case Opcode::kBatchNormInference:
        return Ask(user.operand(4), {.positive = true});
      case Opcode::kBatchNormGrad:
        return Ask(user.operand(3), {.positive = true});
      case Opcode::kCholesky:
      case Opcode::kTriangularSolve:
        return Ask(user.operand(0), {.dominant_diagonal = true});
      case Opcode::kDot: {
        const Dims& contracting = user.attributes<DotAttributes>().dimensions.rhs_contracting;
        const Dims& sizes = user.operand(1)->shape().dimensions();
        return Ask(user.operand(1), {.fan_in = Product(SelectDims(sizes, contracting))});
      }
      case Opcode::kConvolution: {
        const Shape& kernel = user.operand(1)->shape();
        if (!kernel.is_array() || kernel.element_count() == 0) return;
        const auto& labels = user.attributes<ConvolutionAttributes>().dimensions;
        return Ask(user.operand(1), {.fan_in = kernel.element_count() /
                                               kernel.dimension(labels.kernel_output_feature)});
      }
      default:
        return;
    }
  }

  void PassToMappedOperands(const HloInstruction& parameter, ValueNeeds needs) {
    ForEachInvocation(*parameter.parent(), [&](Invocation invocation) {
      const Op caller = invocation.caller;
      if (caller->opcode() != Opcode::kScan && caller->opcode() != Opcode::kMap) return;
      if (const auto number = ElementArgumentNumber(invocation, parameter.parameter_number())) {
        Ask(caller->operand(*number), needs);
      }
    });
  }

  void PassBack(const HloInstruction& value, const ShapeIndex& index, ValueNeeds needs) {
    const auto ask_operands = [&](const ValueNeeds& these) {
      for (const HloInstruction* operand : value.operands()) Ask(operand, these, index);
    };
    ForEachSource({&value, index},
                  [&](const Hop& hop) { Ask(hop.part.instruction, needs, hop.part.index); });
    switch (value.opcode()) {
      case Opcode::kParameter:
        return PassToMappedOperands(value, needs);
      case Opcode::kCustomCall:
        if (!index.empty() && value.shape().tuple_size() == value.operand_count() &&
            !IsLibraryCall(value)) {
          return Ask(value.operand(index[0]), needs);  // As at the boundary of a manual region.
        }
        [[fallthrough]];
      case Opcode::kAllGather:
      case Opcode::kAllToAll:
      case Opcode::kCollectivePermute:
      case Opcode::kConcatenate:
        return ask_operands(needs);
      case Opcode::kMultiply:
        if (value.operand(0) == value.operand(1)) return;  // A square is positive anyway.
        [[fallthrough]];
      case Opcode::kAdd:
      case Opcode::kClamp:
      case Opcode::kDivide:
      case Opcode::kMinimum:
      case Opcode::kReduce:
      case Opcode::kSelect:
        return ask_operands({.at_most = needs.at_most, .positive = needs.positive});
      case Opcode::kMaximum:
        return ask_operands({.at_most = needs.at_most});
      case Opcode::kSubtract:
        return Ask(value.operand(0), {.at_most = needs.at_most, .positive = needs.positive});
      case Opcode::kBitcast:
      case Opcode::kConvert:
      case Opcode::kSetDimensionSize:
        return Ask(value.operand(0), needs, index);
      default:
        if (Info(value.opcode()).category == OpCategory::kMovement) Ask(value.operand(0), needs);
    }
  }

  absl::flat_hash_map<Leaf, ValueNeeds>& needs_;
  Op library_call_ = nullptr;  // Whose plain HLO is being looked through.
  std::deque<Leaf> changed_;
};

}  // namespace

InputMaker::InputMaker(const HloModule& module) : module_(module) {
  NeedFinder(needs_).Run(module);
}

}  // namespace hloscope
