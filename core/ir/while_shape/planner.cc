#include "core/ir/while_shape/planner.h"

#include <algorithm>
#include <memory>
#include <set>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/known_trip_count.h"
#include "core/ir/while_shape/shape_parts.h"

namespace hloscope::while_shape {
namespace {

using Kind = PlanStep::Kind;

constexpr int64_t kSlotsNamed = 3;  // In one sentence.

// The wants are in order, and the first `depth` steps of each lead to `shape`.
Shape WithWantsFrom(const Shape& shape, Wants::const_iterator first, Wants::const_iterator end,
                    size_t depth) {
  if (first == end) return shape;
  if (first->first.size() == depth) return first->second.shape;
  if (!shape.is_tuple()) return shape;
  std::vector<Shape> elements = shape.elements();
  while (first != end) {
    const int64_t i = first->first[depth];
    const auto next =
        std::find_if(first, end, [&](const auto& want) { return want.first[depth] != i; });
    if (i < shape.tuple_size()) elements[i] = WithWantsFrom(elements[i], first, next, depth + 1);
    first = next;
  }
  return Shape::Tuple(std::move(elements));
}

std::string NameSlot(Op loop, DimSpan index) {
  if (index.empty()) return absl::StrCat("the state of ", loop->Ref());
  return absl::StrCat("slot ", absl::StrJoin(index, ","), " of ", loop->Ref());
}

}  // namespace

const Wants& Frame::PinsOf(Op instruction) const {
  static const Wants kNone;
  const auto found = pins.find(instruction);
  return found == pins.end() ? kNone : found->second;
}

Shape WithWants(const Shape& shape, const Wants& wants) {
  return WithWantsFrom(shape, wants.begin(), wants.end(), 0);
}

std::string Show(const Shape& shape, const Shape& other) {
  if (!shape.is_array() || !EqualIgnoringLayout(shape, other) || shape == other)
    return Brief(shape);
  return shape.WithMissingLayoutsFilled().ToString();
}

Planner::Planner(const HloModule& module, const WhileShapeRequest& request,
                 const ShapeTransformer& transformer, const Cancellation& cancellation)
    : module_(module),
      request_(request),
      transformer_(transformer),
      cancellation_(cancellation),
      adapt_(request.adapt),
      frames_(module.Find(request.loop), {}),
      positions_(module.instruction_id_limit()) {}

absl::StatusOr<WhileShapePlan> Planner::Plan() && {
  const Op loop = module_.Find(request_.loop);
  const Shape& old_shape = loop->shape().Subshape(request_.index);
  for (const ShapeIndex& part : ChangedParts(old_shape, request_.shape)) {
    Pin(frames_.home(), loop, Joined({request_.index, part}),
        {request_.shape.Subshape(part), Need::kFirstValue});
  }
  Frame& top = frames_.top();
  while (std::exchange(pinned_more_, false) && status_.ok()) {
    steps_.clear();
    edits_.edits.clear();
    Run(top, top.computation->Signature().parameters);
  }
  HLOSCOPE_RETURN_IF_ERROR(status_);
  NoteEntryLayout(top, steps_);
  edits_.scopes = frames_.scopes();
  return WhileShapePlan{request_, old_shape, std::move(steps_),
                        std::make_shared<const PlannedEdits>(std::move(edits_))};
}

void Planner::Run(Frame& frame, const std::vector<Shape>& arguments) {
  frame.shapes.clear();
  frame.supplied.clear();
  frame.behind_blocker.clear();
  const HloComputation& computation = *frame.computation;
  if (positions_[ToIndex(computation.root()->id())] == 0) {
    int32_t position = 0;
    for (const Op each : computation.instructions()) positions_[ToIndex(each->id())] = ++position;
  }
  std::set<std::pair<int32_t, Op>> pending;
  const auto add = [&](Op each) { pending.emplace(positions_[ToIndex(each->id())], each); };
  const auto add_users = [&](Op each) {
    if (!frame.shapes.contains(each)) return;
    for (const HloInstruction::Use& use : each->uses()) add(use.user);
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    VisitParameter(frame, computation.parameter(static_cast<int64_t>(i)), arguments[i]);
    add_users(computation.parameter(static_cast<int64_t>(i)));
  }
  for (const Op seed : frame.seeds) add(seed);
  status_.Update(cancellation_.Check());
  while (!pending.empty() && status_.ok()) {
    const Op next = pending.extract(pending.begin()).value().second;
    if (next->opcode() == Opcode::kParameter) continue;
    Visit(frame, next);
    add_users(next);
  }
}

// Gives the shape of the callee's result.
Shape Planner::Enter(Frame& frame, Op caller, int32_t callee_index,
                     const std::vector<Shape>& arguments, Result result, const Wants& pinned) {
  Frame& callee = frames_.Child(frame, {caller, callee_index});
  status_.Update(frames_.status());
  const Op root = callee.computation->root();
  if (!status_.ok()) return root->shape();
  const Mark start = Here();
  const PlannedEdits::Scope scope = frames_.scopes()[callee.scope];
  if (scope.shared) steps_.push_back(frames_.CloneStep(callee));
  callee.is_sealed = result == Result::kAsBefore;
  Run(callee, arguments);
  Shape shape = callee.ShapeOf(root);
  if (result == Result::kPinned) {
    for (const ShapeIndex& index : ChangedParts(root->shape(), shape)) {
      if (!pinned.contains(index))
        Pin(frame, caller, index, {shape.Subshape(index), Need::kBranch});
    }
    Supply(callee, {root, PlannedEdits::kResult}, pinned);
    shape = WithWants(shape, pinned);
  } else if (result == Result::kAsBefore && shape != root->shape()) {
    RestoreOrBlock(
        callee, root, {{root, PlannedEdits::kResult}},
        {"result",
         absl::StrFormat("%s is the result of %s, and %s %s cannot take another shape from it.",
                         root->Ref(), callee.computation->name(), caller->opcode_spelling(),
                         caller->Ref())});
    shape = root->shape();
  }
  if (scope.shared && steps_.size() == start.steps + 1) steps_.pop_back();
  if (HasBlockerSince(start)) frame.behind_blocker[caller] = true;
  return shape;
}

void Planner::Visit(Frame& frame, Op instruction) {
  const Opcode opcode = instruction->opcode();
  // Most readers of a wide state take an element that stays as it is.
  if (opcode == Opcode::kGetTupleElement && instruction->operand_count() == 1) {
    return VisitElement(frame, instruction);
  }
  if (instruction->HasUnknownParts() || !IsSound(instruction)) {
    Op changed = frame.ChangedOperand(instruction);
    if (changed == nullptr)
      changed = instruction->operands().empty() ? instruction : instruction->operand(0);
    return AddBlocker(frame, instruction, changed->shape(), frame.ShapeOf(changed),
                      {"invalid", WhyUnsound(instruction)}, false);
  }
  if (opcode == Opcode::kTuple) return VisitTuple(frame, instruction);
  if (opcode == Opcode::kWhile) return VisitLoop(frame, instruction);
  VisitUser(frame, instruction);
}

void Planner::VisitParameter(Frame& frame, Op parameter, const Shape& argument) {
  const Shape shape =
      frame.caller == nullptr ? WithWants(argument, frame.PinsOf(parameter)) : argument;
  if (shape == parameter->shape()) return;
  std::string reason;
  if (frame.caller == nullptr) {
    reason =
        absl::StrCat("The entry parameter ", parameter->Ref(),
                     " is the loop's first value and has no other user, so it changes itself.");
  } else if (frame.caller->opcode() == Opcode::kWhile) {
    reason = absl::StrFormat("The %s of %s takes the loop's state as its parameter.",
                             frame.callee_index == 0 ? "condition" : "body", frame.caller->Ref());
  } else {
    reason = absl::StrFormat("%s %s now passes this shape to %s.", frame.caller->opcode_spelling(),
                             frame.caller->Ref(), frame.computation->name());
  }
  Change(frame, parameter, shape, std::move(reason));
}

void Planner::VisitTuple(Frame& frame, Op tuple) {
  std::map<int64_t, Wants> by_operand;
  for (const auto& [index, want] : frame.PinsOf(tuple)) {
    by_operand[index[0]].emplace(ShapeIndex(index.begin() + 1, index.end()), want);
  }
  for (const auto& [operand, wants] : by_operand) Supply(frame, {tuple, operand}, wants);

  std::vector<Shape> elements = tuple->shape().elements();
  for (int64_t i = 0; i < tuple->operand_count(); ++i) {
    const Op operand = tuple->operand(i);
    elements[i] = CarryChange(elements[i], operand->shape(), frame.ShapeOf(operand));
  }
  const Shape shape = WithWants(Shape::Tuple(std::move(elements)), frame.PinsOf(tuple));
  if (shape == tuple->shape()) return;
  const int64_t i = ChangedParts(tuple->shape(), shape).front().front();
  const Op operand = tuple->operand(i);
  // A tuple that is merely waiting for a blocked value is no step.
  if (!frame.shapes.contains(operand) && IsBehindBlocker(frame, operand)) {
    frame.shapes[tuple] = shape;
    return;
  }
  Change(frame, tuple, shape,
         absl::StrFormat("A tuple's shape is its operands' shapes. Operand %d, %s, %s %s, so "
                         "element %d of the tuple changes with it.",
                         i, operand->Ref(),
                         frame.shapes.contains(operand) ? "is now" : "now arrives as",
                         Show(shape.element(i), tuple->shape().element(i)), i));
  steps_.back().via = operand->id();
}

void Planner::VisitElement(Frame& frame, Op element) {
  const Op tuple = element->operand(0);
  const Shape now = frame.ShapeOf(tuple);
  const ShapeIndex index = {element->tuple_index()};
  if (!now.HasSubshape(index) || !tuple->shape().HasSubshape(index)) {
    return AddBlocker(
        frame, element, tuple->shape(), now,
        {"inference", absl::StrFormat("%s takes element %d of %s, which has no such element.",
                                      element->Ref(), index[0], tuple->Ref())},
        false);
  }
  const Shape shape =
      CarryChange(element->shape(), tuple->shape().Subshape(index), now.Subshape(index));
  if (shape == element->shape()) return;
  Change(frame, element, shape,
         absl::StrFormat("%s takes %s, which is now %s.", element->Ref(), NamePart(tuple, index),
                         Show(shape, element->shape())));
}

void Planner::VisitLoop(Frame& frame, Op loop) {
  const Op initial = loop->operand(0);
  const Shape arriving = frame.ShapeOf(initial);
  Wants slots = frame.PinsOf(loop);
  for (const ShapeIndex& index : ChangedParts(initial->shape(), arriving)) {
    slots.try_emplace(index, Want{arriving.Subshape(index)});
  }
  const auto needed_as = [&](Need need) -> const Wants& {
    for (auto& [index, want] : slots) want.need = need;
    return slots;
  };
  Supply(frame, {loop, 0}, needed_as(Need::kFirstValue));

  const Shape state = WithWants(loop->shape(), slots);
  if (!slots.empty()) {
    std::vector<std::string> changes;
    for (const auto& [index, want] : slots) {
      if (changes.size() == kSlotsNamed && slots.size() > kSlotsNamed + 1) {
        changes.push_back(Count(std::ssize(slots) - kSlotsNamed, "more slot") + " follow");
        break;
      }
      changes.push_back(absl::StrCat(NameSlot(loop, index), " becomes ",
                                     Show(want.shape, loop->shape().Subshape(index))));
    }
    Change(frame, loop, state,
           absl::StrFormat(
               "A loop's first value, body, condition and result all have one shape, in which %s.",
               absl::StrJoin(changes, " and ")));
  }
  const auto argument_for = [&](const HloComputation* callee) {
    return std::vector<Shape>{WithWants(callee->parameter(0)->shape(), slots)};
  };
  Enter(frame, loop, 1, argument_for(loop->while_body()), Result::kPinned,
        needed_as(Need::kSlotWrite));
  const Mark before_condition = Here();
  Enter(frame, loop, 0, argument_for(loop->while_condition()), Result::kAsBefore);

  const bool condition_sees_it =
      std::any_of(steps_.begin() + before_condition.steps, steps_.end(), [&](const PlanStep& step) {
        const Opcode opcode = module_.Find(step.instruction)->opcode();
        return step.kind != Kind::kCloned && !EqualIgnoringLayout(step.old_shape, step.new_shape) &&
               (step.kind == Kind::kAdapter ||
                (opcode != Opcode::kParameter && opcode != Opcode::kGetTupleElement));
      });
  if (condition_sees_it && KnownTripCount(loop->annotations().backend_config)) {
    edits_.edits.push_back({PlannedEdits::Kind::kSetTripCount, frame.scope, loop->id()});
  }
}

PlanStep& Planner::AddStep(const Frame& frame, Kind kind, Op instruction, const Shape& before,
                           const Shape& after, std::string reason) {
  return steps_.emplace_back(frame.Step(kind, instruction, before, after, std::move(reason)));
}

void Planner::AddBlocker(Frame& frame, Op instruction, const Shape& before, const Shape& after,
                         const Refusal& refusal, bool adaptable) {
  PlanStep& step = AddStep(frame, Kind::kBlocked, instruction, before, after, refusal.reason);
  step.rule = std::string(refusal.rule);
  step.adaptable = adaptable;
  frame.behind_blocker[instruction] = true;
}

void Planner::Change(Frame& frame, Op instruction, const Shape& shape, std::string reason,
                     std::optional<Attributes> attributes) {
  AddStep(frame, Kind::kChanged, instruction, instruction->shape(), shape, std::move(reason));
  steps_.back().is_choice = attributes.has_value();
  if (shape != instruction->shape()) frame.shapes[instruction] = shape;
  edits_.edits.push_back({.scope = frame.scope,
                          .instruction = instruction->id(),
                          .shape = shape,
                          .attributes = std::move(attributes)});
}

bool Planner::HasBlockerSince(Mark mark) const {
  return std::any_of(steps_.begin() + mark.steps, steps_.end(),
                     [](const PlanStep& step) { return step.kind == Kind::kBlocked; });
}

}  // namespace hloscope::while_shape
