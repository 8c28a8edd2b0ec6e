// Conversions and copies that do nothing, or that undo each other.

#include "core/ir/literal/float_format.h"
#include "core/passes/algsimp/rules.h"

namespace hloscope::peephole {
namespace {

constexpr Rule kConvertSameType = {"convert-same-type"};
constexpr Rule kConvertOfConvert = {"convert-of-convert"};
constexpr Rule kPartOfComplex = {"part-of-complex"};
constexpr Rule kCopySameLayout = {"copy-same-layout"};

// The bits of an integer type, less its sign.
int MagnitudeBits(ElementType type) { return BitWidth(type) - IsSignedInteger(type); }

// Whether every value of `from` is also one of `to`. It may say no for a narrow float that would
// do.
bool HoldsEveryValue(ElementType to, ElementType from) {
  if (to == from) return true;
  if (IsComplex(from)) return false;
  if (IsInteger(to)) {
    return !IsFloat(from) && MagnitudeBits(to) >= MagnitudeBits(from) &&
           (IsSignedInteger(to) || !IsSignedInteger(from));
  }
  if (!IsFloat(to) || BitWidth(to) < 16) return false;
  const FloatFormat wide = FormatOf(to);
  if (!IsFloat(from)) return wide.mantissa_bits + 1 >= MagnitudeBits(from);
  // A format without infinities spends its highest exponent on numbers.
  const FloatFormat narrow = FormatOf(from);
  return wide.mantissa_bits >= narrow.mantissa_bits &&
         wide.exponent_bits >=
             narrow.exponent_bits + (narrow.specials != FloatFormat::Specials::kIeee);
}

// convert(x) => x; likewise bitcast-convert.
bool ConvertSameType(Simplifier& s, Op convert) {
  const Op x = convert->operand(0);
  const ElementType type = x->shape().element_type();
  return type == convert->shape().element_type() &&
         s.Forward({kConvertSameType, convert}, x,
                   Sentence("$0 converts $1 to $2, which it is already.", convert, x, type));
}

// convert(convert(x)) => convert(x), if the first loses nothing.
bool ConvertOfConvert(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  if (!s.Is(inner, Opcode::kConvert)) return false;
  const Op x = inner->operand(0);
  const ElementType first = x->shape().element_type();
  const ElementType middle = inner->shape().element_type();
  const ElementType last = outer->shape().element_type();
  if (!HoldsEveryValue(middle, first)) {
    return s.Decline(
        kConvertOfConvert, outer,
        Sentence("$2 cannot hold every $3, so $1 may lose bits that $0 cannot bring back.", outer,
                 inner, middle, first));
  }
  if (!IsFloat(first) && IsFloat(middle) && IsInteger(last) && !HoldsEveryValue(last, first)) {
    return s.Decline(
        kConvertOfConvert, outer,
        Sentence("A value too large for $2 saturates when $0 converts it from a float, "
                 "but would wrap if it came straight from $1.",
                 outer, x, last));
  }
  return s.Reroute(
      {kConvertOfConvert, outer, {inner}}, {x}, outer->attributes(),
      Sentence("$3 holds every $4 exactly, so $0 can convert $2 without $1 in between.", outer,
               inner, x, middle, first));
}

// real(complex(a, b)) => a, imag(complex(a, b)) => b
bool PartOfComplex(Simplifier& s, Op part) {
  const Op pair = part->operand(0);
  if (!s.Is(pair, Opcode::kComplex)) return false;
  const Op source = pair->operand(part->opcode() == Opcode::kReal ? 0 : 1);
  return s.Forward({kPartOfComplex, part, {pair}}, source,
                   Sentence("$0 takes out of $1 the part that went in as $2.", part, pair, source));
}

// copy(x) => x
bool CopySameLayout(Simplifier& s, Op copy) {
  const Op x = copy->operand(0);
  if (!EqualInMemory(copy->shape(), x->shape())) return false;
  if (s.layouts_are_binding()) {
    return s.Decline(kCopySameLayout, copy,
                     Sentence("This late in compilation, $0 may be there to keep $1 from being "
                              "overwritten in place.",
                              copy, x));
  }
  return s.Forward({kCopySameLayout, copy}, x,
                   Sentence("$0 copies $1 into the same layout, and values never change, so its "
                            "users can read $1.",
                            copy, x));
}

}  // namespace

bool SimplifyConversion(Simplifier& s, Op op) {
  switch (op->opcode()) {
    case Opcode::kConvert:
      return ConvertSameType(s, op) || ConvertOfConvert(s, op);
    case Opcode::kBitcastConvert:
      return ConvertSameType(s, op);
    case Opcode::kReal:
    case Opcode::kImag:
      return PartOfComplex(s, op);
    case Opcode::kCopy:
      return CopySameLayout(s, op);
    default:
      return false;
  }
}

}  // namespace hloscope::peephole
