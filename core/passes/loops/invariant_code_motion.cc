// Moves work that gives the same result on every trip to before the loop, and carries the result in
// a new slot. Cheap ops such as broadcasts move only to feed other work: on their own they would
// just make the state larger. Spares whatever is unsafe to run if the loop makes no trip, and
// scheduled modules, where an op may update its operand in place.

#include <ranges>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/base/status_macros.h"
#include "core/ir/flow/trip_count.h"
#include "core/passes/loops/loop_state.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kHoist{"hoist-invariant"};

bool IsCheap(Op op) { return HasTrait(op->opcode(), OpcodeInfo::kCheap); }

// Finds the ops that do more than compute a value in bounded time, or that are there to hold others
// in place.
class Anchors {
 public:
  // The op itself, or one in what it calls. Null if there is none.
  Op In(Op op) {
    const Opcode opcode = op->opcode();
    if (op->HasOwnSideEffect() || op->shape().is_token() || IsCollective(opcode) ||
        IsAsyncPart(op) || opcode == Opcode::kWhile || opcode == Opcode::kCustomCall ||
        opcode == Opcode::kDomain || opcode == Opcode::kOptimizationBarrier ||
        opcode == Opcode::kAddDependency) {
      return op;
    }
    for (const HloComputation* callee : op->callees()) {
      if (const Op anchor = In(callee)) return anchor;
    }
    return nullptr;
  }

 private:
  Op In(const HloComputation* computation) {
    if (const auto [known, is_new] = known_.emplace(computation, nullptr); !is_new)
      return known->second;
    for (const Op op : computation->instructions()) {
      if (const Op anchor = In(op)) return known_[computation] = anchor;
    }
    return nullptr;
  }

  absl::flat_hash_map<const HloComputation*, Op> known_;
};

struct Hoisting {
  Instructions copied;   // In order: all that is computed before the loop.
  Instructions carried;  // Those of them whose results the loop reads.
};

absl::flat_hash_set<Op> FindInvariants(Rewriter& rewriter, const LoopState& state,
                                       InstructionSpan body, Anchors& anchors) {
  absl::flat_hash_set<Op> invariant;
  for (int64_t slot = 0; slot < state.slot_count(); ++slot) {
    if (state.IsUnchanged(slot))
      invariant.insert(state.reads[slot].in_body.begin(), state.reads[slot].in_body.end());
  }
  for (const Op op : body) {
    if (op->opcode() == Opcode::kParameter || op->is_root()) continue;
    const auto is_invariant = [&](Op each) { return invariant.contains(each); };
    if (!absl::c_all_of(op->operands(), is_invariant)) {
      if (op->opcode() == Opcode::kCall && absl::c_any_of(op->operands(), is_invariant)) {
        rewriter.Decline(kHoist, op,
                         Sentence("Only some arguments of $0 never change, and a call moves whole "
                                  "or not at all. Run call-inliner first.",
                                  op));
      }
      continue;
    }
    if (const Op anchor = anchors.In(op)) {
      rewriter.Decline(kHoist, op,
                       Sentence("The operands of $0 never change, but $1 $2 is not moved: it may "
                                "do more than compute a value.",
                                op, anchor->opcode_spelling(), anchor));
    } else if (op->HasControlEdges()) {
      rewriter.Decline(
          kHoist, op,
          Sentence("The operands of $0 never change, but control edges hold it in the loop.", op));
    } else {
      invariant.insert(op);
    }
  }
  return invariant;
}

Hoisting PlanHoisting(Rewriter& rewriter, const LoopState& state, Anchors& anchors) {
  const Instructions body = state.loop->while_body()->PostOrder();
  const absl::flat_hash_set<Op> invariant = FindInvariants(rewriter, state, body, anchors);
  absl::flat_hash_set<Op> stays;
  absl::flat_hash_set<Op> copied;
  Hoisting plan;
  for (const Op op : std::views::reverse(body)) {
    const auto used_by = [&](const absl::flat_hash_set<Op>& set) {
      return absl::c_any_of(op->uses(), [&](const auto& use) { return set.contains(use.user); });
    };
    if (!invariant.contains(op)) {
      stays.insert(op);
      continue;
    }
    const bool is_read = used_by(stays);
    if (is_read && IsCheap(op)) stays.insert(op);
    if (is_read && !IsCheap(op)) plan.carried.push_back(op);
    if ((is_read && !IsCheap(op)) || used_by(copied)) {
      copied.insert(op);
      plan.copied.push_back(op);
    }
  }
  absl::c_reverse(plan.copied);
  absl::c_reverse(plan.carried);
  return plan;
}

void Hoist(Edit& edit, const LoopState& state, const Hoisting& plan) {
  const Op loop = state.loop;
  HloBuilder& b = edit.builder();
  CopyMap outside;
  for (const Op op : plan.copied) {
    if (op->operand_count() == 1 && op->operand(0)->opcode() == Opcode::kParameter) {
      outside[op] = InLayoutOf(b, ElementOf(b, loop->operand(0), op->tuple_index()), op->shape());
      continue;
    }
    Instructions operands;
    for (const Op operand : op->operands()) operands.push_back(outside.at(operand));
    outside[op] = edit.CopyInstruction(op, operands, loop->parent(), loop);
    if (op->opcode() == Opcode::kFusion)
      edit.SetCallee(outside[op], 0, edit.CloneComputation(op->callee()));
  }
  Instructions results;
  for (const Op op : plan.carried) results.push_back(outside.at(op));
  const Instructions reads = ChangeSlots(edit, state, IotaDims(state.slot_count()), results);
  for (size_t i = 0; i < reads.size(); ++i) edit.Replace(plan.carried[i], reads[i]);
}

// One rewrite for all of a loop: each change of the state takes time in step with its width.
absl::Status HoistFrom(Rewriter& rewriter, Op loop, Anchors& anchors) {
  absl::StatusOr<LoopState> state = LoopState::Of(rewriter, loop);
  if (!state.ok()) return Declined(rewriter, kHoist, loop, state.status().message());
  Hoisting plan = PlanHoisting(rewriter, *state, anchors);
  if (plan.carried.empty()) return absl::OkStatus();
  if (DeriveTripCount(*loop).value_or(2) < 2) {
    return Declined(rewriter, kHoist, loop,
                    Sentence("$0 runs at most once, so moving $1 out of it would save nothing.",
                             loop, ListOfRefs(plan.carried)));
  }
  if (rewriter.module().header().is_scheduled) {
    return Declined(rewriter, kHoist, loop,
                    Sentence("The module is scheduled, so its copies are settled: a trip of $0 "
                             "might overwrite $1 in place, which the next trip would then see.",
                             loop, ListOfRefs(plan.carried)));
  }
  const HloComputation* body = loop->while_body();
  HLOSCOPE_RETURN_IF_ERROR(OwnComputations(rewriter, *state));
  if (loop->while_body() != body) plan = PlanHoisting(rewriter, *state, anchors);
  return rewriter.Apply(
      kHoist, loop,
      Sentence("Only constants and slots that $0 never changes go into $1. So that work is done "
               "once, before the loop, and the loop carries the result.",
               loop, ListOfRefs(plan.carried)),
      [&](Edit& edit) { Hoist(edit, *state, plan); });
}

}  // namespace

absl::Status HoistLoopInvariants(Rewriter& rewriter) {
  Anchors anchors;
  for (const Op loop : OpenLoops(rewriter)) {
    if (!loop->is_removed()) HLOSCOPE_RETURN_IF_ERROR(HoistFrom(rewriter, loop, anchors));
  }
  return absl::OkStatus();
}

}  // namespace hloscope
