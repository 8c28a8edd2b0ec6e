#include "core/ir/while_shape/follow/size_planner.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/known_trip_count.h"
#include "core/ir/verifier/problem_list.h"
#include "core/ir/while_shape/follow/means.h"
#include "core/ir/while_shape/follow/resized_op.h"
#include "core/ir/while_shape/follow/size_reasons.h"
#include "core/ir/while_shape/remake.h"

namespace hloscope::while_shape {
namespace {

using StepKind = PlanStep::Kind;
using EditKind = PlannedEdits::Kind;
using Place = std::pair<SizeFrame*, Op>;
using OperandPlace = std::tuple<SizeFrame*, Op, int32_t>;

// "%a, %b and 3 more".
std::string NameSome(const Instructions& all) {
  constexpr size_t kNamed = 5;
  const std::string names = JoinRefs(InstructionSpan(all).subspan(0, kNamed));
  return all.size() > kNamed
             ? absl::StrCat(names, " and ", GroupDigits(all.size() - kNamed), " more")
             : names;
}

class SizePlanner {
 public:
  SizePlanner(const HloModule& module, const WhileShapeRequest& request,
              absl::Span<const InstructionId> callers, const Cancellation& cancellation)
      : start_(module.Find(request.loop)),
        cancellation_(cancellation),
        solver_(start_, callers, cancellation),
        plan_{request, start_->shape().Subshape(request.index)} {}

  absl::StatusOr<WhileShapePlan> Plan() && {
    const std::vector<SizeChange> requests = Requests();
    HLOSCOPE_RETURN_IF_ERROR(solver_.Solve(requests));
    GiveShapes();
    // Most changes make one step and one edit, and a few make another.
    plan_.steps.reserve(solver_.order().size() * 5 / 4);
    edits_.edits.reserve(solver_.order().size() * 5 / 4);
    progress_.reserve(solver_.order().size());
    absl::flat_hash_map<int32_t, std::vector<ConstantChange>> constants;
    const std::vector<ConstantChange> means = FindMeans(solver_);
    for (const std::vector<ConstantChange>& some : {solver_.constants(), means}) {
      for (const ConstantChange& each : some) constants[each.change].push_back(each);
    }
    for (const int32_t number : solver_.order()) {
      HLOSCOPE_RETURN_IF_ERROR(cancellation_.Check());
      AddChange(number);
      if (!constants.contains(number)) continue;
      for (const ConstantChange& each : constants[number]) AddConstant(each);
    }
    HLOSCOPE_RETURN_IF_ERROR(solver_.frames().status());
    // Another dimension of an array that was asked for may be tied to the one that was.
    for (const SizeChange& request : requests) {
      const ShapeIndex& index = request.axis.array.index;
      plan_.request.shape =
          plan_.request.shape.WithSubshape(DimSpan(index).subspan(plan_.request.index.size()),
                                           request.axis.frame->ShapeOf(start_).Subshape(index));
    }
    NoteEntryLayout(solver_.frames().top(), plan_.steps);
    RemarkOnGuesses();
    const std::vector<Place> splats = SplatConstants();
    for (const SizeChange& request : requests) RemarkOnLookalikes(splats, request.axis.old_size());
    for (const ConstantChange& mean : means) {
      const double divisor = std::abs(mean.use.value);
      RemarkOnLookalikes(splats, std::llround(std::max(divisor, 1 / divisor)));
    }
    edits_.scopes = solver_.frames().scopes();
    // A filler gets its new shape before its new value, and nothing is replaced until the end.
    const auto rest = absl::c_stable_partition(
        edits_.edits, [](const auto& each) { return each.kind == EditKind::kSetShape; });
    std::ranges::stable_sort(rest, edits_.edits.end(), {}, &PlannedEdits::Edit::kind);
    plan_.edits = std::make_shared<const PlannedEdits>(std::move(edits_));
    return std::move(plan_);
  }

 private:
  // How far the plan has come with one op.
  struct Progress {
    int32_t last_step = -1;
    bool is_checked = false;
    bool are_users_checked = false;
  };

