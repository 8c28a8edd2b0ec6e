#pragma once

#include <optional>
#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>

#include "core/ir/build/builder.h"
#include "core/ir/module.h"
#include "core/ir/rewrite/rewrite_log.h"
#include "core/ir/side_effects.h"

namespace hloscope {

// From the instructions of a computation to their copies.
using CopyMap = absl::flat_hash_map<const HloInstruction*, const HloInstruction*>;

// Whether `replacement` can take over the users of `original`: they have the same type and
// dimensions and lie alike in memory, and no control edge or sharding would be lost.
bool CanReplace(const HloInstruction* original, const HloInstruction* replacement);

// The changes that make up one rewrite. It records them as they are made. The module may be invalid
// between two calls, but must be valid again when the rewrite ends.
//
// Like HloBuilder, it keeps its first error, and the rewrite then fails as a whole.
class Edit {
 public:
  Edit(HloModule& module, Op at, Rewrite& record, SideEffects& side_effects);

  // Adds instructions just before the one that the rewrite applies to. Its Before and
  // NewComputation give builders for other places.
  HloBuilder& builder() { return builder_; }

  // Whether this edit made it.
  bool IsNew(Op instruction) const { return ToIndex(instruction->id()) >= first_new_id_; }

  // Moves the users and the root mark of `original` to `replacement` (but for a use by
  // `replacement` itself), then removes `original` and whatever is dead without it. A replacement
  // that this edit made takes over the layout, sharding and control edges; for an older one, ask
  // CanReplace first.
  void Replace(Op original, Op replacement);
  // The first half of Replace alone. The shapes need not agree yet.
  void ReplaceUses(Op original, Op replacement);

  void SetOperand(Op user, int64_t index, Op operand);
  void SetOperands(Op user, InstructionSpan operands);
  // Drops, with a remark, a sharding or an input-output alias that no longer fits. On an entry
  // parameter or root, the entry layout follows.
  void SetShape(Op instruction, const Shape& shape);
  void SetAttributes(Op instruction, Attributes attributes);
  void SetAnnotations(Op instruction, Annotations annotations);
  void SetCallee(Op caller, int64_t index, const HloComputation* callee);
  // If the entry's result changes shape, the entry layout follows.
  void SetRoot(Op root);
  void AddControlEdge(Op predecessor, Op successor);
  // Drops, with a remark, an input-output alias that no longer fits.
  void SetEntryLayout(ComputationLayout layout);
  ModuleHeader& header() { return module_.mutable_header(); }

  // It must have no users and not be a root. What ran before it still runs before what ran after.
  void Remove(Op instruction);
  // Removes it if it has no users, side effects or control edges, and is no root or parameter; then
  // its operands likewise, and the computations that are left without a caller.
  void RemoveIfDead(Op instruction);
  // Removes it if nothing calls it and it is not the entry; then those that only it called.
  void RemoveIfUncalled(const HloComputation* computation);

  // Copies one instruction, exactly but for its name and operands, to just before `before`, or if
  // that is null to the end of `into`. Control edges are not copied.
  Op CopyInstruction(Op original, InstructionSpan operands, const HloComputation* into,
                     Op before = nullptr);
  // Copies a computation. Bodies of fusions and async ops are copied too; other callees are shared.
  const HloComputation* CloneComputation(const HloComputation* original, CopyMap* copies = nullptr);
  // Copies the body of `callee` to just before `before`, with `arguments` for its parameters and
  // with its control edges. Returns what stands for its root.
  Op Inline(const HloComputation* callee, InstructionSpan arguments, Op before,
            CopyMap* copies = nullptr);

  // Tells the user of something that the rewrite had to drop.
  void Remark(std::string remark);

 private:
  friend class Rewriter;

  // Completes the record.
  absl::Status Finish();
  HloInstruction& Change(Op instruction);
  bool failed() const { return !status_.ok() || !builder_.status().ok(); }
  // Copies the instructions that `copies` does not have yet.
  void CopyBody(const HloComputation* original, const HloComputation* into, Op before,
                CopyMap& copies);
  void FollowAtBoundary(ShapeLayout& boundary, const Shape& before, const Shape& after);
  void DropBrokenAliases();

  HloModule& module_;
  Rewrite& record_;
  SideEffects& side_effects_;
  HloBuilder builder_;
  size_t first_new_id_;
  absl::Status status_;
  std::optional<ComputationLayout> layout_before_;  // Set once the entry layout changes.
};

}  // namespace hloscope
