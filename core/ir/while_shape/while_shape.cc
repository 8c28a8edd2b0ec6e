#include "core/ir/while_shape/while_shape.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/verifier/problem_list.h"
#include "core/ir/verifier/verifier.h"
#include "core/ir/while_shape/follow/size_planner.h"
#include "core/ir/while_shape/planner.h"
#include "core/ir/while_shape/shape_parts.h"

namespace hloscope {
namespace {

// The default transformer, where adapters are allowed. Converting an array back only to write or
// read a piece of it would cost far more than converting the piece.
class PassNewTypes final : public ShapeTransformer {
 public:
  absl::StatusOr<std::string> Transform(const HloInstruction& user, OpShapes& op) const override {
    using enum Opcode;
    constexpr Opcode kPassing[] = {kCall,   kConditional, kDynamicSlice, kDynamicUpdateSlice,
                                   kFusion, kGather,      kScatter,      kSlice};
    bool has_new_type = false;
    bool passes = absl::c_linear_search(kPassing, user.opcode());
    for (int64_t i = 0; i < user.operand_count(); ++i) {
      const Shape& before = user.operand(i)->shape();
      for (const ShapeIndex& index : while_shape::ChangedParts(before, op.operands[i])) {
        const Shape& after = op.operands[i].Subshape(index);
        has_new_type = true;
        passes &= after.is_array() && before.Subshape(index).is_array() &&
                  after == before.Subshape(index).WithElementType(after.element_type());
      }
    }
    return (passes && has_new_type ? InferTransformer() : DefaultTransformer()).Transform(user, op);
  }
};

absl::Status CheckSlot(const HloInstruction& loop, const ShapeIndex& index) {
  if (loop.opcode() != Opcode::kWhile) {
    return Invalid("%s is no loop: its opcode is %s", loop.Ref(), loop.opcode_spelling());
  }
  if (loop.shape().HasSubshape(index)) return absl::OkStatus();
  return Invalid("%s has no slot %s: its state is %s", loop.Ref(), absl::StrJoin(index, ","),
                 Brief(loop.shape()));
}

}  // namespace

absl::string_view Spelling(PlanStep::Kind kind) {
  constexpr absl::string_view kSpellings[] = {"changed", "remade",       "adapter",
                                              "cloned",  "entry-layout", "blocked"};
  return kSpellings[static_cast<size_t>(kind)];
}

bool WhileShapePlan::blocked() const {
  return absl::c_any_of(steps,
                        [](const PlanStep& step) { return step.kind == PlanStep::Kind::kBlocked; });
}

bool WhileShapePlan::adaptable() const {
  return blocked() && absl::c_all_of(steps, [](const PlanStep& step) {
           return step.kind != PlanStep::Kind::kBlocked || step.adaptable;
         });
}

absl::StatusOr<WhileShapeRequest> RequestForSlots(const HloInstruction& loop,
                                                  absl::Span<const SlotShape> changes) {
  if (changes.size() == 1) return WhileShapeRequest{loop.id(), changes[0].index, changes[0].shape};
  Shape state = loop.shape();
  for (const auto& [index, shape] : changes) {
    HLOSCOPE_RETURN_IF_ERROR(CheckSlot(loop, index));
    if (!state.HasSubshape(index) || state.Subshape(index) != loop.shape().Subshape(index)) {
      return Invalid("slot %s is given two shapes", absl::StrJoin(index, ","));
    }
    state = state.WithSubshape(index, shape);
  }
  return WhileShapeRequest{loop.id(), {}, state};
}

absl::StatusOr<WhileShapePlan> PlanWhileShape(const HloModule& module,
                                              const WhileShapeRequest& request,
                                              const ShapeTransformer& transformer,
                                              const Cancellation& cancellation) {
  const HloInstruction* loop = module.Find(request.loop);
  if (loop == nullptr) return Invalid("the module has no such loop");
  HLOSCOPE_RETURN_IF_ERROR(CheckSlot(*loop, request.index));
  if (const absl::Status formed = verifier::CheckWellFormed(request.shape); !formed.ok()) {
    return Invalid("the new shape %s", formed.message());
  }
  WhileShapeRequest filled = request;
  filled.shape = while_shape::WithLayoutsLike(request.shape, loop->shape().Subshape(request.index));
  if (transformer.FollowsDimensions()) {
    return while_shape::PlanFollowing(module, filled, transformer, cancellation);
  }
  const PassNewTypes cheaply;
  const bool is_default = &transformer == &DefaultTransformer();
  return while_shape::Planner(module, filled, is_default && request.adapt ? cheaply : transformer,
                              cancellation)
      .Plan();
}

bool HloInstruction::ReplaceWhileOperandShape(const ShapeIndex& index, const Shape& new_shape,
                                              const ShapeTransformer& transformer) {
  const absl::StatusOr<WhileShapePlan> plan =
      PlanWhileShape(module(), {id(), index, new_shape}, transformer);
  if (!plan.ok() || plan->blocked()) return false;
  // A rehearsal keeps the promise even where a caller's transformer breaks a rule that shape
  // inference does not know, such as a custom-call's aliasing.
  const std::unique_ptr<HloModule> rehearsal = module().Clone();
  return ApplyWhileShapePlan(*plan, *rehearsal).ok() &&
         Verify(*rehearsal).size() <= Verify(module()).size() &&
         ApplyWhileShapePlan(*plan, module()).ok();
}

}  // namespace hloscope
