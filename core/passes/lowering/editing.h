#pragma once

// What the passes that rebuild whole ops, loops and calls have in common.

#include <optional>
#include <string>

#include "core/ir/rewrite/rewriter.h"

namespace hloscope {

// While it lives, `op` may change shape and hand the root mark on, and the entry layout stays.
class EntryLayoutKeeper {
 public:
  EntryLayoutKeeper(Edit& edit, Op op);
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
Op InLayoutOf(HloBuilder& b, Op value, const Shape& shape);
// The operand of a `tuple`; of anything else, a new get-tuple-element.
Op ElementOf(HloBuilder& b, Op tuple, int64_t index);
// Each gives `value` itself if there is nothing to do.
Op ReshapedTo(HloBuilder& b, Op value, DimSpan sizes);
Op TransposedBy(HloBuilder& b, Op value, DimSpan permutation);
Op ConvertedTo(HloBuilder& b, Op value, ElementType type);
// The indices in a type that can count to `limit` and has a sign: s32 or s64. A u64 saturates.
Op WidenIndices(HloBuilder& b, Op indices, int64_t limit);

// Edit::Replace, through a copy where `value` could not otherwise take over the layout, sharding
// and control edges.
void TakeOver(Edit& edit, Op original, Op value);
// Lets the users of each get-tuple-element of `tuple`, if that is a `tuple`, read its operand.
void ForwardElements(Edit& edit, Op tuple);

}  // namespace hloscope
