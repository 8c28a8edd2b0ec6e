#include "core/passes/loops/loop_state.h"

#include <iterator>
#include <memory>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/passes/loops/loop_config.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/lowering/enclosures.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kCloneShared{"clone-shared-computations"};

bool IsPlainRead(const Rewriter& rewriter, Op user) {
  return rewriter.Is(user, Opcode::kGetTupleElement);
}

// The leaves of a tuple sharding that belong to the slots `kept`, and then those of `added`.
// Null if one of those has none.
std::shared_ptr<const Sharding> ShardingOfSlots(const Sharding& old, const Shape& shape,
                                                DimSpan kept, InstructionSpan added) {
  std::vector<int64_t> starts = {0};
  for (const Shape& slot : shape.elements()) starts.push_back(starts.back() + slot.LeafCount());
  if (starts.back() != old.leaves.size()) return nullptr;
  Sharding sharding = old;
  sharding.leaves.clear();
  for (const int64_t slot : kept) {
    sharding.leaves.insert(sharding.leaves.end(), old.leaves.begin() + starts[slot],
                           old.leaves.begin() + starts[slot + 1]);
  }
  for (const Op value : added) {
    if (!value->annotations().sharding || !value->shape().is_array()) return nullptr;
    sharding.leaves.push_back(*value->annotations().sharding);
  }
  return sharding.leaves.empty() ? nullptr : std::make_shared<const Sharding>(std::move(sharding));
}

void ChangeTupleShape(Edit& edit, Op op, DimSpan kept, InstructionSpan added) {
  if (const Annotations& old = op->annotations();
      !old.origin.empty() || (old.sharding && old.sharding->kind == Sharding::Kind::kTuple)) {
    Annotations annotations = old;
    if (!old.origin.empty()) edit.Remark(Sentence("The origin of $0 is dropped.", op));
    annotations.origin.clear();
    if (old.sharding && old.sharding->kind == Sharding::Kind::kTuple) {
      annotations.sharding = ShardingOfSlots(*old.sharding, op->shape(), kept, added);
      if (!annotations.sharding) {
        edit.Remark(
            Sentence("The sharding of $0 is dropped: it does not cover the new slots.", op));
      }
    }
    edit.SetAnnotations(op, std::move(annotations));
  }
  std::vector<Shape> slots;
  for (const int64_t slot : kept) slots.push_back(op->shape().element(slot));
  for (const Op value : added) slots.push_back(value->shape());
  edit.SetShape(op, Shape::Tuple(std::move(slots)));
}

// Gives those who use the loop's result whole a tuple of the old shape. `kept` are read from the
// loop, by their old numbers, and join `reads`.
void RebuildResult(Edit& edit, Op loop, DimSpan kept, std::vector<LoopState::Reads>& reads) {
  HloBuilder& b = edit.builder();
  const std::vector<HloInstruction::Use> uses(loop->uses().begin(), loop->uses().end());
  Instructions slots(reads.size());
  for (const int64_t slot : kept) {
    slots[slot] = b.GetTupleElement(loop, slot);
    reads[slot].after.push_back(slots[slot]);
  }
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot] != nullptr) continue;
    slots[slot] = InLayoutOf(b, ElementOf(b, loop->operand(0), slot), loop->shape().element(slot));
  }
  const Op whole = b.Tuple(slots);
  if (loop->annotations().sharding) {
    edit.SetAnnotations(whole,
                        {.sharding = loop->annotations().sharding, .metadata = loop->metadata()});
  }
  for (const auto& [user, index] : uses) {
    if (user->opcode() != Opcode::kGetTupleElement) edit.SetOperand(user, index, whole);
  }
  if (loop->is_root()) edit.SetRoot(whole);
}

Op CopyConstant(Edit& edit, Op constant, Op before) {
  Instructions operands;
  for (const Op each : constant->operands()) operands.push_back(CopyConstant(edit, each, before));
  return edit.CopyInstruction(constant, operands, before->parent(), before);
}

}  // namespace

