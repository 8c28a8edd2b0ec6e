// Top-k and sorts.

#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"

namespace hloscope::library {
namespace {

Instructions Parts(HloBuilder& b, Op value, size_t count) {
  if (count == 1) return {value};
  Instructions parts;
  for (size_t i = 0; i < count; ++i) parts.push_back(b.GetTupleElement(value, i));
  return parts;
}

Instructions Sorted(HloBuilder& b, InstructionSpan arrays, int64_t dimension,
                    const HloComputation* comparator) {
  const SortAttributes sort = {.dimension = dimension, .is_stable = true};
  return Parts(b, b.Add(Opcode::kSort, arrays, sort, {}, {comparator}), arrays.size());
}

const HloComputation* ByFirstArray(HloBuilder& outer, InstructionSpan arrays, bool descending) {
  HloBuilder b = outer.NewComputation("by_key");
  Instructions sides;
  for (const Op array : arrays) {
    const Shape element = Shape::Scalar(array->shape().element_type());
    sides.push_back(b.Parameter(element, "lhs"));
    sides.push_back(b.Parameter(element, "rhs"));
  }
  CompareAttributes compare = {descending ? ComparisonDirection::kGt : ComparisonDirection::kLt};
  if (IsFloat(arrays[0]->shape().element_type())) compare.type = ComparisonType::kTotalOrder;
  return b.Finish(b.Add(Opcode::kCompare, {sides[0], sides[1]}, compare));
}

}  // namespace

Read TopK(const HloInstruction& call) {
  Expansion e(call);
  if (e.results()[0].rank() == 0) return Invalid("has no rows");
  const int64_t k = e.results()[0].dimensions().back();
  e.Describe(absl::StrCat("top ", k));
  const Op both = e.builder().Add(Opcode::kTopK, {e.NextOperand("x")}, TopKAttributes{.k = k});
  return e.Finish(Parts(e.builder(), both, 2));
}

// It may keep any elements that are likely to include the best. The best are among its answers.
Read PartialReduce(const HloInstruction& call) {
  Expansion e(call);
  const int64_t dimension = e.config().Integer("reduction_dim");
  if (call.callees().size() != 1) return Invalid("needs a comparator");
  if (dimension < 0 || dimension >= e.results()[0].rank()) {
    return Invalid("has no dimension %d", dimension);
  }
  const HloComputation& comparator = *call.callee();
  for (const Op op : comparator.instructions()) {
    const bool is_numbered =
        op->opcode() != Opcode::kParameter ||
        (op->parameter_number() >= 0 && op->parameter_number() < comparator.parameter_count());
    if (!is_numbered || !op->callees().empty()) return Invalid("needs a plain comparator");
  }
  const int64_t kept = e.results()[0].dimension(dimension);
  e.Describe(absl::StrCat("approximate top ", kept));
  Instructions arrays;
  for (size_t i = 0; i < e.results().size(); ++i) arrays.push_back(e.NextOperand("x"));
  for (size_t i = 0; i < e.results().size(); ++i) e.NextOperand("initial");
  Instructions results = Sorted(e.builder(), arrays, dimension, CopyOf(e.builder(), comparator));
  for (Op& result : results) result = e.builder().SliceInDimension(result, dimension, 0, kept);
  return e.Finish(results);
}

Read RadixSort(const HloInstruction& call) {
  Expansion e(call);
  if (call.operand_count() == 0) return Invalid("has no keys");
  const bool descending = e.config().Flag("descending");
  e.Describe(descending ? "descending sort" : "sort");
  Instructions arrays = {e.NextOperand("keys")};
  if (e.operands_left() > 0) arrays.push_back(e.NextOperand("values"));
  return e.Finish(Sorted(e.builder(), arrays, arrays[0]->shape().rank() - 1,
                         ByFirstArray(e.builder(), arrays, descending)));
}

}  // namespace hloscope::library