  std::vector<SizeChange> Requests() {
    std::vector<SizeChange> requests;
    plan_.request.shape.ForEachLeaf([&](const ShapeIndex& part, const Shape& array) {
      for (int32_t d = 0; d < array.rank(); ++d) {
        const Axis axis{&solver_.frames().home(), {start_, Joined({plan_.request.index, part})}, d};
        if (axis.old_size() != array.dimension(d)) requests.push_back({axis, array.dimension(d)});
      }
    });
    return requests;
  }

  // A step holds its whole shape, so a tuple with very many changes takes them all in its first.
  void GiveShapesToWideTuples() {
    constexpr size_t kMaxStepsOfATuple = 512;
    absl::flat_hash_map<Place, std::vector<int32_t>> by_tuple;
    for (const int32_t number : solver_.order()) {
      const Axis& axis = solver_.changes()[number].axis;
      if (!axis.array.index.empty())
        by_tuple[{axis.frame, axis.array.instruction}].push_back(number);
    }
    for (const auto& [place, numbers] : by_tuple) {
      if (numbers.size() <= kMaxStepsOfATuple) continue;
      const auto& [frame, op] = place;
      std::vector<Shape> elements = op->shape().elements();
      for (const int32_t number : numbers) {
        const SizeChange& change = solver_.changes()[number];
        Shape& element = elements[change.axis.array.index.front()];
        const DimSpan inside = DimSpan(change.axis.array.index).subspan(1);
        element = element.WithSubshape(
            inside, WithSize(element.Subshape(inside), change.axis.dimension, change.size));
        in_wide_tuples_[number] = number == numbers.front();
      }
      shapes_[numbers.front()] = {op->shape(),
                                  frame->shapes[op] = Shape::Tuple(std::move(elements))};
    }
  }

  // Works out the shape after each change. The frames are left with the last ones.
  void GiveShapes() {
    shapes_.resize(solver_.changes().size());
    GiveShapesToWideTuples();
    absl::flat_hash_map<OperandPlace, Shape> fillers;
    for (const int32_t number : solver_.order()) {
      if (in_wide_tuples_.contains(number)) continue;
      const SizeChange& change = solver_.changes()[number];
      const auto& [frame, array, dimension, user, operand] = change.axis;
      const Op op = array.instruction;
      Shape& now = user != nullptr
                       ? fillers.try_emplace({frame, user, operand}, op->shape()).first->second
                       : frame->shapes.try_emplace(op, op->shape()).first->second;
      shapes_[number].first = now;
      now = now.WithSubshape(array.index,
                             solver_.Resized(now.Subshape(array.index), dimension, change.size));
      shapes_[number].second = now;
    }
    absl::flat_hash_set<Place> seen;
    // A filler that all its users need in one shape can just as well change itself.
    for (const auto& [place, shape] : fillers) {
      const auto& [frame, user, operand] = place;
      const Op filler = user->operand(operand);
      if (!seen.emplace(frame, filler).second) continue;
      const auto agrees = [&, frame = frame, &shape = shape](const HloInstruction::Use& use) {
        return OperandShape(solver_, *frame, use.user, use.operand_index) == shape;
      };
      if (absl::c_all_of(filler->uses(), agrees)) frame->shapes[filler] = shape;
    }
  }

  PlanStep& AddStep(SizeFrame& frame, StepKind kind, Op op, const Shape& before, const Shape& after,
                    std::string reason) {
    Enter(frame);
    return plan_.steps.emplace_back(frame.Step(kind, op, before, after, std::move(reason)));
  }

  // A shared computation is cloned before its first step.
  void Enter(SizeFrame& frame) {
    if (frame.parent == nullptr || !entered_.insert(&frame).second) return;
    Enter(*frame.parent);
    if (solver_.frames().scopes()[frame.scope].shared) {
      plan_.steps.push_back(solver_.frames().CloneStep(frame));
    }
  }

