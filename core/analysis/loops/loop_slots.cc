#include "core/analysis/loops/loop_slots.h"

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/loops/slot_names.h"
#include "core/base/limits.h"
#include "core/base/wording.h"
#include "core/ir/flow/trip_count.h"
#include "core/ir/flow/value_tracer.h"
#include "core/ir/inference/shape_agreement.h"

namespace hloscope {
namespace {

// Who uses one value, within its computation.
struct Usage {
  std::vector<InstructionId> readers;
  bool looked_at = false;  // False if they only write into it, with dynamic-update-slice.
  std::vector<ShapeIndex> returned_at;  // The places of the result that hold it.
};

// Finds who reads each array, seeing through whatever only hands it on.
class UsageFinder {
 public:
  explicit UsageFinder(ValueTracer& tracer) : tracer_(tracer) {}

  // `part` is a source, and no tuple.
  const Usage& Of(const ValuePart& part) {
    static const Usage kNone;
    Study(*part.instruction->parent());
    const auto found = usages_.find(part);
    return found == usages_.end() ? kNone : found->second;
  }

 private:
  enum class Read : uint8_t { kNone, kWritesInto, kLooksAt };

  void Study(const HloComputation& computation) {
    if (depth_ >= kMaxNesting || !studied_.insert(&computation).second) return;
    ++depth_;
    for (const HloInstruction* user : computation.instructions()) {
      for (int64_t i = 0; i < user->operand_count(); ++i) {
        if (OnlyHandsOn(*user, i)) continue;
        user->operand(i)->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape&) {
          const Read read = HowRead(*user, i, index);
          if (read == Read::kNone) return;
          Usage& usage = usages_[tracer_.Source({user->operand(i), index})];
          usage.looked_at |= read == Read::kLooksAt;
          if (IsPlainCall(*user) && user->opcode() == Opcode::kCall &&
              i < user->callee()->parameter_count()) {
            AddReaders(Of({user->callee()->parameter(i), index}).readers, usage.readers);
          } else if (usage.readers.empty() || usage.readers.back() != user->id()) {
            usage.readers.push_back(user->id());
          }
        });
      }
    }
    computation.root()->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape&) {
      usages_[tracer_.Source({computation.root(), index})].returned_at.push_back(index);
    });
    --depth_;
  }

  // Calls may share a callee.
  static void AddReaders(std::vector<InstructionId> more, std::vector<InstructionId>& readers) {
    const absl::flat_hash_set<InstructionId> known(readers.begin(), readers.end());
    std::erase_if(more, [&](InstructionId id) { return known.contains(id); });
    readers.insert(readers.end(), more.begin(), more.end());
  }

  static Read HowRead(const Usage& usage) {
    if (usage.readers.empty()) return Read::kNone;
    return usage.looked_at ? Read::kLooksAt : Read::kWritesInto;
  }

  Read HowRead(const HloInstruction& user, int64_t operand, const ShapeIndex& index) {
    if (user.opcode() == Opcode::kDynamicUpdateSlice && operand == 0) return Read::kWritesInto;
    if (IsPlainCall(user) && operand < user.callee()->parameter_count()) {
      return HowRead(Of({user.callee()->parameter(operand), index}));
    }
    if (!IsWellFormedLoop(user)) return Read::kLooksAt;
    const bool idle = tracer_.IsInvariant(user, index) &&
                      Of({user.while_condition()->parameter(0), index}).readers.empty();
    const Usage& in_body = Of({user.while_body()->parameter(0), index});
    return idle && in_body.returned_at.size() == 1 ? HowRead(in_body) : Read::kLooksAt;
  }

  ValueTracer& tracer_;
  absl::flat_hash_set<const HloComputation*> studied_;
  absl::node_hash_map<ValuePart, Usage> usages_;
  int depth_ = 0;
};

// Whether anything but a get-tuple-element takes the part, or it is returned.
bool IsUsed(const ValuePart& part) {
  bool is_used = part.instruction->is_root();
  for (const HloInstruction::Use& use : part.instruction->uses()) {
    if (is_used || use.user->opcode() != Opcode::kGetTupleElement || part.index.empty())
      return true;
    ForEachHandedOn(use, part.index, [&](const ValuePart& holder) { is_used = IsUsed(holder); });
  }
  return is_used;
}

class SlotTable {
 public:
  explicit SlotTable(const HloInstruction& loop) : loop_(loop), body_(*loop.while_body()) {}

  std::vector<LoopSlot> Build() && {
    if (loop_.shape().is_tuple()) {
      AddElements({}, std::nullopt);
    } else {
      AddRow({}, std::nullopt);
    }
    return std::move(rows_);
  }

 private:
  // Gives whether any of them is used after the loop.
  bool AddElements(ShapeIndex index, std::optional<int32_t> parent) {
    const int64_t count = loop_.shape().Subshape(index).tuple_size();
    bool any_used = false;
    index.push_back(0);
    for (; index.back() < count; ++index.back()) any_used |= AddRow(index, parent);
    return any_used;
  }

