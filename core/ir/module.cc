#include "core/ir/module.h"

#include <algorithm>
#include <cassert>
#include <ranges>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/ir/name_uniquer.h"
#include "core/ir/post_order.h"

namespace hloscope {
namespace {

// `placed`, by id, must be false for the computation's instructions.
bool IsInOrder(const HloComputation& computation, std::vector<bool>& placed) {
  const auto is_placed = [&](const HloInstruction* each) { return placed[ToIndex(each->id())]; };
  for (const HloInstruction* instruction : computation.instructions()) {
    if (!absl::c_all_of(instruction->operands(), is_placed) ||
        !absl::c_all_of(instruction->control_predecessors(), is_placed)) {
      return false;
    }
    placed[ToIndex(instruction->id())] = true;
  }
  return true;
}

// Looks only at the calls, which are few beside the instructions.
bool HasCalleesFirst(const Computations& computations, size_t id_limit) {
  std::vector<bool> placed(id_limit);
  for (const HloComputation* computation : computations) {
    placed[ToIndex(computation->id())] = true;
    for (const HloInstruction* caller : computation->callers()) {
      if (placed[ToIndex(caller->parent()->id())]) return false;
    }
  }
  return true;
}

}  // namespace

HloModule::HloModule(std::string name) : header_{.name = std::move(name)} {}
HloModule::~HloModule() = default;

std::unique_ptr<HloModule> HloModule::Clone() const {
  auto clone = std::make_unique<HloModule>(name());
  clone->header_ = header_;
  clone->instructions_.resize(instructions_.size());
  clone->computations_.resize(computations_.size());
  clone->order_ = computations();
  for (const HloComputation*& computation : clone->order_) {
    HloComputation* copy = clone->Insert(computation->id(), computation->name());
    copy->execution_thread_ = computation->execution_thread_;
    computation = copy;
  }
  for (const HloComputation* computation : computations()) {
    HloComputation& copy = *clone->computations_[ToIndex(computation->id())];
    for (const HloInstruction* instruction : computation->instructions()) {
      InstructionSpec spec = instruction->Spec();
      for (const HloInstruction*& operand : spec.operands) operand = clone->Find(operand->id());
      for (const HloComputation*& callee : spec.callees) callee = clone->Find(callee->id());
      HloInstruction& added =
          clone->Mutable(clone->Insert(instruction->id(), copy, std::move(spec), nullptr));
      for (const HloInstruction* predecessor : instruction->control_predecessors()) {
        added.AddControlPredecessor(clone->Find(predecessor->id()));
      }
    }
    if (computation->root() != nullptr) copy.root_ = clone->Find(computation->root()->id());
  }
  if (entry_ != nullptr) clone->entry_ = clone->Find(entry_->id());
  return clone;
}

Computations HloModule::computations() const {
  Computations live = order_;
  std::erase_if(live, std::mem_fn(&HloComputation::is_removed));
  return live;
}

Computations HloModule::PostOrder() const {
  Computations live = computations();
  if (HasCalleesFirst(live, computations_.size())) return live;
  return StablePostOrder(live, [](const HloComputation* computation) {
    Computations callees;
    for (const HloInstruction* instruction : computation->instructions()) {
      absl::c_copy(instruction->callees(), std::back_inserter(callees));
    }
    return callees;
  });
}

Computations HloModule::CallersFirst() const {
  Computations order = PostOrder();
  absl::c_reverse(order);
  return order;
}

const HloInstruction* HloModule::Find(InstructionId id) const {
  if (ToIndex(id) >= instructions_.size()) return nullptr;
  const HloInstruction* instruction = instructions_[ToIndex(id)].get();
  return instruction != nullptr && !instruction->is_removed() ? instruction : nullptr;
}

const HloComputation* HloModule::Find(ComputationId id) const {
  if (ToIndex(id) >= computations_.size()) return nullptr;
  const HloComputation* computation = computations_[ToIndex(id)].get();
  return computation != nullptr && !computation->is_removed() ? computation : nullptr;
}

const HloInstruction* HloModule::FindInstruction(absl::string_view name) const {
  // Names may repeat between computations. The entry, which is most often last, wins.
  for (const HloComputation* computation : std::views::reverse(computations())) {
    if (const HloInstruction* found = computation->FindInstruction(name)) return found;
  }
  return nullptr;
}

const HloComputation* HloModule::FindComputation(absl::string_view name) const {
  for (const HloComputation* computation : order_) {
    if (!computation->is_removed() && computation->name() == name) return computation;
  }
  return nullptr;
}

HloInstruction& HloModule::Mutable(const HloInstruction* instruction) {
  assert(instruction->parent()->parent() == this);
  return const_cast<HloInstruction&>(*instruction);  // It is ours, and we are not const.
}

HloComputation& HloModule::Mutable(const HloComputation* computation) {
  assert(computation->parent() == this);
  return const_cast<HloComputation&>(*computation);
}

std::string HloModule::UniqueName(absl::string_view base) {
  if (names_ == nullptr) {
    names_ = std::make_unique<NameUniquer>();
    for (const auto& computation : computations_) {
      if (computation != nullptr) names_->Take(computation->name());
    }
    for (const auto& instruction : instructions_) {
      if (instruction != nullptr) names_->Take(instruction->name());
    }
  }
  return names_->TakeFresh(base);
}

void HloModule::NoteName(absl::string_view name) {
  if (names_ != nullptr) names_->Take(name);
}

const HloComputation* HloModule::AddComputation(std::string name) {
  NoteName(name);
  const auto id = static_cast<ComputationId>(computations_.size());
  computations_.emplace_back();
  return order_.emplace_back(Insert(id, std::move(name)));
}

HloComputation* HloModule::Insert(ComputationId id, std::string name) {
  void* const place = memory_.allocate(sizeof(HloComputation), alignof(HloComputation));
  auto* computation = new (place) HloComputation(id, std::move(name), this, memory_);
  computations_[ToIndex(id)].reset(computation);
  return computation;
}

const HloInstruction* HloModule::AddInstruction(const HloComputation* computation,
                                                InstructionSpec spec,
                                                const HloInstruction* before) {
  NoteName(spec.name);
  const auto id = static_cast<InstructionId>(instructions_.size());
  instructions_.emplace_back();
  return Insert(id, Mutable(computation), std::move(spec), before);
}

const HloInstruction* HloModule::Insert(InstructionId id, HloComputation& computation,
                                        InstructionSpec&& spec, const HloInstruction* before) {
  assert(before == nullptr || before->parent() == &computation);
  void* const place = memory_.allocate(sizeof(HloInstruction), alignof(HloInstruction));
  auto* instruction = new (place) HloInstruction(id, &computation, std::move(spec));
  instructions_[ToIndex(id)].reset(instruction);
  // A removed anchor has no place. Last is as good as any, since RestoreOrder follows an edit.
  const bool anchored = before != nullptr && !before->is_removed();
  instruction->position_ = computation.instructions_.insert(
      anchored ? before->position_ : computation.instructions_.end(), instruction);
  if (instruction->opcode() == Opcode::kParameter) computation.AddParameter(instruction);
  if (computation.root_ == nullptr) computation.root_ = instruction;
  ++instruction_count_;
  return instruction;
}

void HloModule::SetRoot(const HloInstruction* root) { Mutable(root->parent()).root_ = root; }

void HloModule::SetEntry(const HloComputation* entry) {
  entry_ = entry;
  header_.entry_layout = ComputationLayout::Of(entry->Signature());
}

void HloModule::SetExecutionThread(const HloComputation* computation, std::string thread) {
  Mutable(computation).execution_thread_ = std::move(thread);
}

void HloModule::RenameComputation(const HloComputation* computation, std::string name) {
  NoteName(name);
  Mutable(computation).name_ = std::move(name);
}

void HloModule::RemoveInstruction(const HloInstruction* instruction) {
  assert(instruction->uses().empty() && !instruction->is_root() && !instruction->is_removed());
  HloInstruction& doomed = Mutable(instruction);
  doomed.SetOperands({});
  doomed.SetCallees({});
  while (!doomed.control_predecessors().empty()) {
    doomed.RemoveControlPredecessor(doomed.control_predecessors().back());
  }
  while (!doomed.control_successors().empty()) {
    Mutable(doomed.control_successors().back()).RemoveControlPredecessor(instruction);
  }
  if (doomed.opcode() == Opcode::kParameter) std::erase(doomed.parent_->parameters_, instruction);
  doomed.parent_->instructions_.erase(doomed.position_);
  doomed.removed_ = true;
  --instruction_count_;
}

void HloModule::RemoveComputation(const HloComputation* computation) {
  assert(computation->callers().empty() && computation != entry_);
  HloComputation& doomed = Mutable(computation);
  doomed.root_ = nullptr;
  doomed.parameters_.clear();
  for (const HloInstruction* each : doomed.instructions_) Mutable(each).SetOperands({});
  while (!doomed.instructions_.empty()) RemoveInstruction(doomed.instructions_.back());
  doomed.removed_ = true;
}

void HloModule::RestoreOrder() {
  order_ = PostOrder();
  std::vector<bool> placed(instructions_.size());
  for (const HloComputation* computation : order_) {
    if (IsInOrder(*computation, placed)) continue;
    auto& list = Mutable(computation).instructions_;
    for (const HloInstruction* instruction : computation->PostOrder()) {
      list.splice(list.end(), list, instruction->position_);
    }
  }
}

}  // namespace hloscope
