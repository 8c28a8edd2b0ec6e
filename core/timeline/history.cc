#include "core/timeline/history.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "core/base/status_macros.h"
#include "core/diff/change_list.h"

namespace hloscope {
namespace {

using Kind = HistoryEvent::Kind;

// Two neighbouring readable stages, and what the diff between them says of the instruction.
struct Step {
  int from = 0;
  int to = 0;
  const ModuleDiff& diff;
  const InstructionDiff& entry;
};

// Whether a match rests on more than likeness: our own passes keep track of what they rewrite,
// and XLA's leave an instruction its name, or else clone it whole, with its source position.
bool IsCertain(const InstructionDiff& entry, const Stage& before, const Stage& after) {
  if (entry.before == nullptr || entry.after == nullptr) return true;
  if (after.parent().get() == &before && after.log() && !after.log()->rewrites.empty()) return true;
  if (entry.state == DiffState::kUnchanged || entry.before->name() == entry.after->name()) {
    return true;
  }
  // Inlining puts the name scope of the call in front.
  const OpMetadata& source = entry.before->metadata();
  const OpMetadata& clone = entry.after->metadata();
  return entry.changes.empty() && !source.op_name.empty() &&
         absl::EndsWith(clone.op_name, source.op_name) && clone.source_line == source.source_line;
}

// For an instruction that only `side` has: what stands in its place on the other side, as the root
// or as the operand of one of its users. Null if nothing does.
const HloInstruction* StandIn(const ModuleDiff& diff, const HloInstruction* instruction,
                              Side side) {
  const HloComputation* home = diff.Of(instruction->parent()).on(Other(side));
  if (home == nullptr) return nullptr;
  if (instruction->is_root()) return home->root();
  for (const HloInstruction* user : instruction->Users()) {
    const HloInstruction* match = diff.Of(user).on(Other(side));
    if (!match || match->parent() != home || match->operand_count() != user->operand_count()) {
      continue;
    }
    const InstructionSpan operands = user->operands();
    return match->operand(absl::c_find(operands, instruction) - operands.begin());
  }
  return nullptr;
}

std::optional<Kind> KindOf(const InstructionDiff& entry) {
  switch (entry.state) {
    case DiffState::kAdded:
      return Kind::kMade;
    case DiffState::kRemoved:
      return Kind::kRemoved;
    case DiffState::kChanged:
      return Kind::kChanged;
    case DiffState::kMoved:
      return entry.after->parent()->IsFusionBody() ? Kind::kFused : Kind::kMoved;
    case DiffState::kUnchanged:
      break;
  }
  if (entry.before->name() == entry.after->name()) return std::nullopt;
  return Kind::kRenamed;
}

std::string DescribeEvent(Kind kind, const Step& step, absl::string_view by) {
  const InstructionDiff& entry = step.entry;
  if (kind == Kind::kMade) {
    const HloInstruction* old = StandIn(step.diff, entry.after, Side::kAfter);
    return absl::StrCat("made ", by, old ? ", in place of " + old->Ref() : "");
  }
  if (kind == Kind::kRemoved) {
    const HloInstruction* replacement = StandIn(step.diff, entry.before, Side::kBefore);
    return absl::StrCat("removed ", by,
                        replacement ? "; " + replacement->Ref() + " takes its place" : "");
  }
  const HloComputation* home = entry.after->parent();
  std::string text = kind == Kind::kFused   ? "fused into " + home->callers()[0]->Ref()
                     : kind == Kind::kMoved ? "moved to %" + home->name()
                                            : std::string(Spelling(kind));
  absl::StrAppend(&text, " ", by);
  absl::string_view separator = ": ";
  for (const FieldChange& change : entry.changes) {
    absl::StrAppend(&text, std::exchange(separator, "; "), Describe(change));
  }
  if (entry.before->name() != entry.after->name()) {
    absl::StrAppend(&text, " (was ", entry.before->Ref(), ")");
  }
  return text;
}

HistoryEvent EventAt(Kind kind, int stage, const HloInstruction& instruction) {
  return {.kind = kind,
          .stage = stage,
          .instruction = instruction.id(),
          .name = instruction.name(),
          .computation = instruction.parent()->name()};
}

// Follows an instruction in one direction: towards the side `towards` of each diff.
class Tracer {
 public:
  Tracer(const StageSequence& stages, Side towards, History& history)
      : stages_(stages), towards_(towards), history_(history) {}

