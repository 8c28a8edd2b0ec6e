#include "core/ir/while_shape/least_invasive.h"

#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"

namespace hloscope {
namespace {

bool ChangesASize(const Shape& before, const Shape& after) {
  bool changes = false;
  before.ForEachLeaf([&](const ShapeIndex& index, const Shape& array) {
    changes |= after.HasSubshape(index) && after.Subshape(index).rank() == array.rank() &&
               after.Subshape(index).dimensions() != array.dimensions();
  });
  return changes;
}

}  // namespace

absl::StatusOr<ChosenPlan> PlanWithAnyTransformer(const HloModule& module,
                                                  const WhileShapeRequest& request,
                                                  const ShapeTransformer* transformer,
                                                  const Cancellation& cancellation) {
  const auto attempt = [&](const ShapeTransformer& way, bool adapt) -> absl::StatusOr<ChosenPlan> {
    WhileShapeRequest asked = request;
    asked.adapt = adapt;
    HLOSCOPE_ASSIGN_OR_RETURN(WhileShapePlan plan,
                              PlanWhileShape(module, asked, way, cancellation));
    return ChosenPlan{&way, std::move(plan)};
  };
  if (transformer != nullptr) return attempt(*transformer, request.adapt);
  HLOSCOPE_ASSIGN_OR_RETURN(ChosenPlan plain, attempt(DefaultTransformer(), false));
  if (!plain.plan.blocked()) return plain;
  const bool resizes = ChangesASize(plain.plan.old_shape, request.shape);
  const ShapeTransformer& further = resizes ? FollowTransformer() : InferTransformer();
  HLOSCOPE_ASSIGN_OR_RETURN(ChosenPlan second, attempt(further, false));
  const bool meets_table =
      absl::c_any_of(second.plan.steps, [](const PlanStep& step) { return step.rule == "table"; });
  if (!second.plan.blocked() || (meets_table && !request.adapt)) return second;
  HLOSCOPE_ASSIGN_OR_RETURN(ChosenPlan adapted, attempt(further, true));
  // A reshape between two sizes of one rank would scramble the elements.
  if (adapted.plan.blocked() && !resizes) {
    HLOSCOPE_ASSIGN_OR_RETURN(adapted, attempt(DefaultTransformer(), true));
  }
  return adapted.plan.blocked() ? second : adapted;
}

}  // namespace hloscope
