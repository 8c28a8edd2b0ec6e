// Identities of arithmetic. Integers wrap, so school algebra holds for them. For floats much of it
// fails on NaN, infinities or -0, and is declined with the value that it fails on.

#include <cmath>
#include <limits>

#include "core/ir/literal/float_format.h"
#include "core/passes/algsimp/rules.h"

namespace hloscope::peephole {
namespace {

constexpr Rule kAddZero = {"add-zero"};
constexpr Rule kSubtractZero = {"subtract-zero"};
constexpr Rule kSubtractSelf = {"subtract-self"};
constexpr Rule kAddNegation = {"add-negation"};
constexpr Rule kMultiplyByOne = {"multiply-by-one"};
constexpr Rule kMultiplyByZero = {"multiply-by-zero"};
constexpr Rule kDivideByOne = {"divide-by-one"};
constexpr Rule kDivideSelf = {"divide-self"};
constexpr Rule kDivideByPowerOfTwo = {"divide-by-power-of-two"};
constexpr Rule kPowerOfOne = {"power-of-one"};
constexpr Rule kPowerOfTwo = {.name = "power-of-two", .reassociates = true};
constexpr Rule kInfiniteBound = {"infinite-bound"};
constexpr Rule kDoubleNegation = {"double-negation"};
constexpr Rule kAbsOfSign = {"abs-ignores-sign"};
constexpr Rule kLogOfExp = {"log-of-exp"};

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool HasFloats(Op op) { return IsFloat(op->shape().element_type()); }
bool HasIntegers(Op op) { return IsInteger(op->shape().element_type()); }

// The x of op(x, value), or of op(value, x) if the order is free; else null.
Op Beside(const Simplifier& s, Op op, double value) {
  if (s.IsAll(op->operand(1), value)) return op->operand(0);
  return IsCommutative(op->opcode()) && s.IsAll(op->operand(0), value) ? op->operand(1) : nullptr;
}

// op(x, identity) => x. In `does`, $1 is x.
bool DropIdentity(Simplifier& s, const Rule& rule, Op op, double identity, absl::string_view does) {
  const Op x = Beside(s, op, identity);
  return x != nullptr &&
         s.Forward({rule, op}, x,
                   Sentence(absl::StrCat("$0 ", does, ", which changes nothing."), op, x));
}

Op Zeros(HloBuilder& b, const Shape& shape) {
  return Fill(b, b.Scalar(shape.element_type(), 0), shape);
}

// x + 0 => x. The zero that changes no float is -0.
bool AddZero(Simplifier& s, Op add) {
  if (DropIdentity(s, kAddZero, add, -0.0, HasFloats(add) ? "adds -0 to $1" : "adds 0 to $1")) {
    return true;
  }
  const Op x = HasFloats(add) ? Beside(s, add, 0) : nullptr;
  return x != nullptr &&
         s.Decline(kAddZero, add,
                   Sentence("x + 0 is not x for floats: where $1 is -0, $0 is +0.", add, x));
}

// x + (-y) => x - y
bool AddNegation(Simplifier& s, Op add) {
  if (!HasFloats(add) && !HasIntegers(add)) return false;
  for (const int side : {1, 0}) {
    const Op negation = add->operand(side);
    if (!s.Is(negation, Opcode::kNegate)) continue;
    const Op x = add->operand(1 - side);
    const Op y = negation->operand(0);
    return s.Rebuild(
        {kAddNegation, add, {negation}},
        Sentence("$0 adds the negation of $2 to $1, which is one subtraction.", add, x, y),
        [&](HloBuilder& b) { return b.Binary(Opcode::kSubtract, x, y); });
  }
  return false;
}

// x - x => 0
bool SubtractSelf(Simplifier& s, Op subtract) {
  const Op x = subtract->operand(0);
  if (x != subtract->operand(1)) return false;
  if (!HasIntegers(subtract)) {
    return s.Decline(kSubtractSelf, subtract,
                     Sentence("x - x is not 0 for floats: where $1 is infinite or NaN, $0 is NaN.",
                              subtract, x));
  }
  return s.Rebuild({kSubtractSelf, subtract},
                   Sentence("$0 subtracts the integer $1 from itself, so it is 0.", subtract, x),
                   [&](HloBuilder& b) { return Zeros(b, subtract->shape()); });
}

// x * 0 => 0
bool MultiplyByZero(Simplifier& s, Op multiply) {
  const Op x = Beside(s, multiply, 0);
  if (x == nullptr) return false;
  if (HasFloats(multiply)) {
    return s.Decline(
        kMultiplyByZero, multiply,
        Sentence("x * 0 is not 0 for floats: $0 is NaN where $1 is infinite or NaN, and "
                 "-0 where it is negative.",
                 multiply, x));
  }
  const Op zero = multiply->operand(x == multiply->operand(0) ? 1 : 0);
  return s.Forward(
      {kMultiplyByZero, multiply}, zero,
      Sentence("$0 multiplies the integer $1 by 0, so it is 0 like $2.", multiply, x, zero));
}

// x / x is never 1: not for NaN, nor for an integer 0.
bool DivideSelf(Simplifier& s, Op divide) {
  const Op x = divide->operand(0);
  return x == divide->operand(1) &&
         s.Decline(kDivideSelf, divide,
                   Sentence("x / x is not always 1: $0 is not where $1 is 0.", divide, x));
}

// Whether it is a power of two that is neither subnormal nor too large for the type.
bool IsNormalPowerOfTwo(double value, ElementType type) {
  int exponent = 0;
  if (std::frexp(std::abs(value), &exponent) != 0.5) return false;
  const FloatFormat format = FormatOf(type);
  return format.specials == FloatFormat::Specials::kIeee && std::abs(exponent - 1) < format.bias;
}

// x / 8 => x * 0.125
bool DivideByPowerOfTwo(Simplifier& s, Op divide) {
  const Literal* splat = HasFloats(divide) ? s.Splat(divide->operand(1)) : nullptr;
  if (splat == nullptr) return false;
  const double divisor = splat->GetDouble(0);
  const std::string spelled = absl::StrCat(divisor);
  if (!IsNormalPowerOfTwo(divisor, splat->element_type())) {
    return s.Decline(
        kDivideByPowerOfTwo, divide,
        Sentence("$0 divides by $1, whose reciprocal is not exact, so multiplying by that "
                 "would change results.",
                 divide, spelled));
  }
  return s.Rebuild({kDivideByPowerOfTwo, divide},
                   Sentence("$0 divides by $1, a power of two, so multiplying by $2 gives the same "
                            "bits and is cheaper.",
                            divide, spelled, absl::StrCat(1 / divisor)),
                   [&](HloBuilder& b) {
                     const Op factor = b.Scalar(splat->element_type(), 1 / divisor);
                     return b.Binary(Opcode::kMultiply, divide->operand(0),
                                     Fill(b, factor, divide->shape()));
                   });
}

// x ^ 2 => x * x. A library's power need not round as a product does.
bool PowerOfTwo(Simplifier& s, Op power) {
  const Op x = Beside(s, power, 2);
  return x != nullptr &&
         s.Rebuild({kPowerOfTwo, power},
                   Sentence("$0 squares $1, which is one multiplication.", power, x),
                   [&](HloBuilder& b) { return b.Binary(Opcode::kMultiply, x, x); });
}

// -(-x) => x. Exact even for the minimum integer, because negation wraps.
bool DoubleNegation(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  return s.Is(inner, Opcode::kNegate) &&
         s.Forward(
             {kDoubleNegation, outer, {inner}}, inner->operand(0),
             Sentence("$0 undoes the negation $1, so it is $2.", outer, inner, inner->operand(0)));
}

// abs(-x) => abs(x), and abs(abs(x)) => abs(x)
bool AbsOfSign(Simplifier& s, Op abs) {
  const Op inner = abs->operand(0);
  if (!s.Is(inner, Opcode::kNegate) && !s.Is(inner, Opcode::kAbs)) return false;
  const Op x = inner->operand(0);
  return !IsComplex(x->shape().element_type()) &&
         s.Reroute(
             {kAbsOfSign, abs, {inner}}, {x}, abs->attributes(),
             Sentence("$1 changes only signs, which $0 drops, so $0 can read $2.", abs, inner, x));
}

bool LogOfExp(Simplifier& s, Op log) {
  const Op exp = log->operand(0);
  return s.Is(exp, Opcode::kExp) &&
         s.Decline(
             kLogOfExp, log,
             Sentence("log(exp(x)) is not x for floats: $1 overflows where $2 is large, and $0 "
                      "is then infinite.",
                      log, exp, exp->operand(0)));
}

}  // namespace

bool SimplifyArithmetic(Simplifier& s, Op op) {
  switch (op->opcode()) {
    case Opcode::kAdd:
      return AddZero(s, op) || AddNegation(s, op);
    case Opcode::kSubtract:
      return DropIdentity(s, kSubtractZero, op, 0, "subtracts 0 from $1") || SubtractSelf(s, op);
    case Opcode::kMultiply:
      return DropIdentity(s, kMultiplyByOne, op, 1, "multiplies $1 by 1") || MultiplyByZero(s, op);
    case Opcode::kDivide:
      return DropIdentity(s, kDivideByOne, op, 1, "divides $1 by 1") || DivideSelf(s, op) ||
             DivideByPowerOfTwo(s, op);
    case Opcode::kPower:
      return DropIdentity(s, kPowerOfOne, op, 1, "raises $1 to the power 1") || PowerOfTwo(s, op);
    case Opcode::kMaximum:
      return DropIdentity(s, kInfiniteBound, op, -kInfinity, "holds $1 above -inf");
    case Opcode::kMinimum:
      return DropIdentity(s, kInfiniteBound, op, kInfinity, "holds $1 below inf");
    case Opcode::kNegate:
      return DoubleNegation(s, op);
    case Opcode::kAbs:
      return AbsOfSign(s, op);
    case Opcode::kLog:
      return LogOfExp(s, op);
    default:
      return false;
  }
}

}  // namespace hloscope::peephole
