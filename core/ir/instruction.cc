#include "core/ir/instruction.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/ir/module.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

// Searches from both ends, since passes take away the oldest or the newest.
void EraseOne(Instructions& list, const HloInstruction* instruction) {
  for (auto front = list.begin(), back = list.end(); front < back; ++front) {
    if (*--back != instruction && *front != instruction) continue;
    list.erase(*back == instruction ? back : front);
    return;
  }
}

}  // namespace

constinit const HloInstruction::Rare HloInstruction::kNothingRare;
const Annotations HloInstruction::kNoAnnotations;

HloInstruction::HloInstruction(InstructionId id, HloComputation* parent, InstructionSpec&& spec)
    : id_(id),
      opcode_(spec.opcode),
      parent_(parent),
      shape_(std::move(spec.shape)),
      operands_(spec.operands.begin(), spec.operands.end()),
      attributes_(std::move(spec.attributes)),
      annotations_(std::move(spec.annotations)),
      name_(std::move(spec.name)),
      use_positions_(operands_.size()),
      span_(spec.span) {
  assert(attributes_.Suits(opcode_));
  for (int64_t i = 0; i < operand_count(); ++i) Link(i);
  if (!spec.callees.empty()) SetCallees(std::move(spec.callees));
}

HloModule& HloInstruction::module() { return *parent_->parent_; }

HloInstruction::Rare& HloInstruction::mutable_rare() {
  if (rare_ == nullptr) rare_ = std::make_unique<Rare>();
  return *rare_;
}

absl::string_view HloInstruction::opcode_spelling() const {
  if (opcode_ == Opcode::kUnknown) return attributes<UnknownOpAttributes>().spelling;
  return Spelling(opcode_);
}

bool HloInstruction::is_root() const { return parent_->root() == this; }

std::vector<Shape> HloInstruction::OperandShapes() const {
  std::vector<Shape> shapes;
  for (const Op operand : operands_) shapes.push_back(operand->shape());
  return shapes;
}

Instructions HloInstruction::Users() const {
  Instructions users;
  users.reserve(uses_.size());
  for (const Use& use : uses_) users.push_back(use.user);
  std::ranges::sort(users, {}, &HloInstruction::id);
  users.erase(std::unique(users.begin(), users.end()), users.end());
  return users;
}

const HloInstruction* HloInstruction::SoleUser() const {
  const auto by_first = [&](const Use& use) { return use.user == uses_.front().user; };
  return !uses_.empty() && absl::c_all_of(uses_, by_first) ? uses_.front().user : nullptr;
}

const Literal* HloInstruction::literal() const {
  const auto* constant = attributes_.get_if<ConstantAttributes>();
  return constant != nullptr && constant->literal ? &*constant->literal : nullptr;
}

bool HloInstruction::IsCustomCall(absl::string_view target) const {
  return opcode_ == Opcode::kCustomCall && attributes<CustomCallAttributes>().target == target;
}

bool HloInstruction::HasUnknownParts() const {
  return opcode_ == Opcode::kUnknown || !annotations().unknown.empty();
}

bool HloInstruction::HasOwnSideEffect() const {
  if (HasTrait(opcode_, OpcodeInfo::kSideEffect) || HasUnknownParts()) return true;
  if (opcode_ == Opcode::kCustomCall) {
    const CustomCallInfo* row = FindCustomCall(*this);
    return attributes<CustomCallAttributes>().has_side_effect || (row && row->has_side_effect);
  }
  if (!IsCollective(opcode_)) return false;
  // Another device may be waiting on the channel, or counting on the layout.
  return absl::c_any_of(attributes_.PrintedFields(), [](const Field& field) {
    return field.key == "channel_id" || field.key == "constrain_layout";
  });
}

InstructionSpec HloInstruction::Spec() const {
  return {.name = name_,
          .opcode = opcode_,
          .shape = shape_,
          .operands = Instructions(operands_.begin(), operands_.end()),
          .attributes = attributes_,
          .callees = callees(),
          .annotations = annotations_,
          .span = span_};
}

void HloInstruction::set_name(std::string name) {
  name_ = std::move(name);
  module().NoteName(name_);
}

void HloInstruction::set_attributes(Attributes attributes) {
  assert(attributes.Suits(opcode_));
  attributes_ = std::move(attributes);
  if (opcode_ == Opcode::kParameter) {
    EraseOne(parent_->parameters_, this);
    parent_->AddParameter(this);
  }
}

void HloInstruction::set_annotations(Annotations annotations) {
  annotations_ = std::make_shared<const Annotations>(std::move(annotations));
}

void HloInstruction::Link(int64_t operand_index) {
  assert(operands_[operand_index]->parent_ == parent_ && !operands_[operand_index]->removed_);
  auto& uses = module().Mutable(operands_[operand_index]).uses_;
  use_positions_[operand_index] = static_cast<int32_t>(uses.size());
  uses.push_back({this, static_cast<int32_t>(operand_index)});
}

void HloInstruction::Unlink(int64_t operand_index) {
  auto& uses = module().Mutable(operands_[operand_index]).uses_;
  const int32_t position = use_positions_[operand_index];
  const Use last = uses.back();
  uses[position] = last;
  module().Mutable(last.user).use_positions_[last.operand_index] = position;
  uses.pop_back();
}

void HloInstruction::SetOperand(int64_t index, const HloInstruction* operand) {
  Unlink(index);
  operands_[index] = operand;
  Link(index);
}

void HloInstruction::SetOperands(InstructionSpan operands) {
  decltype(operands_) fresh(operands.begin(), operands.end());  // They may be our own.
  for (int64_t i = 0; i < operand_count(); ++i) Unlink(i);
  operands_ = std::move(fresh);
  use_positions_.resize(operands_.size());
  for (int64_t i = 0; i < operand_count(); ++i) Link(i);
}

void HloInstruction::SetCallees(Computations callees) {
  if (callees.empty() && rare_ == nullptr) return;
  Computations& own = mutable_rare().callees;
  for (const HloComputation* callee : own) EraseOne(module().Mutable(callee).callers_, this);
  own = std::move(callees);
  for (const HloComputation* callee : own) module().Mutable(callee).callers_.push_back(this);
}

void HloInstruction::AddControlPredecessor(const HloInstruction* predecessor) {
  const Instructions& successors = predecessor->control_successors();
  const bool is_known = control_predecessors().size() < successors.size()
                            ? absl::c_linear_search(control_predecessors(), predecessor)
                            : absl::c_linear_search(successors, this);
  if (predecessor == this || is_known) return;
  mutable_rare().control_predecessors.push_back(predecessor);
  module().Mutable(predecessor).mutable_rare().control_successors.push_back(this);
}

void HloInstruction::RemoveControlPredecessor(const HloInstruction* predecessor) {
  EraseOne(mutable_rare().control_predecessors, predecessor);
  EraseOne(module().Mutable(predecessor).mutable_rare().control_successors, this);
}

}  // namespace hloscope
