// Taking the change through the users that the transformer is asked about.

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/ir/while_shape/planner.h"
#include "core/ir/while_shape/shape_parts.h"

namespace hloscope::while_shape {
namespace {

using enum Opcode;

// The declared shape, changed as the inferred one changes from `before` to `after`. A layout
// follows only where it was the operand's, rather than the instruction's own choice.
Shape FollowInference(const Shape& declared, const Shape& before, const Shape& after) {
  Shape result = declared;
  for (const ShapeIndex& index : ChangedParts(before, after)) {
    if (!declared.HasSubshape(index)) return after;
    const Shape& old_part = declared.Subshape(index);
    Shape part = after.Subshape(index);
    if (part.is_array() && old_part.LayoutOrDefault() != before.Subshape(index).LayoutOrDefault()) {
      part = part.WithLayout(std::nullopt);
    }
    result = result.WithSubshape(index, WithLayoutsLike(part, old_part));
  }
  return result;
}

Shape InferredBefore(Op user) {
  return InferShape(OpShapes::Of(*user, /*allow_mixed_float_widths=*/true)).value_or(user->shape());
}

Need NeedOf(Op user, int64_t operand, const Shape& wanted) {
  const bool only_grows = wanted.element_type() == user->operand(operand)->shape().element_type();
  return user->opcode() == kDynamicUpdateSlice && operand == 0 && only_grows ? Need::kBuffer
                                                                             : Need::kOperand;
}

}  // namespace

void Planner::VisitUser(Frame& frame, Op user) {
  const Mark start = Here();
  std::optional<Refusal> refusal = Refusal();
  if (frame.ChangedOperand(user) || IsCallLike(*user)) refusal = TryToPass(frame, user);
  if (!refusal) return;
  steps_.resize(start.steps);
  edits_.edits.resize(start.edits);
  frame.behind_blocker.erase(user);

  std::vector<Site> changed;
  for (int64_t i = 0; i < user->operand_count(); ++i) {
    if (frame.shapes.contains(user->operand(i))) changed.push_back({user, i});
  }
  if (!changed.empty()) RestoreOrBlock(frame, user, changed, *refusal);
  // The loop may be inside it all the same, behind a boundary that has to stay as it is.
  for (int32_t i = 0; i < std::ssize(user->callees()); ++i) {
    const Frame* child = frames_.FindChild(frame, {user, i});
    if (child == nullptr || !frames_.scopes()[child->scope].holds_loop) continue;
    Enter(frame, user, i, user->callees()[i]->Signature().parameters, Result::kAsBefore);
  }
}

std::optional<Planner::Refusal> Planner::TryToPass(Frame& frame, Op user) {
  OpShapes op = OpShapes::Of(*user);
  for (int64_t i = 0; i < user->operand_count(); ++i)
    op.operands[i] = frame.ShapeOf(user->operand(i));
  absl::StatusOr<std::string> reason = transformer_.Transform(*user, op);
  if (!reason.ok()) return Refusal{"transformer", std::string(reason.status().message())};
  if (op.opcode != user->opcode() || op.operands.size() != user->operand_count() ||
      op.callees.size() != user->callees().size() || !op.attributes.Suits(op.opcode)) {
    return Refusal{"transformer",
                   absl::StrCat("The transformer turned ", user->Ref(), " into another op.")};
  }

  std::map<int64_t, Want> followers;
  for (int64_t i = 0; i < user->operand_count(); ++i) {
    const Op operand = user->operand(i);
    const Shape now = frame.ShapeOf(operand);
    if (op.operands[i] == now) continue;
    const Want want{op.operands[i], NeedOf(user, i, op.operands[i])};
    if (CanRemakeNow(frame, operand, want.shape) || FindSource(frame, operand, {}, want)) {
      followers.emplace(i, want);
    } else if (PaysToConvert(frame, user, i, want.shape)) {
      followers.emplace(i, want);
      // A product is still summed in its old type, so what follows it stays as it is.
      if (IsContraction(user->opcode())) op.declared = user->shape();
    } else if (want.shape.element_type() == now.element_type()) {
      op.operands[i] = now;  // An update, for one, may be smaller than what it is written into.
    } else {
      return Refusal{"operand", absl::StrFormat("%s would need its operand %s as %s too, but that "
                                                "is %s and is no constant or broadcast.",
                                                user->Ref(), operand->Ref(), Show(want.shape, now),
                                                Show(now, want.shape))};
    }
  }

  const Mark before_callees = Here();
  EnterCallees(frame, user, op);
  if (!IsCallLike(*user) && HasBlockerSince(before_callees)) {
    return Refusal{
        "inference",
        absl::StrFormat("The computation that %s applies cannot take the new element type.",
                        user->Ref())};
  }
  const absl::StatusOr<Shape> inferred = InferShape(op);
  if (!inferred.ok()) return Refusal{"inference", Objection(user, inferred.status())};
  for (const auto& [operand, want] : followers) Supply(frame, {user, operand}, {{{}, want}});

  const Shape shape = FollowInference(user->shape(), InferredBefore(user), *inferred);
  if (shape == user->shape()) {
    if (!frame.ChangedOperand(user)) return std::nullopt;
    absl::StrAppend(&*reason, " The result stays as it is.");
  }
  Change(frame, user, shape, *std::move(reason),
         op.attributes == user->attributes() ? std::nullopt : std::optional(op.attributes));
  return std::nullopt;
}

// Whether to convert a small operand to the new type of a large one, rather than the large one
// back: the update of a cache, or the query that reads it.
bool Planner::PaysToConvert(const Frame& frame, Op user, int64_t operand,
                            const Shape& wanted) const {
  constexpr Opcode kWriters[] = {kConcatenate, kDynamicUpdateSlice, kPad, kScatter};
  constexpr int kLeastWidthOfAFactor = 16;
  const Shape now = frame.ShapeOf(user->operand(operand));
  const ElementType type = wanted.element_type();
  const bool multiplies = IsContraction(user->opcode()) && IsFloat(type) &&
                          IsFloat(now.element_type()) && BitWidth(type) >= kLeastWidthOfAFactor;
  return adapt_ && (multiplies || absl::c_linear_search(kWriters, user->opcode())) &&
         type != now.element_type() && wanted.dimensions() == now.dimensions() &&
         absl::c_any_of(user->operands(), [&](Op other) {
           return frame.shapes.contains(other) &&
                  other->shape().element_count() > now.element_count();
         });
}

// Follows the operands of `op` into the callees, and gives it their new signatures.
void Planner::EnterCallees(Frame& frame, Op user, OpShapes& op) {
  // An adapter inside a reducer would round every partial result.
  const bool could_adapt = std::exchange(adapt_, adapt_ && IsCallLike(*user));
  const bool is_conditional = user->opcode() == kConditional;
  const Wants results = is_conditional ? frame.PinsOf(user) : Wants();
  for (int32_t k = 0; k < std::ssize(op.callees); ++k) {
    std::vector<Shape>& parameters = op.callees[k].parameters;
    for (int64_t i = 0; i < std::ssize(parameters); ++i) {
      if (!IsCallLike(*user)) {
        const std::optional<int64_t> source =
            user->opcode() == kScan ? std::nullopt : ElementArgumentNumber({user, k}, i);
        if (source &&
            op.operands[*source].element_type() != user->operand(*source)->shape().element_type()) {
          parameters[i] = Shape::Scalar(op.operands[*source].element_type());
        }
        continue;
      }
      const int64_t number = *ArgumentNumber({user, k}, i);
      const Wants wants = frames_.Child(frame, {user, k}).PinsOf(user->callees()[k]->parameter(i));
      Supply(frame, {user, number}, wants);
      op.operands[number] = WithWants(op.operands[number], wants);
      parameters[i] =
          CarryChange(parameters[i], user->operand(number)->shape(), op.operands[number]);
    }
    op.callees[k].result = Enter(frame, user, k, parameters,
                                 is_conditional ? Result::kPinned : Result::kFree, results);
  }
  adapt_ = could_adapt;
}

}  // namespace hloscope::while_shape
