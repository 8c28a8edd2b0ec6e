#pragma once

// What the passes that rebuild whole ops, loops and calls have in common.

#include <optional>
#include <string>

#include "core/ir/rewrite/rewriter.h"

namespace hloscope {

// While it lives, `op` may change shape and hand the root mark on, and the entry layout stays.
class EntryLayoutKeeper {
 public:
  EntryLayoutKeeper(Edit& edit, const HloInstruction* op);
  EntryLayoutKeeper(const EntryLayoutKeeper&) = delete;
  EntryLayoutKeeper& operator=(const EntryLayoutKeeper&) = delete;
  ~EntryLayoutKeeper();

 private:
  Edit& edit_;
  std::optional<ShapeLayout> result_;
};

// The sound instructions with that opcode, callees first. A rewrite may remove later ones.
Instructions AllOf(const Rewriter& rewriter, Opcode opcode);

// "%a", "%a and %b", "%a, %b, %c and 12 more".
std::string ListOfRefs(InstructionSpan instructions);

// `value`, or a copy of it if it does not lie in memory as `shape` does.
const HloInstruction* InLayoutOf(HloBuilder& b, const HloInstruction* value, const Shape& shape);
// The operand of a `tuple`; of anything else, a new get-tuple-element.
const HloInstruction* ElementOf(HloBuilder& b, const HloInstruction* tuple, int64_t index);
// `value` itself if it has those dimensions already.
const HloInstruction* ReshapedTo(HloBuilder& b, const HloInstruction* value, DimSpan sizes);
const HloInstruction* ConvertedTo(HloBuilder& b, const HloInstruction* value, ElementType type);
// The indices in a type that can count to `limit` and has a sign: s32 or s64. A u64 saturates.
const HloInstruction* WidenIndices(HloBuilder& b, const HloInstruction* indices, int64_t limit);

// Edit::Replace, through a copy where `value` could not otherwise take over the layout, sharding
// and control edges.
void TakeOver(Edit& edit, const HloInstruction* original, const HloInstruction* value);
// Lets the users of each get-tuple-element of `tuple`, if that is a `tuple`, read its operand.
void ForwardElements(Edit& edit, const HloInstruction* tuple);

}  // namespace hloscope
