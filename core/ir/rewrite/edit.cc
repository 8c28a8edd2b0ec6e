#include "core/ir/rewrite/edit.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"

namespace hloscope {
namespace {

bool AliasHolds(const InputOutputAlias& alias, const ComputationLayout& layout) {
  if (alias.parameter < 0 || alias.parameter >= layout.parameters.size()) return false;
  const Shape& parameter = layout.parameters[alias.parameter].shape();
  const Shape& result = layout.result.shape();
  return parameter.HasSubshape(alias.parameter_index) && result.HasSubshape(alias.output_index) &&
         EqualInMemory(parameter.Subshape(alias.parameter_index),
                       result.Subshape(alias.output_index));
}

// The boundary keeps its own layout for each part of a shape that did not change.
Shape FollowChange(const Shape& boundary, const Shape& before, const Shape& after) {
  if (before == after) return boundary;
  if (!after.is_tuple() || !Compatible(boundary, before) ||
      before.tuple_size() != after.tuple_size()) {
    return after;
  }
  std::vector<Shape> elements;
  for (int64_t i = 0; i < after.tuple_size(); ++i) {
    elements.push_back(FollowChange(boundary.element(i), before.element(i), after.element(i)));
  }
  return Shape::Tuple(std::move(elements));
}

}  // namespace

bool CanReplace(Op original, Op replacement) {
  const auto& sharding = original->annotations().sharding;
  const auto& new_sharding = replacement->annotations().sharding;
  return EqualInMemory(original->shape(), replacement->shape()) && !original->HasControlEdges() &&
         (!sharding || (new_sharding && *sharding == *new_sharding));
}

Edit::Edit(HloModule& module, Op at, Rewrite& record, SideEffects& side_effects)
    : module_(module),
      record_(record),
      side_effects_(side_effects),
      builder_(module, at),
      first_new_id_(module.instruction_id_limit()) {}

HloInstruction& Edit::Change(Op instruction) {
  if (!IsNew(instruction)) record_.changed.push_back(instruction->id());
  return module_.Mutable(instruction);
}

void Edit::Replace(Op original, Op replacement) {
  if (failed() || original == replacement) return;
  if (!Compatible(original->shape(), replacement->shape())) {
    status_ =
        Invalid("%s (%s) cannot replace %s (%s)", replacement->Ref(),
                replacement->shape().ToString(), original->Ref(), original->shape().ToString());
    return;
  }
  const bool is_fresh = IsNew(replacement) && replacement->uses().empty();
  if (is_fresh && !HasTrait(replacement->opcode(), OpcodeInfo::kInheritsLayout)) {
    Change(replacement).set_shape(replacement->shape().WithLayoutsOf(original->shape()));
  }
  if (const auto& sharding = original->annotations().sharding;
      sharding && !replacement->annotations().sharding) {
    if (IsNew(replacement)) {
      Annotations annotations = replacement->annotations();
      annotations.sharding = sharding;
      SetAnnotations(replacement, std::move(annotations));
    } else {
      Remark(absl::StrFormat("The sharding of %s is dropped.", original->Ref()));
    }
  }
  if (IsNew(replacement)) {
    for (const Op each : original->control_predecessors()) AddControlEdge(each, replacement);
    for (const Op each : original->control_successors()) AddControlEdge(replacement, each);
  }
  ReplaceUses(original, replacement);
  if (!original->uses().empty() || original->opcode() == Opcode::kParameter) return;
  const Instructions operands(original->operands().begin(), original->operands().end());
  const Computations callees = original->callees();
  Remove(original);
  for (const Op operand : operands) {
    if (operand != replacement) RemoveIfDead(operand);
  }
  for (const HloComputation* callee : callees) RemoveIfUncalled(callee);
}

void Edit::ReplaceUses(Op original, Op replacement) {
  if (failed() || original == replacement) return;
  const std::vector<HloInstruction::Use> uses(original->uses().begin(), original->uses().end());
  for (const auto& [user, index] : uses) {
    if (user != replacement) SetOperand(user, index, replacement);
  }
  if (original->is_root()) SetRoot(replacement);
  record_.replacements.push_back({original->id(), replacement->id()});
}

void Edit::SetOperand(Op user, int64_t index, Op operand) {
  if (!failed() && user->operand(index) != operand) Change(user).SetOperand(index, operand);
}

void Edit::SetOperands(Op user, InstructionSpan operands) {
  if (!failed()) Change(user).SetOperands(operands);
}

void Edit::SetShape(Op instruction, const Shape& shape) {
  if (failed() || instruction->shape() == shape) return;
  const Shape before = instruction->shape();
  Change(instruction).set_shape(shape);
  if (const auto& sharding = instruction->annotations().sharding;
      sharding && !sharding->Fits(instruction->shape())) {
    Annotations annotations = instruction->annotations();
    annotations.sharding.reset();
    SetAnnotations(instruction, std::move(annotations));
    Remark(absl::StrFormat("The sharding of %s is dropped: it does not fit the new shape.",
                           instruction->Ref()));
  }
  if (!instruction->parent()->is_entry()) return;
  ComputationLayout& layout = header().entry_layout;
  if (instruction->opcode() == Opcode::kParameter &&
      instruction->parameter_number() < layout.parameters.size()) {
    FollowAtBoundary(layout.parameters[instruction->parameter_number()], before,
                     instruction->shape());
  }
  if (instruction->is_root()) FollowAtBoundary(layout.result, before, instruction->shape());
}

void Edit::FollowAtBoundary(ShapeLayout& boundary, const Shape& before, const Shape& after) {
  if (!layout_before_ && !header().input_output_aliases.empty())
    layout_before_ = header().entry_layout;
  boundary = ShapeLayout(FollowChange(boundary.shape(), before, after));
}

void Edit::SetAttributes(Op instruction, Attributes attributes) {
  if (!failed()) Change(instruction).set_attributes(std::move(attributes));
}

void Edit::SetAnnotations(Op instruction, Annotations annotations) {
  Change(instruction).set_annotations(std::move(annotations));
}

void Edit::SetCallee(Op caller, int64_t index, const HloComputation* callee) {
  if (failed()) return;
  Computations callees = caller->callees();
  callees[index] = callee;
  Change(caller).SetCallees(std::move(callees));
}

void Edit::SetRoot(Op root) {
  if (failed() || root->is_root()) return;
  const Op old_root = root->parent()->root();
  Change(old_root);
  module_.SetRoot(&Change(root));
  if (root->parent()->is_entry() && !Compatible(old_root->shape(), root->shape())) {
    FollowAtBoundary(header().entry_layout.result, old_root->shape(), root->shape());
  }
}

void Edit::AddControlEdge(Op predecessor, Op successor) {
  if (!failed()) Change(successor).AddControlPredecessor(predecessor);
}

void Edit::SetEntryLayout(ComputationLayout layout) {
  if (!layout_before_ && !header().input_output_aliases.empty())
    layout_before_ = header().entry_layout;
  header().entry_layout = std::move(layout);
}

void Edit::Remove(Op instruction) {
  if (failed()) return;
  if (!instruction->uses().empty() || instruction->is_root() || instruction->is_removed()) {
    status_ = Invalid("%s cannot be removed: it is in use", instruction->Ref());
    return;
  }
  for (const Op successor : instruction->control_successors()) {
    Change(successor);
    for (const Op each : instruction->control_predecessors()) AddControlEdge(each, successor);
  }
  if (!IsNew(instruction)) record_.removed.push_back(instruction->id());
  module_.RemoveInstruction(instruction);
}

void Edit::RemoveIfDead(Op instruction) {
  for (Instructions pending = {instruction}; !pending.empty() && !failed();) {
    const Op next = pending.back();
    pending.pop_back();
    if (next->is_removed() || !next->uses().empty() || next->is_root() || next->HasControlEdges() ||
        next->opcode() == Opcode::kParameter || side_effects_.In(next)) {
      continue;
    }
    absl::c_copy(next->operands(), std::back_inserter(pending));
    const Computations callees = next->callees();
    Remove(next);
    for (const HloComputation* callee : callees) RemoveIfUncalled(callee);
  }
}

void Edit::RemoveIfUncalled(const HloComputation* computation) {
  for (Computations pending = {computation}; !pending.empty() && !failed();) {
    const HloComputation* next = pending.back();
    pending.pop_back();
    if (next->is_removed() || next->is_entry() || !next->callers().empty()) continue;
    for (const Op instruction : next->instructions()) {
      absl::c_copy(instruction->callees(), std::back_inserter(pending));
      if (!IsNew(instruction)) record_.removed.push_back(instruction->id());
    }
    module_.RemoveComputation(next);
  }
}

Op Edit::CopyInstruction(Op original, InstructionSpan operands, const HloComputation* into,
                         Op before) {
  InstructionSpec spec = original->Spec();
  spec.name = module_.UniqueName(spec.name);
  spec.operands.assign(operands.begin(), operands.end());
  const Op copy = module_.AddInstruction(into, std::move(spec), before);
  record_.copies.push_back({original->id(), copy->id()});
  return copy;
}

void Edit::CopyBody(const HloComputation* original, const HloComputation* into, Op before,
                    CopyMap& copies) {
  for (const Op instruction : original->PostOrder()) {
    if (copies.contains(instruction)) continue;
    Instructions operands;
    for (const Op operand : instruction->operands()) operands.push_back(copies.at(operand));
    const Op copy = CopyInstruction(instruction, operands, into, before);
    copies[instruction] = copy;
    // The body of a fusion or of an async op belongs to that one instruction.
    if (Info(copy->opcode()).callees == Callees::kCalls && !copy->callees().empty()) {
      SetCallee(copy, 0, CloneComputation(copy->callee()));
    }
    for (const Op each : instruction->control_predecessors()) AddControlEdge(copies.at(each), copy);
  }
}

const HloComputation* Edit::CloneComputation(const HloComputation* original, CopyMap* copies) {
  CopyMap made;
  const HloComputation* clone = module_.AddComputation(module_.UniqueName(original->name()));
  module_.SetExecutionThread(clone, original->execution_thread());
  CopyBody(original, clone, nullptr, made);
  module_.SetRoot(made.at(original->root()));
  if (copies != nullptr) *copies = std::move(made);
  return clone;
}

Op Edit::Inline(const HloComputation* callee, InstructionSpan arguments, Op before,
                CopyMap* copies) {
  if (arguments.size() != callee->parameter_count()) {
    status_.Update(Invalid("%s takes %d arguments, not %d", callee->name(),
                           callee->parameter_count(), arguments.size()));
    return before;
  }
  CopyMap made;
  for (int64_t i = 0; i < callee->parameter_count(); ++i) made[callee->parameter(i)] = arguments[i];
  CopyBody(callee, before->parent(), before, made);
  const Op root = made.at(callee->root());
  if (copies != nullptr) *copies = std::move(made);
  return root;
}

void Edit::Remark(std::string remark) { record_.remarks.push_back(std::move(remark)); }

void Edit::DropBrokenAliases() {
  std::erase_if(header().input_output_aliases, [&](const InputOutputAlias& alias) {
    if (AliasHolds(alias, header().entry_layout) || !AliasHolds(alias, *layout_before_))
      return false;
    Remark(absl::StrFormat(
        "Output {%s} no longer aliases parameter %d: their shapes or layouts differ.",
        absl::StrJoin(alias.output_index, ","), alias.parameter));
    return true;
  });
}

absl::Status Edit::Finish() {
  HLOSCOPE_RETURN_IF_ERROR(builder_.status());
  HLOSCOPE_RETURN_IF_ERROR(status_);
  if (layout_before_) DropBrokenAliases();
  const auto is_gone = [&](InstructionId id) { return module_.Find(id) == nullptr; };
  for (size_t index = first_new_id_; index < module_.instruction_id_limit(); ++index) {
    const auto id = static_cast<InstructionId>(index);
    if (!is_gone(id)) record_.added.push_back(id);
  }
  std::vector<InstructionId>& changed = record_.changed;
  absl::c_sort(changed);
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
  std::erase_if(changed, is_gone);
  std::erase_if(record_.copies, [&](const Rewrite::Copy& each) { return is_gone(each.copy); });
  return absl::OkStatus();
}

}  // namespace hloscope
