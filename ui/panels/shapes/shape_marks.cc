#include "ui/panels/shapes/shape_marks.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "ui/document/stepper.h"

namespace hloscope {
namespace {

PlanProgress ProgressHere(const ShapeChange& change, int current, const Navigator& navigator) {
  return change.ProgressAt(current, *navigator.computation(), navigator.path());
}

// In the order in which they were made.
std::vector<InstructionId> AddedIn(const PlanProgress& progress) {
  std::vector<InstructionId> added;
  for (const auto& [id, each] : progress) {
    for (const Op op : each.added) added.push_back(op->id());
    for (const Op op : each.added_after) added.push_back(op->id());
  }
  std::ranges::sort(added);
  return added;
}

}  // namespace

void AddPlan(const ShapeChange& change, int current, const Navigator& navigator, Subject& subject) {
  for (const PlanStep& step : change.plan.steps) {
    std::optional<Shape>& shape = subject.pinned[{step.instruction}];
    if (step.ReshapesItsInstruction() && step.new_shape != step.old_shape) shape = step.new_shape;
  }
  if (change.result == nullptr) return;
  subject.planned = change.result->module;
  const PlanProgress progress = ProgressHere(change, current, navigator);
  subject.added = AddedIn(progress);
  for (const InstructionId id : subject.added) subject.pinned.try_emplace({id});
  for (const auto& [id, each] : progress)
    subject.operands.insert(each.operands.begin(), each.operands.end());
}

std::optional<InstructionId> AddedByStep(const ShapeChange& change, int step,
                                         const Navigator& navigator) {
  if (step >= std::ssize(change.plan.steps) ||
      change.plan.steps[step].kind == PlanStep::Kind::kChanged)
    return std::nullopt;
  std::vector<InstructionId> added;
  std::ranges::set_difference(AddedIn(ProgressHere(change, step, navigator)),
                              AddedIn(ProgressHere(change, step - 1, navigator)),
                              std::back_inserter(added));
  return added.empty() ? std::nullopt : std::optional(added.back());
}

decltype(Marks::steps) StepMarksOf(const ShapeChange& change, int current,
                                   const Navigator& navigator) {
  const WhileShapePlan& plan = change.plan;
  decltype(Marks::steps) marks;
  for (int i = 0; i < std::ssize(plan.steps); ++i) {
    const PlanStep& step = plan.steps[i];
    StepMark& mark = marks[{step.instruction}];
    if (i > current && StateOfStep(plan, i, current) != StepState::kBlocked) continue;
    if (mark.state != StepState::kBlocked) mark.state = StateOfStep(plan, i, current);
    if (i > current) continue;
    if (step.via) mark.via = step.via;
    if (step.ReshapesItsInstruction()) mark.new_shape = step.new_shape;
    // A plan that is blocked has made nothing that could be drawn.
    if (step.kind == PlanStep::Kind::kAdapter && change.result == nullptr) mark.note = "+ adapter";
    if (step.kind == PlanStep::Kind::kRemade) {
      mark.note = step.new_value ? absl::StrFormat("now %g", *step.new_value) : "remade";
    }
  }
  for (const auto& [id, progress] : ProgressHere(change, current, navigator)) {
    const auto mark = marks.find(InstructionRef{id});
    if (progress.result == nullptr || mark == marks.end()) continue;
    // A value that is made again for some of its users stays as it is for the others.
    mark->second.new_shape = progress.result->shape();
    if (progress.result->opcode() != change.module().Find(id)->opcode()) {
      mark->second.note = absl::StrCat("now ", progress.result->opcode_spelling());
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
