#pragma once

#include <optional>
#include <vector>

#include <QObject>

#include "core/analysis/loops/loop_slots.h"
#include "ui/document/navigator.h"

namespace hloscope {

// The loops of the current stage, the one that is chosen, and the chosen slot of that. Selecting a
// `while` on the canvas chooses it, unless a slot is being worked on.
class LoopChoice final : public QObject {
 public:
  LoopChoice(Navigator& navigator, Notifier& notifier, Activity& activity);

  void ListLoopsOf(StagePtr stage);
  void FollowSelection();

  const StagePtr& stage() const { return stage_; }
  const std::vector<LoopEntry>& loops() const { return loops_; }
  int loop_index() const { return loop_index_; }  // -1 if there are no loops.
  const HloInstruction* loop() const;
  const std::vector<LoopSlot>& loop_slots() const { return slots_; }
  std::optional<int> slot_index() const { return slot_index_; }
  const LoopSlot* slot() const { return slot_index_ ? &slots_[*slot_index_] : nullptr; }
  // The instructions that the chosen slot passes through.
  const std::vector<InstructionId>& slot_path() const { return slot_path_; }

  // Goes to the loop; goes into its body.
  void ChooseLoop(int index);
  void ChooseSlot(std::optional<int> index);
  // Chooses both without going anywhere; if need be, once the loops are listed.
  void Choose(InstructionId loop, const ShapeIndex& slot);

 private:
  void SetLoop(int index);
  void SetSlot(std::optional<int> index);
  std::optional<int> IndexOf(InstructionId loop) const;
  Instructions PathToLoop() const;

  Navigator& navigator_;
  Notifier& notifier_;
  StagePtr stage_;
  std::vector<LoopEntry> loops_;
  int loop_index_ = -1;
  std::vector<LoopSlot> slots_;
  std::optional<int> slot_index_;
  std::vector<InstructionId> slot_path_;
  std::optional<std::pair<InstructionId, ShapeIndex>> wanted_;
  const HloInstruction* kept_ = nullptr;  // To choose once the loops are listed.
  JobSlot listing_;
};

}  // namespace hloscope
