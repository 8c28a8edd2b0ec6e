#include "ui/panels/shapes/shape_marks.h"

#include <string>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "ui/document/stepper.h"

namespace hloscope {
namespace {

// "+ convert, copy".
std::string AdapterNote(const InstructionProgress& progress) {
  std::vector<absl::string_view> ops;
  for (const Instructions* some : {&progress.added, &progress.added_after}) {
    for (const Op op : *some) {
      if (op->operand_count() > 0 && !absl::c_linear_search(ops, op->opcode_spelling())) {
        ops.push_back(op->opcode_spelling());
      }
    }
  }
  return ops.empty() ? "+ adapter" : "+ " + absl::StrJoin(ops, ", ");
}

}  // namespace

decltype(Subject::pinned) PinsOf(const WhileShapePlan& plan) {
  decltype(Subject::pinned) pins;
  for (const PlanStep& step : plan.steps) {
    std::optional<Shape>& shape = pins[{step.instruction}];
    if (step.ReshapesItsInstruction() && step.new_shape != step.old_shape) shape = step.new_shape;
  }
  return pins;
}

decltype(Marks::steps) StepMarksOf(const ShapeChange& change, int current,
                                   const Navigator& navigator) {
  const WhileShapePlan& plan = change.plan;
  PlanProgress progress = change.ProgressAt(current, *navigator.computation(), navigator.path());
  decltype(Marks::steps) marks;
  for (int i = 0; i < std::ssize(plan.steps); ++i) {
    const PlanStep& step = plan.steps[i];
    StepMark& mark = marks[{step.instruction}];
    if (i > current && StateOfStep(plan, i, current) != StepState::kBlocked) continue;
    if (mark.state != StepState::kBlocked) mark.state = StateOfStep(plan, i, current);
    if (i > current) continue;
    if (step.via) mark.via = step.via;
    if (step.ReshapesItsInstruction()) mark.new_shape = step.new_shape;
    if (step.kind == PlanStep::Kind::kAdapter) mark.note = AdapterNote(progress[step.instruction]);
    if (step.kind == PlanStep::Kind::kRemade) {
      mark.note = step.new_value ? absl::StrFormat("now %g", *step.new_value) : "remade";
    }
  }
  return marks;
}

void LightDimensions(const DimensionChoice::Tied& tied, Marks& marks) {
  if (!tied.empty()) marks.lit.clear();
  for (const TiedDimension& each : tied) {
    marks.lit.insert({each.id.instruction});
    marks.dimensions[{each.id.instruction}].push_back(each.id);
  }
}

}  // namespace hloscope
