#include "core/passes/lowering/editing.h"

#include <limits>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/wording.h"

namespace hloscope {
namespace {

bool LieAlike(const Shape& a, const Shape& b) {
  return EqualInMemory(a.WithoutDynamicDimensions(), b.WithoutDynamicDimensions());
}

// Whether a new op could be given any layout without the rest having to know.
bool IsFreeToLayOut(Op op) {
  const OpCategory category = Info(op->opcode()).category;
  return op->uses().empty() && op->callees().empty() && op->shape().is_array() &&
         (category == OpCategory::kElementwise || category == OpCategory::kMovement);
}

}  // namespace

EntryLayoutKeeper::EntryLayoutKeeper(Edit& edit, Op op) : edit_(edit) {
  if (op->is_root() && op->parent()->is_entry()) result_ = edit.header().entry_layout.result;
}

EntryLayoutKeeper::~EntryLayoutKeeper() {
  if (result_) edit_.header().entry_layout.result = *std::move(result_);
}

Instructions AllOf(const Rewriter& rewriter, Opcode opcode) {
  Instructions found;
  for (const Op op : rewriter.module().instructions()) {
    if (rewriter.Is(op, opcode)) found.push_back(op);
  }
  return found;
}

std::string ListOfRefs(InstructionSpan instructions) {
  constexpr size_t kLongest = 4;
  const size_t shown = instructions.size() <= kLongest ? instructions.size() : kLongest - 1;
  std::string list;
  for (size_t i = 0; i < shown; ++i) {
    const bool is_last = i + 1 == instructions.size();
    absl::StrAppend(&list, i == 0 ? "" : is_last ? " and " : ", ", instructions[i]->Ref());
  }
  if (shown < instructions.size()) {
    absl::StrAppend(&list, " and ", GroupDigits(instructions.size() - shown), " more");
  }
  return list;
}

Op InLayoutOf(HloBuilder& b, Op value, const Shape& shape) {
  if (LieAlike(value->shape(), shape)) return value;
  return b.Add(Opcode::kCopy, {value}, {}, shape.WithMissingLayoutsFilled());
}

Op ElementOf(HloBuilder& b, Op tuple, int64_t index) {
  const bool is_at_hand = tuple->opcode() == Opcode::kTuple && index < tuple->operand_count() &&
                          !tuple->HasControlEdges() && tuple->shape().HasSubshape({index}) &&
                          Compatible(tuple->operand(index)->shape(), tuple->shape().element(index));
  return is_at_hand ? tuple->operand(index) : b.GetTupleElement(tuple, index);
}

Op ReshapedTo(HloBuilder& b, Op value, DimSpan sizes) {
  return DimSpan(value->shape().dimensions()) == sizes ? value : b.Reshape(value, sizes);
}

Op TransposedBy(HloBuilder& b, Op value, DimSpan permutation) {
  return absl::c_is_sorted(permutation) ? value : b.Transpose(value, permutation);
}

Op ConvertedTo(HloBuilder& b, Op value, ElementType type) {
  return value->shape().element_type() == type ? value : b.Convert(value, type);
}

Op WidenIndices(HloBuilder& b, Op indices, int64_t limit) {
  const ElementType type = indices->shape().element_type();
  if (type == ElementType::kU64) {
    const Op largest = b.IntegerScalar(type, std::numeric_limits<int64_t>::max());
    indices =
        b.Binary(Opcode::kMinimum, indices, b.Broadcast(largest, indices->shape().dimensions()));
  }
  const bool fits_s32 = (type == ElementType::kS32 || BitWidth(type) < 32) &&
                        limit < std::numeric_limits<int32_t>::max();
  return ConvertedTo(b, indices, fits_s32 ? ElementType::kS32 : ElementType::kS64);
}

void TakeOver(Edit& edit, Op original, Op value) {
  const bool lie_alike = LieAlike(value->shape(), original->shape());
  const auto& sharding = original->annotations().sharding;
  const auto& own_sharding = value->annotations().sharding;
  const bool is_new = edit.IsNew(value);
  const bool sharding_stays = !sharding || (own_sharding ? *own_sharding == *sharding : is_new);
  const bool suits = sharding_stays && (is_new ? lie_alike || IsFreeToLayOut(value)
                                               : lie_alike && !original->HasControlEdges());
  if (!suits) {
    value = edit.builder().Before(original).Add(Opcode::kCopy, {value}, {}, original->shape());
  }
  edit.Replace(original, value);
}

void ForwardElements(Edit& edit, Op tuple) {
  if (tuple->opcode() != Opcode::kTuple || tuple->HasControlEdges()) return;
  for (const Op user : tuple->Users()) {
    if (user->opcode() != Opcode::kGetTupleElement || user->HasUnknownParts() ||
        user->tuple_index() < 0 || user->tuple_index() >= tuple->operand_count()) {
      continue;
    }
    // Not Replace, which would give a new element the layout of its reader.
    if (const Op element = tuple->operand(user->tuple_index()); CanReplace(user, element)) {
      edit.ReplaceUses(user, element);
      edit.Remove(user);
    }
  }
  edit.RemoveIfDead(tuple);
}

}  // namespace hloscope
