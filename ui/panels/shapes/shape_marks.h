#pragma once

// How plans and tied dimensions show on the canvas.

#include "core/picture/subject.h"
#include "ui/document/dimension_choice.h"

namespace hloscope {

// Both are for while the step at `current` is looked at. The subject gets room for the plan's
// shapes, and the instructions that it has added by then.
void AddPlan(const ShapeChange& change, int current, const Navigator& navigator, Subject& subject);
decltype(Marks::steps) StepMarksOf(const ShapeChange& change, int current,
                                   const Navigator& navigator);
// The last of the instructions that this one step adds.
std::optional<InstructionId> AddedByStep(const ShapeChange& change, int step,
                                         const Navigator& navigator);
// They take the place of whatever was lit.
void LightDimensions(const DimensionChoice::Tied& tied, Marks& marks);

}  // namespace hloscope
