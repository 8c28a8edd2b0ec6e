#include "core/ir/storage/in_place.h"

#include <utility>

#include <absl/types/span.h>

namespace hloscope {
namespace {

using enum Opcode;

std::optional<ValuePart> OperandPart(const HloInstruction& op, int64_t number, DimSpan index = {}) {
  if (number < 0 || number >= op.operand_count()) return std::nullopt;
  if (!op.operand(number)->shape().HasSubshape(index)) return std::nullopt;
  return ValuePart{op.operand(number), ShapeIndex(index.begin(), index.end())};
}

absl::Span<const OutputOperandAlias> PromisedAliases(const HloInstruction& op) {
  if (const auto* fusion = op.attributes().get_if<FusionAttributes>()) return fusion->aliasing;
  if (const auto* call = op.attributes().get_if<CustomCallAttributes>()) return call->aliasing;
  if (op.opcode() == kAsyncStart) return op.attributes<AsyncAttributes>().aliasing;
  return {};
}

// An output that is a parameter after any number of updates in place.
std::optional<ValuePart> WrittenOverByFusion(const ValuePart& part) {
  const HloInstruction& fusion = *part.instruction;
  if (!IsPlainCall(fusion) || !fusion.callee()->root()->shape().HasSubshape(part.index)) {
    return std::nullopt;
  }
  ValuePart inner = BeforeRenaming({fusion.callee()->root(), part.index});
  bool is_updated = false;
  while (std::optional<ValuePart> target = WrittenOver(inner)) {
    inner = BeforeRenaming(*std::move(target));
    is_updated = true;
  }
  if (!is_updated || inner.instruction->opcode() != kParameter) return std::nullopt;
  return OperandPart(fusion, inner.instruction->parameter_number(), inner.index);
}

}  // namespace

std::optional<ValuePart> RenamedFrom(const ValuePart& part) {
  const HloInstruction& op = *part.instruction;
  switch (op.opcode()) {
    case kBitcast:
      return OperandPart(op, 0, part.index);
    case kCopy:  // Of a tuple, only the outer table is copied.
      if (part.index.empty()) return std::nullopt;
      break;
    case kCopyStart:
      if (part.index.empty() || part.index[0] != 1) return std::nullopt;
      break;
    case kSend:
      if (part.index.empty() || part.index[0] != 0) return std::nullopt;
      return OperandPart(op, 0, DimSpan(part.index).subspan(1));
    case kRecvDone:
      if (part.index.empty() || part.index[0] != 0) return std::nullopt;
      return OperandPart(op, 0, part.index);
    default:
      break;
  }
  return HandedOnFrom(part);
}

ValuePart BeforeRenaming(ValuePart part) {
  while (std::optional<ValuePart> source = RenamedFrom(part)) part = *std::move(source);
  return part;
}

std::optional<ValuePart> WrittenOver(const ValuePart& part) {
  const HloInstruction& op = *part.instruction;
  for (const OutputOperandAlias& alias : PromisedAliases(op)) {
    if (alias.output_index == part.index)
      return OperandPart(op, alias.operand, alias.operand_index);
  }
  if (!part.shape().is_array()) return std::nullopt;
  switch (op.opcode()) {
    case kDynamicUpdateSlice:
    case kSetDimensionSize:
      return OperandPart(op, 0);
    case kScatter:
    case kAllReduceStart:
      return OperandPart(op, part.index.empty() ? 0 : part.index[0]);
    case kRaggedAllToAll:
      return OperandPart(op, 1);
    case kFusion:
      return WrittenOverByFusion(part);
    default:
      return std::nullopt;
  }
}

}  // namespace hloscope
