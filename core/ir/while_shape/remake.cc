#include "core/ir/while_shape/remake.h"

#include <absl/algorithm/container.h>

namespace hloscope::while_shape {
namespace {

using enum Opcode;

bool CanRemakeLeaf(const HloInstruction& value, const Shape& to) {
  // A larger constant belongs in a broadcast.
  constexpr int64_t kMaxFilledElements = 1 << 16;
  if (value.opcode() == kConvert) return value.shape().is_scalar() && to.is_scalar();
  const Literal* literal = value.literal();
  if (literal == nullptr || !literal->shape().is_array() || to.is_dynamic()) return false;
  return literal->shape().dimensions() == to.dimensions() ||
         (literal->IsSplat() && 0 < to.element_count() && to.element_count() <= kMaxFilledElements);
}

Literal RemakeLiteral(const Literal& literal, const Shape& to) {
  Literal remade = Literal::Zeros(to);
  const bool fills = literal.shape().dimensions() != to.dimensions();
  const auto is_whole = [](ElementType type) { return !IsFloat(type) && !IsComplex(type); };
  for (int64_t i = 0; i < to.element_count(); ++i) {
    const int64_t source = fills ? 0 : i;
    if (to.element_type() == ElementType::kPred) {
      remade.SetInteger(i, literal.GetComplex(source) != 0.0);
    } else if (is_whole(literal.element_type()) && is_whole(to.element_type())) {
      remade.SetInteger(i, literal.GetInteger(source));
    } else if (IsComplex(to.element_type())) {
      remade.SetComplex(i, literal.GetComplex(source));
    } else {
      remade.SetDouble(i, literal.GetDouble(source));
    }
  }
  return remade;
}

}  // namespace

bool CanRemake(const HloInstruction& value, const Shape& operand, const Shape& to) {
  if (!to.is_array() || to.IsUnbounded() || value.HasUnknownParts()) return false;
  if (value.opcode() != kBroadcast) return CanRemakeLeaf(value, to);
  const Dims& places = value.dimensions();
  const auto exists = [&](int64_t place) { return 0 <= place && place < to.rank(); };
  if (value.operand_count() != 1 || !absl::c_all_of(places, exists) ||
      SelectDims(to.dimensions(), places) != operand.dimensions() ||
      (!places.empty() && to.rank() != value.shape().rank())) {
    return false;
  }
  return operand.element_type() == to.element_type() ||
         CanRemakeLeaf(*value.operand(0), operand.WithElementType(to.element_type()));
}

Op Remake(Edit& edit, Op value, const Shape& to) {
  if (value->uses().size() + (value->is_root() ? 1 : 0) > 1) {
    value = edit.CopyInstruction(value, value->operands(), value->parent(), value);
  }
  if (const Literal* literal = value->literal()) {
    edit.SetAttributes(value, ConstantAttributes{RemakeLiteral(*literal, to)});
  } else if (const Op operand = value->operand(0);
             value->opcode() == kBroadcast &&
             operand->shape().element_type() != to.element_type()) {
    edit.SetOperand(value, 0,
                    Remake(edit, operand, operand->shape().WithElementType(to.element_type())));
  }
  edit.SetShape(value, to);
  return value;
}

Op Refill(Edit& edit, Op value, double number) {
  const Shape& shape = value->shape();
  const Literal scalar = Literal::Scalar(shape.element_type(), number);
  if (value->opcode() == kConstant && value->uses().size() == 1 && !value->is_root()) {
    edit.SetAttributes(value, ConstantAttributes{RemakeLiteral(scalar, shape)});
    return value;
  }
  HloBuilder builder = edit.builder().Before(value);
  const Op constant = builder.Constant(scalar);
  return shape.is_scalar() ? constant
                           : builder.Add(kBroadcast, {constant}, DimensionsAttributes(), shape);
}

}  // namespace hloscope::while_shape