  // Appends events in the order in which they are met.
  absl::Status Trace(int start, StagePtr stage, const HloInstruction* instruction,
                     const Cancellation& cancellation) {
    index_ = start;
    stage_ = std::move(stage);
    instruction_ = instruction;
    const int stride = towards_ == Side::kAfter ? 1 : -1;
    for (int next = start + stride; instruction_ && 0 <= next && next < stages_.size();
         next += stride) {
      HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
      if (next == index_ + stride && stages_.RepeatsPrevious(std::max(next, index_))) {
        index_ = next;  // The same bytes give the same ids.
      } else if (absl::StatusOr<StagePtr> other = stages_.Load(next); other.ok()) {
        MoveTo(next, *std::move(other));
      } else {
        history_.unreadable_stages.push_back(next);
      }
    }
    if (instruction_ != nullptr && towards_ == Side::kBefore) {
      HistoryEvent& event =
          history_.events.emplace_back(EventAt(Kind::kPresent, index_, *instruction_));
      event.description =
          index_ == 0 ? "there from the start" : "there in the first readable stage";
      event.is_guess = is_guessing_;
    }
    return absl::OkStatus();
  }

 private:
  void MoveTo(int index, StagePtr stage) {
    const Stage& before = towards_ == Side::kAfter ? *stage_ : *stage;
    const Stage& after = towards_ == Side::kAfter ? *stage : *stage_;
    const std::shared_ptr<const ModuleDiff> diff = DiffStages(before, after);
    const InstructionDiff& entry = diff->Of(instruction_);
    is_guessing_ |= !IsCertain(entry, before, after);
    Record({std::min(index, index_), std::max(index, index_), *diff, entry});
    instruction_ = entry.on(towards_);
    index_ = index;
    stage_ = std::move(stage);
  }

  void Record(const Step& step) {
    const std::optional<Kind> kind = KindOf(step.entry);
    if (!kind) return;
    HistoryEvent& event =
        history_.events.emplace_back(EventAt(*kind, step.to, *step.entry.latest()));
    event.previous_stage = step.from;
    event.changes = step.entry.changes;
    event.description = DescribeEvent(*kind, step, stages_.Attribution(step.to));
    event.is_guess = is_guessing_ || step.to != step.from + 1;
  }

  const StageSequence& stages_;
  const Side towards_;
  History& history_;
  int index_ = 0;
  StagePtr stage_;
  const HloInstruction* instruction_ = nullptr;  // In stage_. Null once its life has ended.
  bool is_guessing_ = false;
};

}  // namespace

absl::string_view Spelling(HistoryEvent::Kind kind) {
  constexpr absl::string_view kSpellings[] = {"present", "made",  "changed", "renamed",
                                              "fused",   "moved", "removed"};
  return kSpellings[static_cast<size_t>(kind)];
}

absl::StatusOr<History> TraceHistory(const StageSequence& stages, int stage,
                                     InstructionId instruction, const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr start, stages.Load(stage));
  const HloInstruction* traced = start->module->Find(instruction);
  if (traced == nullptr) return Invalid("the instruction is not in %s", stages.Label(stage));
  History history;
  HLOSCOPE_RETURN_IF_ERROR(
      Tracer(stages, Side::kBefore, history).Trace(stage, start, traced, cancellation));
  std::ranges::reverse(history.events);
  std::ranges::reverse(history.unreadable_stages);
  HLOSCOPE_RETURN_IF_ERROR(
      Tracer(stages, Side::kAfter, history).Trace(stage, start, traced, cancellation));
  return history;
}

absl::StatusOr<InstructionPlace> FindInstructionByName(const StageSequence& stages,
                                                       absl::string_view name,
                                                       std::optional<int> stage) {
  name = absl::StripPrefix(name, "%");
  const int last = stage.value_or(stages.size() - 1);
  for (int index = last; index >= stage.value_or(0); --index) {
    if (index != last && stages.RepeatsPrevious(index + 1)) continue;
    const absl::StatusOr<StagePtr> loaded = stages.Load(index);
    if (!loaded.ok() && stage) return loaded.status();
    if (!loaded.ok()) continue;
    if (const HloInstruction* found = (*loaded)->module->FindInstruction(name)) {
      return InstructionPlace{index, found->id()};
    }
  }
  return Invalid("there is no instruction %%%s in %s", name,
                 stage ? "that stage" : "any readable stage");
}

}  // namespace hloscope