Instructions OpenLoops(const Rewriter& rewriter) {
  Instructions loops = AllOf(rewriter, Opcode::kWhile);
  if (loops.empty()) return loops;
  const Enclosures enclosures(rewriter.module());
  std::erase_if(loops, [&](Op loop) { return enclosures.Of(loop->parent()) != nullptr; });
  return loops;
}

Obstacle UnloopObstacle(Rewriter& rewriter, Op loop) {
  if (loop->HasControlEdges()) {
    return Sentence("$0 has control edges, which order the loop as a whole.", loop);
  }
  const auto has_side_effect = [&](Op each) { return rewriter.HasSideEffect(each); };
  if (absl::c_any_of(loop->while_condition()->instructions(), has_side_effect)) {
    return Sentence("The condition of $0 has a side effect, so it has to be run.", loop);
  }
  if (const Op state = loop->while_body()->parameter(0); state->HasControlEdges()) {
    return Sentence("$0 has control edges, which a copy of the body would lose.", state);
  }
  return CopyObstacle(rewriter, loop->while_body());
}

absl::StatusOr<LoopState> LoopState::Of(const Rewriter& rewriter, Op loop) {
  if (!loop->shape().is_tuple()) return Invalid("The state of %s is not a tuple.", loop->Ref());
  for (const HloComputation* callee : loop->callees()) {
    if (const Obstacle obstacle = OwnCopyObstacle(rewriter, callee))
      return Invalid("%s", *obstacle);
  }
  const Op root = loop->while_body()->root();
  if (root->opcode() != Opcode::kTuple || !root->uses().empty()) {
    return Invalid(
        "The body of %s ends in %s, not in a tuple of its own, so its slots cannot be "
        "told apart.",
        loop->Ref(), root->Ref());
  }
  LoopState state{.loop = loop, .reads = std::vector<Reads>(loop->shape().tuple_size())};
  for (const HloComputation* callee : loop->callees()) {
    const auto list = callee == loop->while_body() ? &Reads::in_body : &Reads::in_condition;
    for (const Op user : callee->parameter(0)->Users()) {
      if (!IsPlainRead(rewriter, user)) {
        return Invalid("%s uses the whole state of %s, so it may read any slot.", user->Ref(),
                       loop->Ref());
      }
      (state.reads[user->tuple_index()].*list).push_back(user);
    }
  }
  state.escapes = loop->is_root();
  for (const Op user : loop->Users()) {
    if (!rewriter.IsSound(user)) {
      return Invalid("%s, which reads %s, is broken or unknown.", user->Ref(), loop->Ref());
    }
    if (IsPlainRead(rewriter, user)) {
      state.reads[user->tuple_index()].after.push_back(user);
    } else {
      state.escapes = true;
    }
  }
  return state;
}

Op LoopState::FirstValue(int64_t slot) const {
  const Op initial = loop->operand(0);
  const bool is_known = initial->opcode() == Opcode::kTuple && slot < initial->operand_count() &&
                        Compatible(initial->operand(slot)->shape(), loop->shape().element(slot));
  return is_known ? initial->operand(slot) : nullptr;
}

bool LoopState::IsUnchanged(int64_t slot) const {
  const Op next = NextValue(slot);
  return next->opcode() == Opcode::kGetTupleElement && next->tuple_index() == slot &&
         next->operand(0) == loop->while_body()->parameter(0);
}

bool LoopState::IsReadInside(int64_t slot) const {
  const auto is_used = [&](Op read) {
    return read->is_root() || absl::c_any_of(read->uses(), [&](const HloInstruction::Use& use) {
             return use.user != loop->while_body()->root() || use.operand_index != slot;
           });
  };
  return absl::c_any_of(reads[slot].in_body, is_used) ||
         absl::c_any_of(reads[slot].in_condition, is_used);
}

