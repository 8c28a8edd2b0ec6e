#pragma once

#include <absl/status/statusor.h>

#include "core/ir/while_shape/while_shape.h"

namespace hloscope {

struct ChosenPlan {
  const ShapeTransformer* transformer = nullptr;
  WhileShapePlan plan;  // Its request says whether it took adapters.
};

// PlanWhileShape by `transformer` or, if that is null, by the first way that gets through: default;
// follow for a new size, and otherwise infer; then the two with adapters, in the other order. If
// none does, it gives the second, with its blockers. Only a request that allows adapters itself has
// a table of constants cut or padded.
absl::StatusOr<ChosenPlan> PlanWithAnyTransformer(const HloModule& module,
                                                  const WhileShapeRequest& request,
                                                  const ShapeTransformer* transformer,
                                                  const Cancellation& cancellation = {});

}  // namespace hloscope
