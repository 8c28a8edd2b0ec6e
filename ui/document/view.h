#pragma once

#include <memory>
#include <string>

#include "core/picture/subject.h"
#include "core/timeline/stage.h"
#include "ui/document/proposal.h"

namespace hloscope {

// What every pane shows: one stage, a diff of two, or the steps of a plan on one. A copy keeps the
// modules alive.
struct View {
  static View Alone(StagePtr stage) { return {.stage = std::move(stage)}; }
  // Of a stage that was made.
  static View AgainstParent(const StagePtr& stage) {
    return {stage, stage->parent(), stage->diff()};
  }
  static View StepsOf(const ShapeChangePtr& change) {
    return {.stage = change->stage, .steps = change};
  }

  bool empty() const { return stage == nullptr; }
  bool is_plain() const { return diff == nullptr && steps == nullptr; }
  // The rewrites that made the difference, if hloscope made it; else null.
  const RewriteLog* log() const { return diff && diff == stage->diff() ? stage->log() : nullptr; }

  Side SideOf(const HloComputation* computation) const {
    return computation->parent() == stage->module.get() ? Side::kAfter : Side::kBefore;
  }
  InstructionRef RefTo(const HloInstruction* instruction) const {
    return {instruction->id(), SideOf(instruction->parent())};
  }
  const HloInstruction* Find(InstructionRef ref) const {
    const StagePtr& home = ref.side == Side::kAfter ? stage : before;
    return home != nullptr ? home->module->Find(ref.id) : nullptr;
  }
  // For an id from the log: the instruction after the change, or failing that before it.
  const HloInstruction* FindOnEitherSide(InstructionId id) const {
    const HloInstruction* after = Find({id, Side::kAfter});
    return after != nullptr ? after : Find({id, Side::kBefore});
  }
  // Whether the two are shown as one picture.
  bool SamePicture(const HloComputation* a, const HloComputation* b) const {
    return a == b || (diff && &diff->Of(a) == &diff->Of(b));
  }

  StagePtr stage;   // In a diff, the later side.
  StagePtr before;  // Null unless this is a diff.
  std::shared_ptr<const ModuleDiff> diff;
  ShapeChangePtr steps;  // Null unless its steps are shown.
  std::string document;  // Its name. Nothing carries over to a view of another.
};

// What stands in the view `to` for something of the view `from`. Null if nothing does, or for null.
const HloInstruction* Follow(const HloInstruction* instruction, const View& from, const View& to);
const HloComputation* Follow(const HloComputation* computation, const View& from, const View& to);

}  // namespace hloscope
