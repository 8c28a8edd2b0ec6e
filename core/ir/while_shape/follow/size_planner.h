#pragma once

// Turns what the solver found into steps and edits. Private to this folder.

#include <absl/status/statusor.h>

#include "core/ir/while_shape/while_shape.h"

namespace hloscope::while_shape {

// The request may name any instruction, and its shape differs from that one's in sizes alone.
absl::StatusOr<WhileShapePlan> PlanSizes(const HloModule& module, const WhileShapeRequest& request,
                                         absl::Span<const InstructionId> callers,
                                         const Cancellation& cancellation);

// Plans the new sizes of a request for a loop, and then by `transformer` whatever else it changes.
absl::StatusOr<WhileShapePlan> PlanFollowing(const HloModule& module,
                                             const WhileShapeRequest& request,
                                             const ShapeTransformer& transformer,
                                             const Cancellation& cancellation);

}  // namespace hloscope::while_shape