  void AddChange(int32_t number) {
    const SizeChange& change = solver_.changes()[number];
    const auto& [frame, array, dimension, user, operand] = change.axis;
    const Op op = array.instruction;
    const auto wide = in_wide_tuples_.find(number);
    if (wide != in_wide_tuples_.end() && !wide->second) return;
    const auto& [before, after] = shapes_[number];
    const bool is_own =
        user == nullptr || frame->ShapeOf(op) == OperandShape(solver_, *frame, user, operand);
    const bool is_told = user != nullptr && !told_.emplace(frame, op, after).second;
    if (!is_told) {
      const bool is_remade = !is_own || op->opcode() == Opcode::kConstant;
      PlanStep& step = AddStep(*frame, is_remade ? StepKind::kRemade : StepKind::kChanged, op,
                               before, after, ReasonFor(solver_, number));
      step.is_choice =
          change.cause.kind != Cause::Kind::kFlow && change.cause.kind != Cause::Kind::kEqual;
      step.via = ViaOf(change);
      if (wide != in_wide_tuples_.end())
        absl::StrAppend(&step.reason, " Its other elements that change do so in this step too.");
      if (!is_own)
        absl::StrAppend(&step.reason, " It is made again for those that need that size.");
      if (is_own) progress_[{frame, op}].last_step = static_cast<int32_t>(plan_.steps.size()) - 1;
    }
    if (!is_own) AddRemake(*frame, user, operand);
    if (is_own) Check(*frame, op);
    if (user != nullptr) return Check(*frame, user);
    if (std::exchange(progress_[{frame, op}].are_users_checked, true)) return;
    for (const Op each : op->Users()) {
      if (!frame->shapes.contains(each)) Check(*frame, each);
    }
    if (frame->parent != nullptr && (op->opcode() == Opcode::kParameter || op->is_root())) {
      Check(*frame->parent, frame->caller);
    }
  }

  std::optional<InstructionId> ViaOf(const SizeChange& change) const {
    if (change.cause.previous < 0) return std::nullopt;
    const Op previous = solver_.changes()[change.cause.previous].axis.array.instruction;
    const bool is_operand =
        absl::c_linear_search(change.axis.array.instruction->operands(), previous);
    return is_operand ? std::optional(previous->id()) : std::nullopt;
  }

  void AddRemake(SizeFrame& frame, Op user, int32_t operand) {
    if (!remade_.emplace(&frame, user, operand).second) return;
    const Op filler = user->operand(operand);
    const Shape shape = OperandShape(solver_, frame, user, operand);
    if (CanRemake(*filler, Shape::Scalar(shape.element_type()), shape)) {
      edits_.edits.push_back({EditKind::kRemake, frame.scope, user->id(), shape, operand});
      return;
    }
    AddStep(frame, StepKind::kBlocked, filler, filler->shape(), shape,
            absl::StrFormat("%s is not made again as %s. Broadcast one element instead.",
                            filler->Ref(), Brief(shape)))
        .rule = "table";
  }

  // Once for each op that has a new size, as its result or in an operand.
  void Check(SizeFrame& frame, Op op) {
    if (std::exchange(progress_[{&frame, op}].is_checked, true)) return;
    const Shape shape = frame.ShapeOf(op);
    ResizedOp resized = ResizeOp(solver_, frame, op, plan_.request.adapt);
    if (!resized.is_blocked() && shape != op->shape() && shape.is_array()) {
      if (const absl::Status formed = verifier::CheckWellFormed(shape); !formed.ok()) {
        resized = {.rule = "size",
                   .reason = absl::StrFormat("The new shape of %s %s. Choose a smaller size.",
                                             op->Ref(), formed.message())};
      }
    }
    if (resized.is_blocked()) return AddBlocker(frame, op, std::move(resized));
    if (op->opcode() == Opcode::kWhile) KeepTripCountTrue(frame, op);
    if (shape != op->shape() || resized.attributes) {
      edits_.edits.push_back({.scope = frame.scope,
                              .instruction = op->id(),
                              .shape = shape,
                              .attributes = resized.attributes});
    }
    if (resized.backend_config) {
      edits_.edits.push_back({.kind = EditKind::kSetConfig,
                              .scope = frame.scope,
                              .instruction = op->id(),
                              .config = *resized.backend_config});
    }
    if (resized.reads_first_element) return AddFirstElement(frame, op, resized.guess);
    if (!resized.broadcasts_along.empty()) {
      edits_.edits.push_back(
          {.kind = EditKind::kBroadcast,
           .scope = frame.scope,
           .instruction = op->id(),
           .attributes = DimensionsAttributes{OtherDims(shape.rank(), resized.broadcasts_along)}});
    }
    if (!resized.attributes && resized.guess.empty()) return;
    const int32_t own = progress_[{&frame, op}].last_step;
    PlanStep& step = own >= 0
                         ? plan_.steps[own]
                         : AddStep(frame, StepKind::kChanged, op, shape, shape,
                                   absl::StrCat(op->Ref(), " has an operand of another size."));
    step.is_choice |= !resized.guess.empty();
    if (resized.guess.empty()) return;
    absl::StrAppend(&step.reason, " ", resized.guess);
    NoteGuess(op, resized.guess);
  }

