#pragma once

#include "core/analysis/dynamic/dynamic_dimensions.h"
#include "core/passes/guards.h"

namespace hloscope::padder {

inline bool HasDynamicShape(const HloInstruction* op) { return op->shape().is_dynamic(); }
// Whether it has to do with dynamic shapes, as far as the text shows.
bool IsMarked(const HloInstruction* op);

// Why the op cannot be lowered, beyond the obstacles that the analysis finds.
Obstacle LoweringObstacle(const Rewriter& rewriter, const DynamicDimensions& dimensions,
                          const HloInstruction* op);

}  // namespace hloscope::padder
