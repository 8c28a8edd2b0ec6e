#include "core/ir/while_shape/while_shape.h"

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/verifier/problem_list.h"
#include "core/ir/verifier/verifier.h"
#include "core/ir/while_shape/planner.h"
#include "core/ir/while_shape/shape_parts.h"

namespace hloscope {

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

absl::StatusOr<WhileShapePlan> PlanWhileShape(const HloModule& module,
                                              const WhileShapeRequest& request,
                                              const ShapeTransformer& transformer,
                                              const Cancellation& cancellation) {
  const HloInstruction* loop = module.Find(request.loop);
  if (loop == nullptr) return Invalid("the module has no such loop");
  if (loop->opcode() != Opcode::kWhile) {
    return Invalid("%s is no loop: its opcode is %s", loop->Ref(), loop->opcode_spelling());
  }
  if (!loop->shape().HasSubshape(request.index)) {
    return Invalid("%s has no slot %s: its state is %s", loop->Ref(),
                   absl::StrJoin(request.index, ","), Brief(loop->shape()));
  }
  if (const absl::Status formed = verifier::CheckWellFormed(request.shape); !formed.ok()) {
    return Invalid("the new shape %s", formed.message());
  }
  WhileShapeRequest filled = request;
  filled.shape = while_shape::WithLayoutsLike(request.shape, loop->shape().Subshape(request.index));
  return while_shape::Planner(module, filled, transformer, cancellation).Plan();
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
