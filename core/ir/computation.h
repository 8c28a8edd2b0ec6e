#pragma once

#include <cstdint>
#include <memory_resource>
#include <string>

#include <absl/strings/str_join.h>

#include "core/ir/instruction.h"

namespace hloscope {

// A function: parameters, instructions and a root that is its result. HloModule edits it.
class HloComputation {
 public:
  HloComputation(const HloComputation&) = delete;
  HloComputation& operator=(const HloComputation&) = delete;

  ComputationId id() const { return id_; }
  const std::string& name() const { return name_; }
  std::string Ref() const { return "%" + name_; }  // How messages name it.
  const HloModule* parent() const { return parent_; }
  const std::string& execution_thread() const { return execution_thread_; }
  bool is_removed() const { return removed_; }

  // In text order, which is the schedule if the module has one. Operands and control predecessors
  // come first, except in the middle of an edit: see HloModule::RestoreOrder.
  const InstructionList& instructions() const { return instructions_; }
  int64_t instruction_count() const { return static_cast<int64_t>(instructions_.size()); }
  // A copy of instructions() that is always in dependency order, and safe to walk while editing.
  Instructions PostOrder() const;
  const HloInstruction* root() const { return root_; }
  // Takes time in step with the computation.
  const HloInstruction* FindInstruction(absl::string_view name) const;

  // By number. A number that is missing or repeated, which the verifier reports, shifts the rest.
  const Instructions& parameters() const { return parameters_; }
  const HloInstruction* parameter(int64_t number) const { return parameters_[number]; }
  int64_t parameter_count() const { return static_cast<int64_t>(parameters_.size()); }
  ProgramShape Signature() const;

  // One entry per call, so a conditional that has it as two branches is here twice.
  const Instructions& callers() const { return callers_; }
  bool is_entry() const;
  bool IsFusionBody() const;

 private:
  friend class HloInstruction;
  friend class HloModule;

  HloComputation(ComputationId id, std::string name, HloModule* parent,
                 std::pmr::memory_resource& memory)
      : id_(id), name_(std::move(name)), parent_(parent), instructions_(&memory) {}
  void AddParameter(const HloInstruction* parameter);

  ComputationId id_;
  std::string name_;
  HloModule* parent_;
  std::string execution_thread_ = "main";
  bool removed_ = false;
  InstructionList instructions_;
  const HloInstruction* root_ = nullptr;
  Instructions parameters_;
  Instructions callers_;
};

// "%a, %b", of instructions or of computations.
std::string JoinRefs(const auto& named) {
  return absl::StrJoin(named, ", ",
                       [](std::string* out, const auto* each) { *out += each->Ref(); });
}

}  // namespace hloscope