absl::Status OwnComputations(Rewriter& rewriter, LoopState& state) {
  const Op loop = state.loop;
  const auto is_shared = [](const HloComputation* each) { return each->callers().size() > 1; };
  const auto shared = absl::c_find_if(loop->callees(), is_shared);
  if (shared == loop->callees().end()) return absl::OkStatus();
  HLOSCOPE_RETURN_IF_ERROR(
      rewriter.Apply(kCloneShared, loop,
                     Sentence("$0 is about to change, but it shares $1 with another caller, so it "
                              "gets copies of its own first.",
                              loop, *shared),
                     [&](Edit& edit) {
                       for (int64_t i = 0; i < loop->callees().size(); ++i) {
                         const HloComputation* callee = loop->callees()[i];
                         if (is_shared(callee))
                           edit.SetCallee(loop, i, edit.CloneComputation(callee));
                       }
                     }));
  HLOSCOPE_ASSIGN_OR_RETURN(state, LoopState::Of(rewriter, loop));
  return absl::OkStatus();
}

Instructions ChangeSlots(Edit& edit, const LoopState& state, DimSpan kept, InstructionSpan added) {
  const Op loop = state.loop;
  const Op initial = loop->operand(0);
  const Op parameter = loop->while_body()->parameter(0);
  const Op root = loop->while_body()->root();
  std::vector<LoopState::Reads> reads = state.reads;
  if (state.escapes) RebuildResult(edit, loop, kept, reads);

  Instructions first_values;
  Instructions next_values;
  std::vector<int64_t> new_slots(reads.size(), -1);
  for (const int64_t slot : kept) {
    const int64_t number = new_slots[slot] = std::ssize(first_values);
    first_values.push_back(ElementOf(edit.builder(), initial, slot));
    next_values.push_back(root->operand(slot));
    for (const Instructions* list :
         {&reads[slot].in_body, &reads[slot].in_condition, &reads[slot].after}) {
      for (const Op read : *list) {
        if (number != slot) edit.SetAttributes(read, TupleIndexAttributes{number});
      }
    }
  }
  for (const Op each : {loop, root, parameter, loop->while_condition()->parameter(0)}) {
    ChangeTupleShape(edit, each, kept, added);
  }
  RenumberSlotsInConfig(edit, loop, new_slots);

  Instructions added_reads;
  HloBuilder body = edit.builder().Before(root);
  for (const Op value : added) {
    added_reads.push_back(
        body.Named(value->name()).GetTupleElement(parameter, first_values.size()));
    first_values.push_back(value);
    next_values.push_back(added_reads.back());
  }
  edit.SetOperands(root, next_values);
  if (initial->opcode() == Opcode::kTuple && initial->uses().size() == 1 && !initial->is_root() &&
      !initial->HasControlEdges()) {
    const Instructions before(initial->operands().begin(), initial->operands().end());
    edit.SetOperands(initial, first_values);
    ChangeTupleShape(edit, initial, kept, added);
    for (const Op value : before) edit.RemoveIfDead(value);
  } else {
    edit.SetOperand(loop, 0, edit.builder().Tuple(first_values));
    edit.RemoveIfDead(initial);
  }
  return added_reads;
}

void SinkConstant(Edit& edit, const LoopState& state, int64_t slot, Op constant) {
  const Op root = state.loop->while_body()->root();
  for (const Instructions* list : {&state.reads[slot].in_body, &state.reads[slot].in_condition}) {
    for (const Op read : *list) {
      const Op copy = CopyConstant(edit, constant, read);
      edit.SetShape(copy, copy->shape().WithLayoutsOf(read->shape()));
      if (const auto& sharding = read->annotations().sharding) {
        Annotations annotations = copy->annotations();
        annotations.sharding = sharding;
        edit.SetAnnotations(copy, std::move(annotations));
      }
      const bool is_passed_on = root->operand(slot) == read;
      edit.ReplaceUses(read, copy);
      if (is_passed_on) edit.SetOperand(root, slot, read);
      edit.RemoveIfDead(copy);
      edit.RemoveIfDead(read);
    }
  }
}

Op CopyFirstTrip(Edit& edit, Op loop) {
  const HloComputation* body = loop->while_body();
  const Op initial = InLayoutOf(edit.builder(), loop->operand(0), body->parameter(0)->shape());
  const Op next = edit.Inline(body, {initial}, loop);
  ForwardElements(edit, initial);
  return next;
}

void ReplaceLoop(Edit& edit, Op loop, Op state) {
  TakeOver(edit, loop, state);
  ForwardElements(edit, state);
}

}  // namespace hloscope
