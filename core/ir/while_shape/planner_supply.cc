// Getting a value in the shape that its user needs: from its source, by making it again, or through
// an adapter. What cannot be got is a blocker.

#include <absl/strings/str_cat.h>

#include "core/ir/while_shape/adapter.h"
#include "core/ir/while_shape/planner.h"
#include "core/ir/while_shape/remake.h"

namespace hloscope::while_shape {
namespace {

using Kind = PlanStep::Kind;
using enum Opcode;

bool HasOneUse(Op value) { return value->uses().size() + (value->is_root() ? 1 : 0) == 1; }

// Continues "... is needed as f32[8] ".
std::string Purpose(const Frame& frame, Site site, Need need) {
  switch (need) {
    case Need::kFirstValue:
      return "as a loop's first value";
    case Need::kSlotWrite:
    case Need::kBranch:
      if (frame.caller == nullptr) break;
      return frame.caller->opcode() == kWhile
                 ? absl::StrCat("for the next trip of ", frame.caller->Ref())
                 : absl::StrCat("for the result of ", frame.caller->Ref());
    case Need::kBuffer:
    case Need::kOperand:
      break;
  }
  return absl::StrCat("by ", site.user->Ref());
}

absl::string_view RuleOf(Need need) {
  constexpr absl::string_view kRules[] = {"first-value", "slot-write", "branch", "operand",
                                          "operand"};
  return kRules[static_cast<size_t>(need)];
}

}  // namespace

bool Planner::Pin(Frame& frame, Op instruction, const ShapeIndex& index, Want want) {
  if (!frame.pins[instruction].emplace(index, std::move(want)).second) return false;
  for (Frame* each = &frame; each != nullptr; each = each->parent) {
    each->seeds.insert(instruction);
    instruction = each->caller;
  }
  return pinned_more_ = true;
}

void Planner::Supply(Frame& frame, Site site, const Wants& wants) {
  const Op value = site.value();
  const Shape now = frame.ShapeOf(value);
  Shape adapted = now;
  for (const auto& [index, want] : wants) {
    if (!now.HasSubshape(index)) {
      BlockSupply(frame, site, {}, {Shape(), want.need});
      continue;
    }
    const Shape& part = now.Subshape(index);
    if (EqualInMemory(part, want.shape)) continue;
    if (const std::optional<Source> source = FindSource(frame, value, index, want)) {
      Pin(*source->frame, source->instruction, source->index, source->want);
      if (source->instruction == frame.caller) PinSourceSlots(frame, *source);
      continue;
    }
    const std::string needed = absl::StrFormat(
        "%s is %s, and is needed as %s %s", NamePart(value, index), Show(part, want.shape),
        Show(want.shape, part), Purpose(frame, site, want.need));
    if (index.empty() && CanRemakeNow(frame, value, want.shape)) {
      if (frame.supplied.emplace(value, want.shape).second) {
        AddStep(frame, Kind::kRemade, value, part, want.shape,
                absl::StrFormat("The %s %s, so it is made in that shape.", value->opcode_spelling(),
                                needed));
      }
      edits_.edits.push_back(
          {PlannedEdits::Kind::kRemake, frame.scope, site.user->id(), want.shape, site.operand});
      continue;
    }
    const bool is_first = want.need == Need::kFirstValue;
    const std::optional<std::string> adapter =
        DescribeAdapter(part, want.shape, is_first ? Resizing::kAllowed : Resizing::kForbidden);
    if (!adapter || !(is_first || adapt_)) {
      BlockSupply(frame, site, index, want);
      continue;
    }
    PlanStep& step =
        AddStep(frame, Kind::kAdapter, site.user, now, now.WithSubshape(index, want.shape),
                absl::StrFormat("Here %s, so it goes through %s.", needed, *adapter));
    if (value != site.user) step.via = value->id();
    adapted = adapted.WithSubshape(index, want.shape);
  }
  if (adapted == now) return;
  edits_.edits.push_back(
      {PlannedEdits::Kind::kAdapt, frame.scope, site.user->id(), adapted, site.operand});
}

// Gives only what is not pinned yet: had the pin worked, the value would have its shape by now.
std::optional<Planner::Source> Planner::FindSource(Frame& frame, Op value, ShapeIndex index,
                                                   Want want) {
  const auto unless_pinned = [&](Frame& owner, Op instruction) -> std::optional<Source> {
    if (owner.PinsOf(instruction).contains(index) || !instruction->shape().HasSubshape(index)) {
      return std::nullopt;
    }
    return Source{&owner, instruction, index, want};
  };
  // A tuple that nothing else uses passes the need on to its operand, so an adapter goes there.
  if (value->opcode() == kTuple && !index.empty() && HasOneUse(value))
    return unless_pinned(frame, value);

  const Op asked = value;
  while (true) {
    const bool is_plumbing = value->opcode() == kGetTupleElement || value->opcode() == kTuple;
    if (auto source = is_plumbing ? HandedOnFrom({value, index}) : std::nullopt) {
      value = source->instruction;
      index = std::move(source->index);
    } else if (value->opcode() == kBroadcast && want.need == Need::kOperand && IsSound(value) &&
               want.shape.is_array() && want.shape.dimensions() == value->shape().dimensions()) {
      value = value->operand(0);
      want.shape = value->shape().WithElementType(want.shape.element_type());
    } else {
      break;
    }
  }
  const Shape now = frame.ShapeOf(value);
  if (!now.HasSubshape(index) || !value->shape().HasSubshape(index) ||
      now.Subshape(index) != value->shape().Subshape(index)) {
    return std::nullopt;  // It has changed already, to something else.
  }

  const bool is_first = want.need == Need::kFirstValue;
  const bool reaches_loops = want.need != Need::kOperand;
  if (value->opcode() == kWhile && reaches_loops && !is_first) return unless_pinned(frame, value);
  if (value->opcode() != kParameter) return std::nullopt;
  if (frame.caller != nullptr && frame.caller->opcode() == kWhile) {
    return reaches_loops ? unless_pinned(*frame.parent, frame.caller) : std::nullopt;
  }
  if (is_first && (value != asked || !HasOneUse(value))) return std::nullopt;
  const bool obliges = frame.caller == nullptr ? is_first && frame.computation->is_entry()
                                               : CallerCanSupply(frame, value, index, want);
  return obliges ? unless_pinned(frame, value) : std::nullopt;
}

// A slot that is pinned needs the slot that the body moves into it, and so on. Later rounds would
// find them too, but a loop that rotates 700 slots would take 700 rounds.
void Planner::PinSourceSlots(Frame& body, Source slot) {
  const Op root = body.computation->root();
  while (body.computation == body.caller->while_body() && root->opcode() == kTuple &&
         !slot.index.empty() && slot.index[0] < root->operand_count()) {
    std::optional<Source> source =
        FindSource(body, root->operand(slot.index[0]), {slot.index.begin() + 1, slot.index.end()},
                   {slot.want.shape, Need::kSlotWrite});
    if (!source || source->instruction != body.caller) return;
    slot = *std::move(source);
    Pin(*slot.frame, slot.instruction, slot.index, slot.want);
  }
}

bool Planner::CallerCanSupply(Frame& frame, Op parameter, const ShapeIndex& index,
                              const Want& want) {
  const Op caller = frame.caller;
  const std::optional<int64_t> number =
      ArgumentNumber({caller, frame.callee_index}, parameter->parameter_number());
  if (!IsCallLike(*caller) || frame.is_sealed || !number) return false;
  const Op argument = caller->operand(*number);
  return want.need == Need::kFirstValue ||
         (index.empty() && CanRemakeNow(*frame.parent, argument, want.shape)) ||
         FindSource(*frame.parent, argument, index, want);
}

bool Planner::CanRemakeNow(const Frame& frame, Op value, const Shape& shape) const {
  const Shape operand = value->operand_count() == 1 ? frame.ShapeOf(value->operand(0)) : Shape();
  return transformer_.RemakesConstants() && CanRemake(*value, operand, shape);
}

void Planner::BlockSupply(Frame& frame, Site site, const ShapeIndex& index, const Want& want) {
  const Op value = site.value();
  const Shape now = frame.ShapeOf(value);
  const Shape& part = now.Subshape(index);
  const bool is_conflict =
      !value->shape().HasSubshape(index) || part != value->shape().Subshape(index);
  // With the blocker before it out of the way, the value might well have come out right.
  if (!is_conflict && IsBehindBlocker(frame, value)) return;
  const std::string reason = absl::StrFormat(
      "The change %s %s %s, but it is needed as %s %s%s.", is_conflict ? "makes" : "leaves",
      NamePart(value, index), Show(part, want.shape), Show(want.shape, part),
      Purpose(frame, site, want.need), is_conflict ? ", so the shapes never settle" : "");
  AddBlocker(frame, value, now, now.WithSubshape(index, want.shape),
             {is_conflict ? "conflict" : RuleOf(want.need), reason},
             DescribeAdapter(part, want.shape, Resizing::kForbidden).has_value());
}

void Planner::RestoreOrBlock(Frame& frame, Op blocker, const std::vector<Site>& sites,
                             const Refusal& refusal) {
  std::vector<std::string> adapters;
  for (const Site site : sites) {
    const Op value = site.value();
    std::optional<std::string> adapter =
        DescribeAdapter(frame.ShapeOf(value), value->shape(), Resizing::kForbidden);
    if (adapter) adapters.push_back(*std::move(adapter));
  }
  const bool adaptable = adapters.size() == sites.size();
  if (!adaptable || !adapt_) {
    const Op value = sites.front().value();
    return AddBlocker(frame, blocker, value->shape(), frame.ShapeOf(value), refusal, adaptable);
  }
  for (size_t i = 0; i < sites.size(); ++i) {
    const Op value = sites[i].value();
    if (adapters[i].empty()) continue;  // Only a default layout was spelled out.
    edits_.edits.push_back({PlannedEdits::Kind::kAdapt, frame.scope, sites[i].user->id(),
                            value->shape(), sites[i].operand});
    const Shape now = frame.ShapeOf(value);
    const bool is_new = frame.supplied.emplace(value, value->shape()).second;
    PlanStep& step =
        AddStep(frame, Kind::kAdapter, sites[i].user, now, value->shape(),
                is_new ? absl::StrFormat("%s So %s goes back to %s, through %s.", refusal.reason,
                                         value->Ref(), Show(value->shape(), now), adapters[i])
                       : absl::StrFormat("%s So it too takes %s through its adapter.",
                                         refusal.reason, value->Ref()));
    if (value != sites[i].user) step.via = value->id();
  }
}

bool Planner::IsBehindBlocker(Frame& frame, Op value) {
  for (Instructions pending = {value}; !pending.empty();) {
    const Op next = pending.back();
    const size_t height = pending.size();
    bool behind = false;
    if (!frame.behind_blocker.contains(next)) {
      for (const Op operand : next->operands()) {
        const auto known = frame.behind_blocker.find(operand);
        if (known == frame.behind_blocker.end()) {
          pending.push_back(operand);
        } else {
          behind |= known->second;
        }
      }
    }
    if (pending.size() > height) continue;
    frame.behind_blocker.emplace(next, behind);
    pending.pop_back();
  }
  return frame.behind_blocker.at(value);
}

}  // namespace hloscope::while_shape
