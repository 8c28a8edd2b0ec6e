#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <ranges>
#include <string>
#include <vector>

#include "core/ir/computation.h"
#include "core/ir/instruction.h"
#include "core/ir/module_header.h"

namespace hloscope {

class NameUniquer;

// A whole program. It owns its computations and instructions, and keeps the links between them
// (uses, callers, parameters) true. It checks nothing else: that is the verifier's job.
//
// The editing functions here are for readers of files, HloBuilder and Rewriter. Passes use those.
class HloModule {
 public:
  explicit HloModule(std::string name);
  HloModule(const HloModule&) = delete;
  HloModule& operator=(const HloModule&) = delete;
  ~HloModule();

  // Keeps every id. Shapes, attributes and annotations are shared, not copied. Not in mid-edit.
  std::unique_ptr<HloModule> Clone() const;

  const std::string& name() const { return header_.name; }
  const ModuleHeader& header() const { return header_; }
  ModuleHeader& mutable_header() { return header_; }

  const HloComputation* entry() const { return entry_; }
  // In text order. Callees come first, except in the middle of an edit.
  Computations computations() const;
  // computations(), but with callees first even in the middle of an edit.
  Computations PostOrder() const;
  Computations CallersFirst() const;  // The reverse of that.
  // Those of each of computations() in turn, as a view that can be walked once.
  auto instructions() const {
    return computations() | std::views::transform(&HloComputation::instructions) | std::views::join;
  }
  int64_t instruction_count() const { return instruction_count_; }

  // Null if there is none, or it was removed. Finding by name takes time in step with the module.
  const HloInstruction* Find(InstructionId id) const;
  const HloComputation* Find(ComputationId id) const;
  const HloInstruction* FindInstruction(absl::string_view name) const;
  const HloComputation* FindComputation(absl::string_view name) const;
  // One more than the highest id ever given out: the size of a table indexed by id.
  size_t instruction_id_limit() const { return instructions_.size(); }
  size_t computation_id_limit() const { return computations_.size(); }

  HloInstruction& Mutable(const HloInstruction* instruction);

  // Names are taken as given. UniqueName gives `base`, or failing that its stem with a new number,
  // such that nothing else in the module has it.
  std::string UniqueName(absl::string_view base);
  const HloComputation* AddComputation(std::string name);
  // Puts it before `before`, or at the end. The first instruction is the root until SetRoot.
  const HloInstruction* AddInstruction(const HloComputation* computation, InstructionSpec spec,
                                       const HloInstruction* before = nullptr);
  void SetRoot(const HloInstruction* root);
  // Also takes the header's entry layout from its signature.
  void SetEntry(const HloComputation* entry);
  void SetExecutionThread(const HloComputation* computation, std::string thread);
  void RenameComputation(const HloComputation* computation, std::string name);

  // It must have no users and not be the root. Its control edges go with it.
  void RemoveInstruction(const HloInstruction* instruction);
  // It must have no callers and not be the entry.
  void RemoveComputation(const HloComputation* computation);

  // Puts instructions and computations back in dependency order, moving as few as it can.
  void RestoreOrder();

 private:
  friend class HloInstruction;

  // Owns what lies in `memory_`.
  struct Destroy {
    void operator()(auto* object) const { std::destroy_at(object); }
  };
  template <typename T>
  using Owned = std::unique_ptr<T, Destroy>;

  HloComputation& Mutable(const HloComputation* computation);
  HloComputation* Insert(ComputationId id, std::string name);
  const HloInstruction* Insert(InstructionId id, HloComputation& computation,
                               InstructionSpec&& spec, const HloInstruction* before);
  void NoteName(absl::string_view name);

  // Instructions last as long as the module, so they lie side by side in the order of their making.
  std::pmr::monotonic_buffer_resource memory_;
  ModuleHeader header_;
  const HloComputation* entry_ = nullptr;
  // By id. A clone has nulls where the original had removed ones.
  std::vector<Owned<HloInstruction>> instructions_;
  std::vector<Owned<HloComputation>> computations_;
  Computations order_;  // May hold removed ones until RestoreOrder.
  int64_t instruction_count_ = 0;
  std::unique_ptr<NameUniquer> names_;  // Made when the first unique name is asked for.
};

}  // namespace hloscope
