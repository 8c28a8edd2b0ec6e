#pragma once

// How plans and tied dimensions show on the canvas.

#include "core/picture/subject.h"
#include "ui/document/dimension_choice.h"

namespace hloscope {

decltype(Subject::pinned) PinsOf(const WhileShapePlan& plan);
// While the step at `current` is looked at.
decltype(Marks::steps) StepMarksOf(const ShapeChange& change, int current,
                                   const Navigator& navigator);
// They take the place of whatever was lit.
void LightDimensions(const DimensionChoice::Tied& tied, Marks& marks);

}  // namespace hloscope
