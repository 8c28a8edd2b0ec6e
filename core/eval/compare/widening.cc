#include "core/eval/compare/widening.h"

#include <utility>
#include <vector>

#include "core/eval/lanes/lane_program.h"
#include "core/ir/library/library_call.h"

namespace hloscope::eval {
namespace {

ElementType WideType(ElementType type) {
  if (IsComplex(type)) return ElementType::kC128;
  return IsFloat(type) ? ElementType::kF64 : type;
}

Shape WideShape(const Shape& shape) {
  return shape.MapArrays(
      [](const Shape& array) { return array.WithElementType(WideType(array.element_type())); });
}

bool ReinterpretsBits(const HloInstruction& instruction) {
  const Opcode opcode = instruction.opcode();
  return (opcode == Opcode::kBitcast || opcode == Opcode::kBitcastConvert) &&
         instruction.shape().element_type() != instruction.operand(0)->shape().element_type();
}

// Puts conversions around an instruction that keeps its types. Its id goes on naming that op.
void KeepAsWritten(const HloInstruction& written, HloModule& wide) {
  const HloInstruction* kept = wide.Find(written.id());
  const auto convert = [&](const HloInstruction* value, const Shape& to) {
    if (value->shape().element_type() == to.element_type()) return value;
    return wide.AddInstruction(
        kept->parent(),
        {.name = value->name(), .opcode = Opcode::kConvert, .shape = to, .operands = {value}});
  };
  for (int64_t i = 0; i < written.operand_count(); ++i) {
    wide.Mutable(kept).SetOperand(i, convert(kept->operand(i), written.operand(i)->shape()));
  }
  const std::vector<HloInstruction::Use> uses(kept->uses().begin(), kept->uses().end());
  const HloInstruction* result = convert(kept, WideShape(written.shape()));
  for (const auto [user, index] : uses) wide.Mutable(user).SetOperand(index, result);
  if (kept->is_root()) wide.SetRoot(result);
}

}  // namespace

std::unique_ptr<HloModule> Widened(const HloModule& module) {
  std::unique_ptr<HloModule> wide = module.Clone();
  Instructions kept;
  for (const HloInstruction* written : module.instructions()) {
    // The upper bound of a uniform draw is excluded in the type that it is drawn in.
    if (ReinterpretsBits(*written) || written->opcode() == Opcode::kRng ||
        written->opcode() == Opcode::kRngBitGenerator) {
      if (written->shape().is_array()) kept.push_back(written);
      continue;
    }
    HloInstruction& instruction = wide->Mutable(wide->Find(written->id()));
    instruction.set_shape(WideShape(written->shape()));
    if (IsLibraryCall(*written)) instruction.set_annotations(KeepingResultRange(*written));
    if (const Literal* value = written->literal()) {
      instruction.set_attributes(ConstantAttributes{ConvertedTo(*value, instruction.shape())});
    }
  }
  for (const HloInstruction* written : kept) KeepAsWritten(*written, *wide);
  wide->RestoreOrder();
  return wide;
}

bool RoundsWhenWide(const HloInstruction& instruction) {
  if (instruction.opcode() == Opcode::kReducePrecision) return true;
  if (!ReinterpretsBits(instruction)) return false;
  const ElementType from = instruction.operand(0)->shape().element_type();
  return WideType(from) != from;
}

Literal ConvertedTo(Literal value, const Shape& shape) {
  if (shape.is_array()) return Convert(std::move(value), shape.element_type());
  if (!shape.is_tuple()) return value;
  std::vector<Literal> elements = std::move(value).TakeElements();
  for (size_t i = 0; i < elements.size(); ++i) {
    elements[i] = ConvertedTo(std::move(elements[i]), shape.element(i));
  }
  return Literal::Tuple(std::move(elements));
}

}  // namespace hloscope::eval