  void AddFirstElement(SizeFrame& frame, Op reshape, const std::string& guess) {
    const Op array = reshape->operand(0);
    edits_.edits.push_back({EditKind::kSlice, frame.scope, reshape->id(), array->shape()});
    PlanStep& step = AddStep(
        frame, StepKind::kAdapter, reshape, OperandShape(solver_, frame, reshape, 0),
        array->shape(),
        absl::StrFormat("%s made a scalar of the one element of %s, and now gets a slice. %s",
                        reshape->Ref(), array->Ref(), guess));
    step.via = array->id();
    step.is_choice = true;
    NoteGuess(reshape, guess);
  }

  void AddBlocker(SizeFrame& frame, Op op, ResizedOp resized) {
    const Op changed = frame.shapes.contains(op) ? op : frame.ChangedOperand(op);
    const Op shown = changed != nullptr ? changed : op;
    PlanStep& step = AddStep(frame, StepKind::kBlocked, op, shown->shape(), frame.ShapeOf(shown),
                             std::move(resized.reason));
    step.rule = std::string(resized.rule);
    step.adaptable = resized.adaptable;
  }

  void KeepTripCountTrue(SizeFrame& frame, Op loop) {
    const std::optional<int64_t> known = KnownTripCount(loop->annotations().backend_config);
    const SizeFrame* condition = solver_.frames().FindChild(frame, {loop, 0});
    if (!known || condition == nullptr) return;
    const bool is_read = absl::c_any_of(condition->shapes, [](const auto& changed) {
      return absl::c_any_of(changed.first->uses(), [&](const HloInstruction::Use& use) {
        return !OnlyHandsOn(*use.user, use.operand_index);
      });
    });
    const std::optional<int64_t> extra = solver_.ExtraTripsOf(frame, loop);
    if (!is_read && !extra) return;
    edits_.edits.push_back(
        {.kind = EditKind::kSetTripCount,
         .scope = frame.scope,
         .instruction = loop->id(),
         .trips = is_read ? std::nullopt : std::optional(std::max<int64_t>(0, *known + *extra))});
  }

  // The change is made as far back as nothing else reads the number.
  OperandPlace WhereToChange(const ConstantUse& use) {
    SizeFrame* frame = &solver_.FrameOf(use.user);
    Op user = use.user.part.instruction;
    auto operand = static_cast<int32_t>(use.operand);
    for (Op value = user->operand(operand); value->uses().size() == 1 && !value->is_root();
         value = user->operand(operand)) {
      if (KeepsElements(*value)) {
        user = value;
        operand = 0;
      } else if (value->opcode() == Opcode::kParameter && frame->caller != nullptr &&
                 IsPlainCall(*frame->caller) &&
                 value->parameter_number() < frame->caller->operand_count()) {
        user = frame->caller;
        operand = static_cast<int32_t>(value->parameter_number());
        frame = frame->parent;
      } else {
        break;
      }
    }
    return {frame, user, operand};
  }

