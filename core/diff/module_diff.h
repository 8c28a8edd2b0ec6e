#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/ir/module.h"
#include "core/ir/rewrite/rewrite_log.h"

namespace hloscope {

enum class Side : uint8_t { kBefore, kAfter };
inline constexpr Side kSides[] = {Side::kBefore, Side::kAfter};
constexpr Side Other(Side side) { return side == Side::kBefore ? Side::kAfter : Side::kBefore; }
constexpr size_t ToIndex(Side side) { return static_cast<size_t>(side); }

enum class DiffState : uint8_t {
  kUnchanged,
  kChanged,
  kAdded,
  kRemoved,
  kMoved,  // Into or out of a called computation.
};

// The states that are a difference, in the order in which summaries give them.
inline constexpr DiffState kChangeStates[] = {DiffState::kAdded, DiffState::kRemoved,
                                              DiffState::kChanged, DiffState::kMoved};

// One thing that differs between two matched instructions.
struct FieldChange {
  std::string field;   // "opcode", "shape", "operands", "root", or an attribute's key.
  std::string before;  // Empty if it was not there.
  std::string after;
  bool is_loss = false;  // A precision, group count, sharding or backend config that is gone.
};

// An instruction of either module, with its match in the other.
struct InstructionDiff {
  const HloInstruction* on(Side side) const { return side == Side::kBefore ? before : after; }
  const HloInstruction* latest() const { return after != nullptr ? after : before; }

  DiffState state = DiffState::kUnchanged;
  const HloInstruction* before = nullptr;  // Null if added.
  const HloInstruction* after = nullptr;   // Null if removed.
  std::vector<FieldChange> changes;
};

// A computation of either module, with its match in the other.
struct ComputationDiff {
  const HloComputation* on(Side side) const { return side == Side::kBefore ? before : after; }
  const HloComputation* latest() const { return after != nullptr ? after : before; }
  // The instruction that one of its entries has in this computation on that side, or null.
  const HloInstruction* Holds(const InstructionDiff& entry, Side side) const {
    const HloInstruction* instruction = entry.on(side);
    return instruction != nullptr && instruction->parent() == on(side) ? instruction : nullptr;
  }
  // The later side on which it holds the entry.
  Side SideOf(const InstructionDiff& entry) const {
    return Holds(entry, Side::kAfter) != nullptr ? Side::kAfter : Side::kBefore;
  }

  const HloComputation* before = nullptr;
  const HloComputation* after = nullptr;
  // The union of both sides' instructions, as indices into ModuleDiff::instructions, merged so that
  // each side keeps its text order as far as the two agree. A moved instruction is listed in both
  // of its computations, and is present on the side whose parent is this one.
  std::vector<int32_t> instructions;
  int64_t change_count = 0;  // Of those, how many are not unchanged.
};

struct DiffCounts {
  int64_t Of(DiffState state) const;

  int64_t unchanged = 0;
  int64_t changed = 0;
  int64_t added = 0;
  int64_t removed = 0;
  int64_t moved = 0;
};

// How two modules differ, as plain data. It keeps both alive.
struct ModuleDiff {
  const HloModule& module(Side side) const { return side == Side::kBefore ? *before : *after; }
  // Whether there is no difference at all.
  bool empty() const {
    return header_changes.empty() && counts.unchanged == std::ssize(instructions);
  }
  // The entry for an instruction or a computation of either module.
  const InstructionDiff& Of(Op instruction) const { return instructions[IndexOf(instruction)]; }
  const ComputationDiff& Of(const HloComputation* computation) const {
    return computations[IndexOf(computation)];
  }
  // Its position in `instructions` or `computations`.
  int32_t IndexOf(Op instruction) const {
    return instruction_index[ToIndex(SideOf(instruction->parent()))][ToIndex(instruction->id())];
  }
  int32_t IndexOf(const HloComputation* computation) const {
    return computation_index[ToIndex(SideOf(computation))][ToIndex(computation->id())];
  }
  Side SideOf(const HloComputation* computation) const {
    return computation->parent() == after.get() ? Side::kAfter : Side::kBefore;
  }

  std::shared_ptr<const HloModule> before;
  std::shared_ptr<const HloModule> after;
  std::vector<InstructionDiff> instructions;
  std::vector<ComputationDiff> computations;  // In text order.
  std::vector<FieldChange> header_changes;
  DiffCounts counts;
  // For Of: indices by id, for each side.
  std::vector<int32_t> instruction_index[2];
  std::vector<int32_t> computation_index[2];
};

// Compares a module with one that was made from it, matching by id. The log, if there is one, tells
// what was moved rather than removed and added. Users of a call that was inlined, or of what went
// into a fusion, have the same value as before, and so are unchanged.
ModuleDiff DiffById(std::shared_ptr<const HloModule> before, std::shared_ptr<const HloModule> after,
                    const RewriteLog* log = nullptr);

struct DiffOptions {
  bool ignore_layouts = false;  // Even without this, a missing layout equals the default one.
  bool ignore_shapes = false;
  bool compare_metadata = false;
};

// Compares any two modules, matching by structure: names, order and numbering are no differences.
ModuleDiff DiffByStructure(std::shared_ptr<const HloModule> before,
                           std::shared_ptr<const HloModule> after, const DiffOptions& options = {});

}  // namespace hloscope
