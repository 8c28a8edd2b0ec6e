#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <QString>

#include "core/analysis/loops/plan_effect.h"
#include "core/analysis/loops/plan_progress.h"
#include "core/analysis/loops/step_groups.h"
#include "core/ir/while_shape/resize.h"
#include "core/timeline/stage.h"

namespace hloscope {

// A plan to change a shape in a stage. It can be stepped through even if it is blocked.
struct ShapeChange {
  const HloModule& module() const { return *stage->module; }
  // In a computation, once the step at `current` is done.
  PlanProgress ProgressAt(int current, const HloComputation& computation,
                          const Instructions& callers) const;

  StagePtr stage;
  const ShapeTransformer* transformer;
  WhileShapePlan plan;
  bool is_least_invasive = false;       // The transformer and adapters were left to us.
  std::optional<ResizeRequest> resize;  // If it began at a dimension rather than a slot.
  std::vector<StepGroup> groups;
  StagePtr result;                   // Null if the plan is blocked, or changes nothing.
  std::optional<PlanEffect> effect;  // Of the result.
};
using ShapeChangePtr = std::shared_ptr<const ShapeChange>;

// "Slot 1 of %outer:  f32[4] → bf16[8]".
QString TitleOf(const ShapeChange& change);
// Two shapes as text, with their layouts only if nothing else tells them apart.
std::pair<QString, QString> ShapeTexts(const Shape& a, const Shape& b);

// What Apply would do to the current stage: nothing; what passes, an edit or a command made of it,
// as that stage's origin tells; or a change of shape.
using Proposal = std::variant<std::monostate, StagePtr, ShapeChangePtr>;

}  // namespace hloscope