  bool AddRow(const ShapeIndex& index, std::optional<int32_t> parent) {
    const Shape& shape = loop_.shape().Subshape(index);
    const auto row = static_cast<int32_t>(rows_.size());
    rows_.push_back({.index = index,
                     .parent = parent,
                     .shape = shape,
                     .bytes = shape.ByteSize(),
                     .role = SlotRole::kTuple,
                     .first_value = PastTuples(loop_.operand(0), index)->id()});
    const bool is_used = shape.is_tuple() ? AddElements(index, row) : IsUsed({&loop_, index});
    rows_[row].used_after_loop = is_used;
    if (!shape.is_tuple()) {
      Describe(rows_[row]);
      rows_[row].name = NameOfSlot(loop_, rows_[row], tracer_);
    }
    return is_used;
  }

  void Describe(LoopSlot& slot) {
    const Usage& in_body = usage_.Of({body_.parameter(0), slot.index});
    const Usage& in_condition = usage_.Of({loop_.while_condition()->parameter(0), slot.index});
    const bool moves = absl::c_any_of(in_body.returned_at,
                                      [&](const ShapeIndex& place) { return place != slot.index; });
    const bool is_tested = !in_condition.readers.empty() || !in_condition.returned_at.empty();
    slot.readers = in_body.readers;
    if (moves) slot.readers.push_back(body_.root()->id());
    slot.readers.insert(slot.readers.end(), in_condition.readers.begin(),
                        in_condition.readers.end());
    if (!in_condition.returned_at.empty()) {
      slot.readers.push_back(loop_.while_condition()->root()->id());
    }

    const SlotRole unread = slot.used_after_loop ? SlotRole::kCarried : SlotRole::kUnused;
    if (tracer_.IsInvariant(loop_, slot.index)) {
      slot.role = slot.readers.empty() ? unread : SlotRole::kReadOnly;
      return;
    }
    const ValuePart next = tracer_.Source({body_.root(), slot.index});
    const bool is_moved_here = next.instruction == body_.parameter(0);
    slot.writer = (is_moved_here ? PastTuples(body_.root(), slot.index) : InsideCalls(next))->id();
    if (tracer_.StepOf(loop_, slot.index) || tracer_.FloatStepOf(loop_, slot.index)) {
      slot.role = SlotRole::kCounter;
    } else if (!in_body.looked_at && !moves && !is_tested && IsFilledBySlices(slot.index, next)) {
      slot.role = SlotRole::kStacked;
    } else {
      slot.role = slot.readers.empty() && !slot.used_after_loop ? unread : SlotRole::kUpdated;
    }
  }

  Op InsideCalls(ValuePart part) {
    for (int depth = 0; depth < kMaxNesting && part.instruction->opcode() == Opcode::kCall &&
                        IsPlainCall(*part.instruction);
         ++depth) {
      part = tracer_.Source({part.instruction->callee()->root(), part.index});
    }
    return part.instruction;
  }

  // Whether `next` is the slot with one slice overwritten, and nothing looks at it either.
  bool IsFilledBySlices(const ShapeIndex& index, const ValuePart& next) {
    const CalledValue update = tracer_.Origin({next, {&loop_}});
    if (update.part.instruction->opcode() != Opcode::kDynamicUpdateSlice ||
        tracer_.Origin(update.Operand(0)).part != ValuePart{body_.parameter(0), index}) {
      return false;
    }
    // A cache is written like this too, but is then read, in any of the calls on the way.
    for (ValuePart part = next; !usage_.Of(part).looked_at;
         part = tracer_.Source({part.instruction->callee()->root(), part.index})) {
      if (!IsPlainCall(*part.instruction)) return true;
    }
    return false;
  }

  const HloInstruction& loop_;
  const HloComputation& body_;
  ValueTracer tracer_;
  UsageFinder usage_{tracer_};
  std::vector<LoopSlot> rows_;
};

using InstructionSet = absl::flat_hash_set<const HloInstruction*>;

// Adds the instructions that hold the slot's value and their users to `path`, and gives whatever
// depends on those users.
InstructionSet FollowSlot(const HloComputation& computation, const ShapeIndex& index,
                          InstructionSet& path) {
  Instructions pending;
  absl::flat_hash_set<ValuePart> seen;
  for (std::vector<ValuePart> holders = {{computation.parameter(0), index}}; !holders.empty();) {
    const auto [holder, place] = holders.back();
    holders.pop_back();
    if (place.size() > kMaxNesting || !seen.insert({holder, place}).second) continue;
    path.insert(holder);
    for (const HloInstruction::Use& use : holder->uses()) {
      if (OnlyHandsOn(*use.user, use.operand_index)) {
        ForEachHandedOn(use, place, [&](ValuePart next) { holders.push_back(std::move(next)); });
      } else {
        path.insert(use.user);
        pending.push_back(use.user);
      }
    }
  }
  InstructionSet dependents;
  while (!pending.empty()) {
    const HloInstruction* next = pending.back();
    pending.pop_back();
    if (!dependents.insert(next).second) continue;
    for (const HloInstruction::Use& use : next->uses()) pending.push_back(use.user);
  }
  return dependents;
}

