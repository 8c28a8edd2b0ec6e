// Identities of bitwise ops, comparisons and select.

#include "core/passes/algsimp/rules.h"

namespace hloscope::peephole {
namespace {

constexpr Rule kSameOperands = {"same-operands"};
constexpr Rule kBitwiseConstant = {"bitwise-constant"};
constexpr Rule kDoubleNot = {"double-not"};
constexpr Rule kShiftByZero = {"shift-by-zero"};
constexpr Rule kCompareSelf = {"compare-self"};
constexpr Rule kSelectConstant = {"select-constant"};
constexpr Rule kSelectSame = {"select-same"};
constexpr Rule kSelectNot = {"select-not"};

// and(x, x) => x; likewise or, maximum and minimum.
bool SameOperands(Simplifier& s, Op op) {
  const Op x = op->operand(0);
  return x == op->operand(1) && s.Forward({kSameOperands, op}, x,
                                          Sentence("$0 is the $1 of $2 and itself, which is $2.",
                                                   op, op->opcode_spelling(), x));
}

bool HasEveryBit(const Simplifier& s, Op op) {
  const Literal* splat = s.Splat(op);
  return splat != nullptr &&
         splat->GetBits(0) == ~uint64_t{0} >> (64 - BitWidth(splat->element_type()));
}

// and(x, true) => x, and(x, false) => false, or(x, false) => x, or(x, true) => true, xor(x, 0) => x
bool BitwiseConstant(Simplifier& s, Op op) {
  for (const int side : {1, 0}) {
    const Op mask = op->operand(side);
    const bool is_set = HasEveryBit(s, mask);
    if (is_set ? op->opcode() == Opcode::kXor : !s.IsAll(mask, 0)) continue;
    const Op result = is_set == (op->opcode() == Opcode::kAnd) ? op->operand(1 - side) : mask;
    return s.Forward({kBitwiseConstant, op}, result,
                     Sentence("$1 has $2 bit set, so the $3 $0 is just $4.", op, mask,
                              is_set ? "every" : "no", op->opcode_spelling(), result));
  }
  return false;
}

// not(not(x)) => x
bool DoubleNot(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  return s.Is(inner, Opcode::kNot) &&
         s.Forward({kDoubleNot, outer, {inner}}, inner->operand(0),
                   Sentence("$0 flips back the bits that $1 flipped, so it is $2.", outer, inner,
                            inner->operand(0)));
}

// x << 0 => x
bool ShiftByZero(Simplifier& s, Op shift) {
  const Op x = shift->operand(0);
  return s.IsAll(shift->operand(1), 0) &&
         s.Forward({kShiftByZero, shift}, x,
                   Sentence("$0 shifts $1 by 0 bits, which changes nothing.", shift, x));
}

// x == x => true, x < x => false
bool CompareSelf(Simplifier& s, Op compare) {
  using enum ComparisonDirection;
  const Op x = compare->operand(0);
  if (x != compare->operand(1)) return false;
  const auto& [direction, type] = compare->attributes<CompareAttributes>();
  const bool may_be_nan =
      IsFloat(ComponentType(x->shape().element_type())) && type != ComparisonType::kTotalOrder;
  if (may_be_nan && direction != kLt && direction != kGt) {
    return s.Decline(
        kCompareSelf, compare,
        Sentence("NaN is not equal to itself, so $0 is a test for NaN in $1.", compare, x));
  }
  const bool holds = direction == kEq || direction == kLe || direction == kGe;
  return s.Rebuild({kCompareSelf, compare},
                   Sentence("$0 compares $1 with itself, so it is always $2.", compare, x,
                            holds ? "true" : "false"),
                   [&](HloBuilder& b) {
                     return Fill(b, b.Scalar(ElementType::kPred, holds), compare->shape());
                   });
}

// select(true, a, b) => a, select(false, a, b) => b
bool SelectConstant(Simplifier& s, Op select) {
  const Op predicate = select->operand(0);
  if (s.Splat(predicate) == nullptr) return false;
  const bool holds = s.IsAll(predicate, 1);
  const Op chosen = select->operand(holds ? 1 : 2);
  return s.Forward({kSelectConstant, select}, chosen,
                   Sentence("$1 is $2 everywhere, so $0 always picks $3.", select, predicate,
                            holds ? "true" : "false", chosen));
}

// select(p, a, a) => a
bool SelectSame(Simplifier& s, Op select) {
  const Op both = select->operand(1);
  return both == select->operand(2) &&
         s.Forward({kSelectSame, select}, both, Sentence("$0 picks $1 either way.", select, both));
}

// select(not(p), a, b) => select(p, b, a)
bool SelectNot(Simplifier& s, Op select) {
  const Op inverse = select->operand(0);
  return s.Is(inverse, Opcode::kNot) &&
         s.Reroute(
             {kSelectNot, select, {inverse}},
             {inverse->operand(0), select->operand(2), select->operand(1)}, select->attributes(),
             Sentence("With its two choices swapped, $0 can ask $2 instead of its inverse $1.",
                      select, inverse, inverse->operand(0)));
}

}  // namespace

bool SimplifyLogic(Simplifier& s, Op op) {
  switch (op->opcode()) {
    case Opcode::kAnd:
    case Opcode::kOr:
      return SameOperands(s, op) || BitwiseConstant(s, op);
    case Opcode::kXor:
      return BitwiseConstant(s, op);
    case Opcode::kMaximum:
    case Opcode::kMinimum:
      return SameOperands(s, op);
    case Opcode::kNot:
      return DoubleNot(s, op);
    case Opcode::kShiftLeft:
    case Opcode::kShiftRightArithmetic:
    case Opcode::kShiftRightLogical:
      return ShiftByZero(s, op);
    case Opcode::kCompare:
      return CompareSelf(s, op);
    case Opcode::kSelect:
      return SelectConstant(s, op) || SelectSame(s, op) || SelectNot(s, op);
    default:
      return false;
  }
}

}  // namespace hloscope::peephole
