#pragma once

#include <memory>
#include <utility>
#include <variant>

#include <QString>

#include "core/ir/while_shape/while_shape.h"
#include "core/timeline/stage.h"

namespace hloscope {

// A plan to change a shape in a stage. It can be stepped through even if it is blocked.
struct ShapeChange {
  const HloModule& module() const { return *stage->module; }

  StagePtr stage;
  const ShapeTransformer* transformer;
  WhileShapePlan plan;
  StagePtr result;  // Null if the plan is blocked, or changes nothing.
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