  void AddConstant(const ConstantChange& change) {
    const auto [frame, user, operand] = WhereToChange(change.use);
    if (!filled_.emplace(frame, user, operand).second) return;
    const Op constant = user->operand(operand);
    const Shape shape = frame->ShapeOf(constant);
    const ElementType type = shape.element_type();
    PlanStep& step = AddStep(*frame, StepKind::kRemade, constant, shape, shape,
                             ReasonFor(solver_, change, constant));
    step.is_choice = true;
    step.new_value = change.value;
    if (IsInteger(type) && Literal::Scalar(type, change.value).GetDouble(0) != change.value) {
      step.kind = StepKind::kBlocked;
      step.rule = "size";
      absl::StrAppend(&step.reason, " But ", Spelling(type),
                      " cannot hold that. Choose a smaller size.");
    }
    if (change.use.is_guess) NoteGuess(constant, "Its value is taken to come from the size.");
    edits_.edits.push_back({.kind = EditKind::kFill,
                            .scope = frame->scope,
                            .instruction = user->id(),
                            .operand = operand,
                            .number = change.value});
  }

  void NoteGuess(Op op, const std::string& guess) {
    if (guessed_.insert(op).second) guesses_[guess].push_back(op);
  }

  void RemarkOnGuesses() {
    for (const auto& [guess, ops] : guesses_) {
      plan_.remarks.push_back(absl::StrCat("A guess, at ", NameSome(ops), ". ", guess));
    }
  }

  // Whether anything still reads a constant's old value.
  bool IsStillRead(SizeFrame& frame, Op constant) const {
    for (Instructions pending = {constant}; !pending.empty();) {
      const Op value = pending.back();
      pending.pop_back();
      for (const auto& [user, operand] : value->uses()) {
        if (filled_.contains(OperandPlace(&frame, user, operand))) continue;
        if (!KeepsElements(*user)) return true;
        pending.push_back(user);
      }
      if (value->is_root()) return true;
    }
    return false;
  }

  std::vector<Place> SplatConstants() {
    std::vector<Place> splats;
    for (SizeFrame& frame : solver_.frames().all()) {
      for (const Op op : frame.computation->instructions()) {
        if (op->opcode() == Opcode::kConstant && op->literal() != nullptr &&
            op->literal()->IsSplat())
          splats.emplace_back(&frame, op);
      }
    }
    return splats;
  }

  void RemarkOnLookalikes(absl::Span<const Place> splats, int64_t old_size) {
    if (old_size < 2 || !remarked_sizes_.insert(old_size).second) return;
    const auto size = static_cast<double>(old_size);
    Instructions found;
    absl::flat_hash_set<Op> seen;
    for (const auto& [frame, op] : splats) {
      const double value = op->literal()->GetDouble(0);
      const ElementType type = op->literal()->element_type();
      const bool is_last_index = IsInteger(type) && old_size > 2 && value == size - 1;
      const bool is_alike = value == size || is_last_index || IsReciprocal(value, size, type) ||
                            IsReciprocal(value, std::sqrt(size), type) ||
                            IsReciprocal(1 / std::sqrt(size), value, type);
      if (is_alike && IsStillRead(*frame, op) && seen.insert(op).second) found.push_back(op);
    }
    if (found.empty()) return;
    plan_.remarks.push_back(absl::StrFormat(
        "Left as it is, since no use proves that it comes from the old size, %d: %s.", old_size,
        NameSome(found)));
  }

  const Op start_;
  const Cancellation& cancellation_;
  SizeSolver solver_;
  WhileShapePlan plan_;
  PlannedEdits edits_;
  std::vector<std::pair<Shape, Shape>> shapes_;  // Before and after each change, by its number.
  absl::flat_hash_map<int32_t, bool> in_wide_tuples_;  // Changes, and whether each is the first.
  absl::flat_hash_set<SizeFrame*> entered_;
  absl::flat_hash_map<Place, Progress> progress_;
  absl::flat_hash_set<std::tuple<SizeFrame*, Op, Shape>> told_;  // Fillers that have their step.
  absl::flat_hash_set<OperandPlace> remade_;
  absl::flat_hash_set<OperandPlace> filled_;
  std::map<std::string, Instructions> guesses_;
  absl::flat_hash_set<Op> guessed_;
  absl::flat_hash_set<int64_t> remarked_sizes_;
};

}  // namespace

absl::StatusOr<WhileShapePlan> PlanSizes(const HloModule& module, const WhileShapeRequest& request,
                                         absl::Span<const InstructionId> callers,
                                         const Cancellation& cancellation) {
  return SizePlanner(module, request, callers, cancellation).Plan();
}

}  // namespace hloscope::while_shape
