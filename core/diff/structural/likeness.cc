#include "core/diff/structural/likeness.h"

#include <algorithm>

#include "core/diff/comparison.h"

namespace hloscope {
namespace {

// Of a wide tuple's operands, or a constant's many users, only so many are looked at.
constexpr int64_t kMaxEdges = 16;

// What the matched neighbours on one side of a pair say.
struct Votes {
  void Add(bool is_matched, bool agrees) {
    ++count;
    in_favour += is_matched && agrees;
    against += is_matched && !agrees;
  }
  int Score() const { return count == 0 ? 0 : (20 * in_favour - 15 * against) / count; }

  int count = 0;
  int in_favour = 0;
  int against = 0;
};

// A change of type or layout brings a convert or a copy, which should not hide the neighbour.
bool IsNewAdapter(const Matching& matching, Side side, Op op) {
  return (op->opcode() == Opcode::kConvert || op->opcode() == Opcode::kCopy) &&
         op->operand_count() == 1 && matching.Of(side, op) == nullptr;
}

Op PastAdapters(const Matching& matching, Side side, Op op) {
  for (int i = 0; i < 2 && IsNewAdapter(matching, side, op); ++i) op = op->operand(0);
  return op;
}

Votes VotesOfOperands(const Matching& matching, const HloInstruction* before,
                      const HloInstruction* after) {
  Votes votes;
  const int64_t count = std::min(before->operand_count(), after->operand_count());
  const int64_t shift = after->operand_count() - before->operand_count();
  for (int64_t i = 0; i < count; i += 1 + count / kMaxEdges) {
    Op ours = before->operand(i);
    Op theirs = after->operand(i);
    if (before->opcode() == after->opcode() && ours->opcode() != theirs->opcode()) {
      ours = PastAdapters(matching, Side::kBefore, ours);
      theirs = PastAdapters(matching, Side::kAfter, theirs);
    }
    const Op match = matching.Of(Side::kBefore, ours);
    const bool swapped = count == 2 && match == after->operand(1 - i);
    const bool shifted = shift != 0 && i + shift >= 0 && match == after->operand(i + shift);
    votes.Add(match != nullptr && (shifted || matching.Of(Side::kAfter, theirs) != nullptr),
              match == theirs || swapped || shifted);
  }
  return votes;
}

void AddVotesOfUsers(const Matching& matching, Side side, const HloInstruction* ours,
                     const HloInstruction* theirs, Votes& votes) {
  if (ours->is_root()) votes.Add(true, theirs->is_root());
  for (const auto& [user, index] : ours->uses().subspan(0, kMaxEdges)) {
    const HloInstruction* match = matching.Of(side, user);
    // Slots shift when a tuple gains or loses one.
    const bool has_slot = match != nullptr && match->operand_count() == user->operand_count();
    // That it is handed on says nothing of which slot it is, if anything else can tell.
    if (match != nullptr && !has_slot && ours->opcode() == Opcode::kGetTupleElement &&
        (ours->uses().size() > 1 || theirs->uses().size() > 1))
      continue;
    const bool uses_theirs = has_slot ? match->operand(index) == theirs
                                      : std::ranges::count(theirs->uses().subspan(0, kMaxEdges),
                                                           match, &HloInstruction::Use::user) > 0;
    votes.Add(match != nullptr, uses_theirs);
  }
}

Instructions UsersOf(const HloInstruction* instruction) {
  Instructions users;
  for (const auto& use : instruction->uses().subspan(0, kMaxEdges)) users.push_back(use.user);
  return users;
}

// Whether the two lists have the same operations, in any order.
bool AreAlike(const MatchContext& context, InstructionSpan before, InstructionSpan after) {
  uint64_t difference = 0;
  for (const auto* each : before.subspan(0, kMaxEdges)) difference += context.before[each].own;
  for (const auto* each : after.subspan(0, kMaxEdges)) difference -= context.after[each].own;
  return difference == 0;
}

// Whether the two are slots or parameters of which there are now more or fewer, so that their
// numbers say little.
bool MayBeRenumbered(Op before, Op after) {
  if (before->opcode() == Opcode::kParameter) {
    return before->parent()->parameter_count() != after->parent()->parameter_count();
  }
  return before->opcode() == Opcode::kGetTupleElement && before->operand_count() == 1 &&
         after->operand_count() == 1 &&
         before->operand(0)->shape().tuple_size() != after->operand(0)->shape().tuple_size();
}

// Of two instructions with the same opcode, whatever is around them.
int OwnLikeness(const MatchContext& context, Op before, Op after) {
  const Fingerprint& a = context.before[before];
  const Fingerprint& b = context.after[after];
  if (MayBeRenumbered(before, after)) {
    if (before->shape().dimensions() != after->shape().dimensions()) return 0;
    // So low that the pair waits for its users.
    return LookCompatible(before->shape(), after->shape()) ? 17 + 2 * (a.own == b.own) : 12;
  }
  if (a.own == b.own) return a.label == b.label ? 40 : 30;
  const Shape& ours = before->shape();
  const Shape& theirs = after->shape();
  // A product of the same elements, grouped otherwise.
  if (IsContraction(before->opcode()) && ours.is_array() && ours.rank() != theirs.rank() &&
      ours.element_count() == theirs.element_count()) {
    return 20;
  }
  if (a.operation == b.operation && ours.is_array() && theirs.is_array()) {
    if (ours.dimensions() == theirs.dimensions()) return 20;  // Another type or layout.
    if (ours.rank() == theirs.rank() && ours.element_type() == theirs.element_type()) return 15;
  }
  return LookCompatible(ours, theirs) ? 15 : 8;
}

bool HaveLikeBodies(Op before, Op after) {
  if (before->callees().size() != 2 || after->callees().size() != 2) return false;
  const int64_t ours = before->while_body()->instruction_count();
  const int64_t theirs = after->while_body()->instruction_count();
  return 3 * std::min(ours, theirs) >= 2 * std::max(ours, theirs);
}

// Whether a new instruction can stand for an old one: it does the same in another type or layout,
// or to the same operands, or took its place for a user that stayed. Any other only looks like it,
// as broadcast(1 / b) looks like broadcast(b).
bool CanSucceed(const MatchContext& context, Op before, Op after) {
  const Matching& matching = context.matching;
  if (before->is_root() && after->is_root()) return true;
  if (before->opcode() == Opcode::kParameter || MayBeRenumbered(before, after)) return true;
  if (before->shape().is_tuple() && !LookCompatible(before->shape(), after->shape())) return true;
  if (context.before[before].operation == context.after[after].operation &&
      before->shape().dimensions() == after->shape().dimensions()) {
    const auto are_matched = [&](Op a, Op b) { return matching.Of(Side::kBefore, a) == b; };
    if (!EqualInMemory(before->shape(), after->shape()) ||
        std::ranges::equal(before->operands().subspan(0, kMaxEdges),
                           after->operands().subspan(0, kMaxEdges), are_matched)) {
      return true;
    }
  }
  return std::ranges::any_of(before->uses().subspan(0, kMaxEdges), [&](HloInstruction::Use use) {
    const Op user = matching.Of(Side::kBefore, use.user);
    return user != nullptr && user->name() == use.user->name() &&
           use.operand_index < user->operand_count() && user->operand(use.operand_index) == after;
  });
}

}  // namespace

int Likeness(const MatchContext& context, const HloInstruction* before,
             const HloInstruction* after) {
  if (context.names_are_kept && before->name() != after->name() &&
      !CanSucceed(context, before, after)) {
    return 0;
  }
  const Fingerprint& a = context.before[before];
  const Fingerprint& b = context.after[after];
  const Votes operands = VotesOfOperands(context.matching, before, after);
  Votes users;
  AddVotesOfUsers(context.matching, Side::kBefore, before, after, users);
  AddVotesOfUsers(context.matching, Side::kAfter, after, before, users);
  const bool same_shape = LookCompatible(before->shape(), after->shape());

  if (before->opcode() != after->opcode()) {
    // Only an op that was swapped for another in place. A call that took its place is a move.
    if (!same_shape || before->operand_count() != after->operand_count() ||
        before->callees().size() != after->callees().size() ||
        IsPlainCall(*before) != IsPlainCall(*after) || operands.against + users.against > 0) {
      return 0;
    }
    const bool same_operands = operands.in_favour == operands.count;
    const bool like_operands =
        same_operands || AreAlike(context, before->operands(), after->operands());
    const bool like_users =
        users.in_favour > 0 || AreAlike(context, UsersOf(before), UsersOf(after));
    const bool is_anchored = users.in_favour > 0 || (same_operands && operands.count > 0);
    return is_anchored && like_operands && like_users ? kPossible : 0;
  }
  // One reshape or broadcast is much like another, and looks alone do not outweigh its users.
  if (HasTrait(before->opcode(), OpcodeInfo::kCheap) &&
      Info(before->opcode()).category == OpCategory::kMovement && users.against > 0 &&
      users.in_favour + operands.in_favour == 0 && a.inputs != b.inputs) {
    return 0;
  }
  int likeness = OwnLikeness(context, before, after);
  if (before->opcode() == Opcode::kParameter &&
      before->parameter_number() == after->parameter_number() && !MayBeRenumbered(before, after)) {
    likeness = std::max(likeness, kPlausible);
  }
  // A loop with other slots shares no neighbour with its old self, but has much the same body.
  if (before->opcode() == Opcode::kWhile && !same_shape && HaveLikeBodies(before, after)) {
    likeness = std::max(likeness, kPossible);
  }
  // An unused constant has no neighbours to speak for it or against it.
  const auto is_isolated = [](const auto* op) {
    return op->operands().empty() && op->uses().empty();
  };
  if (same_shape && is_isolated(before) && is_isolated(after))
    likeness = std::max(likeness, kPossible);
  likeness += operands.Score() + users.Score();
  likeness += 15 * (a.inputs == b.inputs) + 15 * (a.users == b.users) + 10 * (a.nearby == b.nearby);
  if (a.source != 0 && b.source != 0) likeness += a.source == b.source ? 10 : -8;
  return likeness;
}

}  // namespace hloscope