class LoopLister {
 public:
  explicit LoopLister(const HloModule& module) : seen_(module.computation_id_limit()) {}

  void Visit(const HloComputation& computation, std::optional<int32_t> parent) {
    if (seen_[ToIndex(computation.id())] || callers_.size() > kMaxNesting) return;
    seen_[ToIndex(computation.id())] = true;
    for (const HloInstruction* instruction : computation.instructions()) {
      std::optional<int32_t> around = parent;
      if (instruction->opcode() == Opcode::kWhile) {
        around = static_cast<int32_t>(loops_.size());
        loops_.push_back({instruction->id(), parent, parent ? loops_[*parent].depth + 1 : 0,
                          callers_, TripCount(*instruction, tracer_),
                          MaxTripCount(*instruction, tracer_)});
      }
      callers_.push_back(instruction->id());
      for (const HloComputation* callee : instruction->callees()) Visit(*callee, around);
      callers_.pop_back();
    }
  }

  std::vector<LoopEntry> Take() && { return std::move(loops_); }

 private:
  std::vector<bool> seen_;  // By computation id.
  std::vector<InstructionId> callers_;
  std::vector<LoopEntry> loops_;
  ValueTracer tracer_;
};

}  // namespace

absl::string_view Spelling(SlotRole role) {
  constexpr absl::string_view kSpellings[] = {"counter",        "carried", "read only", "updated",
                                              "stacked output", "unused",  "tuple"};
  return kSpellings[static_cast<size_t>(role)];
}

std::vector<LoopSlot> LoopSlots(const HloInstruction& loop) {
  if (!IsWellFormedLoop(loop)) return {};
  return SlotTable(loop).Build();
}

std::vector<InstructionId> SlotPath(const HloInstruction& loop, const ShapeIndex& index) {
  if (!IsWellFormedLoop(loop) || !loop.shape().HasSubshape(index)) return {};
  const HloComputation& body = *loop.while_body();
  InstructionSet path;
  const InstructionSet in_condition = FollowSlot(*loop.while_condition(), index, path);
  path.insert(in_condition.begin(), in_condition.end());

  InstructionSet dependents = FollowSlot(body, index, path);
  for (size_t depth = 0; depth <= index.size(); ++depth) {
    path.insert(PastTuples(body.root(), DimSpan(index).first(depth)));
  }
  for (Instructions pending = {PastTuples(body.root(), index)}; !pending.empty();) {
    const HloInstruction* next = pending.back();
    pending.pop_back();
    if (dependents.erase(next) == 0) continue;
    path.insert(next);
    pending.insert(pending.end(), next->operands().begin(), next->operands().end());
  }

  std::vector<InstructionId> ids;
  for (const HloComputation* computation : {&body, loop.while_condition()}) {
    for (const HloInstruction* instruction : computation->instructions()) {
      if (path.erase(instruction) > 0) ids.push_back(instruction->id());
    }
  }
  return ids;
}

std::string DescribeTrips(const LoopEntry& loop) {
  if (!loop.max_trip_count) return "trip count unknown";
  return absl::StrCat(loop.trip_count ? "" : "at most ", Count(*loop.max_trip_count, "trip"));
}

std::string WhyNoSlots(const HloInstruction& loop) {
  if (IsWellFormedLoop(loop)) return "";
  if (loop.operand_count() != 1 || loop.callees().size() != 2 ||
      loop.while_body()->parameter_count() != 1 || loop.while_condition()->parameter_count() != 1) {
    return "The loop, its body and its condition must each take one value, the state.";
  }
  const std::pair<absl::string_view, Op> places[] = {
      {"the first value ", loop.operand(0)},
      {"the condition's parameter ", loop.while_condition()->parameter(0)},
      {"the body's parameter ", loop.while_body()->parameter(0)},
      {"the body's root ", loop.while_body()->root()}};
  std::string text = "Its shapes disagree:";
  for (const auto& [what, place] : places) {
    if (place->shape().hash() == loop.shape().hash()) continue;
    absl::StrAppend(
        &text, "\n  ",
        Disagreement(absl::StrCat(what, place->Ref()), place->shape(), loop.Ref(), loop.shape()));
  }
  return text;
}

std::vector<LoopEntry> ListLoops(const HloModule& module) {
  LoopLister lister(module);
  if (module.entry() != nullptr) lister.Visit(*module.entry(), std::nullopt);
  for (const HloComputation* computation : module.computations()) {
    if (computation->callers().empty()) lister.Visit(*computation, std::nullopt);
  }
  return std::move(lister).Take();
}

}  // namespace hloscope
