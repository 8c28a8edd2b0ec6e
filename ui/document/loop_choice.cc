#include "ui/document/loop_choice.h"

#include <algorithm>
#include <utility>

#include "core/analysis/call_path.h"

namespace hloscope {

LoopChoice::LoopChoice(Navigator& navigator, Notifier& notifier, Activity& activity)
    : navigator_(navigator), notifier_(notifier) {
  activity.Watch(listing_);
}

void LoopChoice::FollowSelection() {
  const HloInstruction* selection = navigator_.selection();
  if (selection == nullptr || slot_index_ || navigator_.view().stage != stage_) return;
  const std::optional<int> index = IndexOf(selection->id());
  if (index && index != loop_index_) SetLoop(*index);
}

const HloInstruction* LoopChoice::loop() const {
  return loop_index_ >= 0 ? stage_->module->Find(loops_[loop_index_].loop) : nullptr;
}

std::optional<int> LoopChoice::IndexOf(InstructionId loop) const {
  const auto found = std::ranges::find(loops_, loop, &LoopEntry::loop);
  return found == loops_.end() ? std::nullopt : std::optional<int>(found - loops_.begin());
}

void LoopChoice::ListLoopsOf(StagePtr stage) {
  // The choice also outlasts a stage that goes before its loops are listed.
  const HloInstruction* chosen = listing_.running() ? kept_ : loop();
  kept_ = chosen != nullptr ? Counterpart(chosen, *stage->module) : nullptr;
  stage_ = std::move(stage);
  loops_.clear();
  wanted_.reset();
  SetLoop(-1);
  listing_.Start([stage = stage_](const Cancellation&) { return ListLoops(*stage->module); },
                 [this](std::vector<LoopEntry> loops) {
                   loops_ = std::move(loops);
                   if (wanted_) return Choose(wanted_->first, wanted_->second);
                   const int first = loops_.empty() ? -1 : 0;
                   SetLoop(kept_ != nullptr ? IndexOf(kept_->id()).value_or(first) : first);
                 });
}

void LoopChoice::SetLoop(int index) {
  loop_index_ = index;
  slots_ = loop() != nullptr ? LoopSlots(*loop()) : std::vector<LoopSlot>();
  slot_index_.reset();
  slot_path_.clear();
  notifier_.Notify(Change::kLoop | Change::kSlot);
}

void LoopChoice::SetSlot(std::optional<int> index) {
  slot_index_ = index;
  slot_path_ = index ? SlotPath(*loop(), slot()->index) : std::vector<InstructionId>();
  notifier_.Notify(Change::kSlot);
}

Instructions LoopChoice::PathToLoop() const {
  return FindCallers(*stage_->module, loops_[loop_index_].callers);
}

void LoopChoice::ChooseLoop(int index) {
  SetLoop(index);
  if (navigator_.view().stage == stage_) navigator_.GoTo(loop(), PathToLoop());
}

void LoopChoice::ChooseSlot(std::optional<int> index) {
  SetSlot(index);
  if (!index || navigator_.view().stage != stage_) return;
  // The first thing on its path that is particular to this slot.
  for (const InstructionId id : slot_path_) {
    const HloInstruction* instruction = stage_->module->Find(id);
    if (instruction->parent() == loop()->while_body() && instruction->operand_count() > 0) {
      Instructions path = PathToLoop();
      path.push_back(loop());
      return navigator_.GoTo(instruction, std::move(path));
    }
  }
}

void LoopChoice::Choose(InstructionId loop, const ShapeIndex& slot) {
  if (listing_.running()) {
    wanted_.emplace(loop, slot);
    return;
  }
  SetLoop(IndexOf(loop).value_or(-1));
  const auto found = std::ranges::find(slots_, slot, &LoopSlot::index);
  if (found != slots_.end()) SetSlot(static_cast<int>(found - slots_.begin()));
}

}  // namespace hloscope
