#include "core/eval/check/rounding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/eval/kernels/random_bits.h"
#include "core/ir/literal/float_format.h"

namespace hloscope::eval {
namespace {

// Sums of narrower types are kept in f32, so only types this precise gather error along a sum.
constexpr int kAccumulatingMantissa = 23;

bool Rounds(const HloInstruction& instruction) {
  switch (instruction.opcode()) {
    case Opcode::kAbs:
    case Opcode::kBitcastConvert:
    case Opcode::kCeil:
    case Opcode::kClamp:
    case Opcode::kComplex:
    case Opcode::kFloor:
    case Opcode::kImag:
    case Opcode::kMaximum:
    case Opcode::kMinimum:
    case Opcode::kNegate:
    case Opcode::kReal:
    case Opcode::kRoundNearestAfz:
    case Opcode::kRoundNearestEven:
    case Opcode::kSelect:
    case Opcode::kSign:
    case Opcode::kSort:
    case Opcode::kScan:
    case Opcode::kTopK:
      return false;
    case Opcode::kConvert:
      return BitWidth(instruction.shape().element_type()) <=
             BitWidth(instruction.operand(0)->shape().element_type());
    default:
      break;
  }
  const OpCategory category = Info(instruction.opcode()).category;
  if (category == OpCategory::kReduction || instruction.opcode() == Opcode::kMap) {
    if (instruction.callees().empty()) return true;
    return std::ranges::any_of(instruction.callees().back()->instructions(), [](const auto* inner) {
      return !inner->callees().empty() || Rounds(*inner);
    });
  }
  return category == OpCategory::kElementwise || category == OpCategory::kContraction;
}

Rounding RoundingTo(ElementType type, const HloInstruction& instruction) {
  type = ComponentType(type);
  if (!IsFloat(type)) return {};
  int64_t bits = FormatOf(type).mantissa_bits;
  if (const auto* precision = instruction.attributes().get_if<ReducePrecisionAttributes>()) {
    bits = std::min(bits, precision->mantissa_bits);
  }
  return {static_cast<int>(bits), type};
}

}  // namespace

double Rounding::epsilon() const { return is_exact() ? 0 : std::ldexp(1.0, -mantissa_bits); }

double Rounding::tolerance() const {
  const int units = mantissa_bits >= kAccumulatingMantissa ? 16 : (mantissa_bits >= 7 ? 2 : 1);
  return std::min(units * epsilon(), 0.5);
}

std::vector<Rounding> RoundingOfInstructions(const HloModule& module) {
  std::vector<Rounding> of_instruction(module.instruction_id_limit());
  for (const HloComputation* computation : module.PostOrder()) {
    for (const HloInstruction* instruction : computation->PostOrder()) {
      Rounding& rounding = of_instruction[ToIndex(instruction->id())];
      if (Rounds(*instruction)) {
        instruction->shape().ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
          rounding = rounding.Coarser(RoundingTo(leaf.element_type(), *instruction));
        });
      }
      for (const HloInstruction* operand : instruction->operands()) {
        rounding = rounding.Coarser(of_instruction[ToIndex(operand->id())]);
      }
      for (const HloComputation* callee : instruction->callees()) {
        rounding = rounding.Coarser(of_instruction[ToIndex(callee->root()->id())]);
      }
    }
  }
  return of_instruction;
}

std::vector<Rounding> RoundingOfOutputs(const HloModule& module) {
  const std::vector<Rounding> of_instruction = RoundingOfInstructions(module);
  const HloInstruction* root = module.entry()->root();
  std::vector<Rounding> outputs;
  root->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
    const HloInstruction* source = root;
    for (size_t i = 0; source->opcode() == Opcode::kTuple; ++i) source = source->operand(index[i]);
    if (leaf.is_array()) outputs.push_back(of_instruction[ToIndex(source->id())]);
  });
  return outputs;
}

Observer::Next Jitter::After(const Event& event) {
  // The terms of a sum are nudged where they are made, which for an argument is here.
  const bool is_argument = event.instruction.opcode() == Opcode::kParameter && event.path.empty();
  if (is_argument || Rounds(event.instruction)) {
    event.value = Nudged(std::move(event.value), event.instruction);
  }
  return Next::kGoOn;
}

Literal Jitter::Nudged(Literal value, const HloInstruction& instruction) const {
  if (value.shape().is_tuple()) {
    std::vector<Literal> elements = std::move(value).TakeElements();
    for (Literal& element : elements) element = Nudged(std::move(element), instruction);
    return Literal::Tuple(std::move(elements));
  }
  const ElementType type = value.element_type();
  const Rounding rounding = RoundingTo(type, instruction);
  const bool accumulates = rounding.mantissa_bits >= kAccumulatingMantissa;
  if (rounding.is_exact() || (instruction.opcode() == Opcode::kParameter && !accumulates)) {
    return value;
  }
  const double reach = rounding.epsilon() * (accumulates ? 8 : 1);
  const double small_whole = 0.5 / rounding.epsilon();
  const FloatFormat format = FormatOf(rounding.type);
  const double near_overflow = std::ldexp(1.0, (1 << format.exponent_bits) - 2 - format.bias);

  value = Convert(std::move(value), IsComplex(type) ? ElementType::kC128 : ElementType::kF64);
  const absl::Span<std::byte> bytes = value.mutable_bytes();
  for (double& x : absl::MakeSpan(reinterpret_cast<double*>(bytes.data()), bytes.size() / 8)) {
    // Counts and masks are exact. Equal numbers move alike, so that they stay equal.
    if (!(std::abs(x) < near_overflow) || (std::abs(x) < small_whole && x == std::floor(x)))
      continue;
    // At least half the reach, or narrowing would often undo it.
    const double draw = RandomFraction(key_, std::bit_cast<uint64_t>(x));
    x += x * reach * (draw < 0.5 ? draw - 1 : draw);
  }
  return Convert(std::move(value), type);
}

}  // namespace hloscope::eval
