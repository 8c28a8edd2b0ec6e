#include "core/eval/compare/noise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include "core/eval/compare/rounding.h"
#include "core/eval/compare/widening.h"
#include "core/eval/kernels/random_bits.h"
#include "core/eval/lanes/lane_program.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope::eval {
namespace {

// In epsilons. Rounding moves a value by at most half of one, and noise by at least half of this.
constexpr double kReach = 1.5;

// Results of f64 get no more room than other orders of f64 arithmetic need. Any narrower type
// cannot show far more than that.
double BaseNoise(const HloModule& module) {
  bool is_wide = false;
  module.entry()->root()->shape().ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
    is_wide |= EpsilonOf(leaf.element_type()) == EpsilonOf(ElementType::kF64);
  });
  return is_wide ? 0x1p-48 : 0x1p-42;
}

// Of which op reads which, whatever their constants hold.
size_t HashOfOps(const HloModule& module) {
  std::vector<size_t> hashes(module.instruction_id_limit());
  const auto of = [&](const HloInstruction* each) -> size_t& {
    return hashes[ToIndex(each->id())];
  };
  for (const HloComputation* computation : module.PostOrder()) {
    for (const HloInstruction* each : computation->instructions()) {
      size_t hash = absl::HashOf(each->opcode());
      for (const HloInstruction* operand : each->operands()) hash = absl::HashOf(hash, of(operand));
      for (const HloComputation* callee : each->callees())
        hash = absl::HashOf(hash, of(callee->root()));
      of(each) = hash;
    }
  }
  return of(module.entry()->root());
}

// What of a module's rounding a wide run keeps, or another module may have done ahead of time.
class RoundingInventory {
 public:
  explicit RoundingInventory(const HloModule& module)
      : uses_(module.instruction_id_limit()),
        is_known_(module.instruction_id_limit()),
        structure_(HashOfOps(module)) {
    for (const HloComputation* computation : module.PostOrder()) CountUses(*computation);
    for (const HloComputation* computation : module.CallersFirst()) {
      for (const HloInstruction* instruction : computation->instructions()) Note(*instruction);
    }
  }

  // Whether it does arithmetic with a constant's value more or less often than `other` does.
  double ExtraUses(const HloInstruction& constant, const RoundingInventory& other) const {
    const size_t key = KeyOf(*constant.literal());
    return UsesOf(key) - other.UsesOf(key);
  }

  // Whether it is `other` with at most one constant changed. No op has then gone into that one.
  bool OnlyReplacesAConstantOf(const RoundingInventory& other) const {
    const auto is_new = [&](const auto& value) { return value.second > other.UsesOf(value.first); };
    return structure_ == other.structure_ && absl::c_count_if(uses_of_value_, is_new) <= 1;
  }

  // A constant of bf16 that was converted afterwards still has the rounding of bf16.
  double RoundingOfConstant(const Literal& value) const {
    double coarsest = EpsilonOf(value.element_type());
    for (const ElementType half : half_types_) {
      const bool fits = Convert(Convert(value, half), value.element_type()) == value;
      if (fits) coarsest = std::max(coarsest, EpsilonOf(half));
    }
    return coarsest;
  }

  Instructions constants;          // Of floats.
  Instructions foldable;           // Ops that round, and depend on no input.
  int64_t rounding_when_wide = 0;  // How many ops do.

 private:
  static size_t KeyOf(const Literal& value) {
    if (value.IsSplat()) return absl::HashOf(std::abs(value.GetComplex(0)));
    return Convert(value, IsComplex(value.element_type()) ? ElementType::kC128 : ElementType::kF64)
        .Hash();
  }

  double UsesOf(size_t key) const {
    const auto found = uses_of_value_.find(key);
    return found == uses_of_value_.end() ? 0 : found->second;
  }

  // A broadcast, a conversion or a call is as many uses as are made of it.
  void CountUses(const HloComputation& computation) {
    for (const HloInstruction* each : std::views::reverse(computation.instructions())) {
      double& count = uses_[ToIndex(each->id())] = each->is_root();
      for (const auto [user, index] : each->uses()) {
        const OpCategory category = Info(user->opcode()).category;
        const bool passes_on = category == OpCategory::kMovement || category == OpCategory::kCopy ||
                               user->opcode() == Opcode::kConvert;
        const HloInstruction* next = IsPlainCall(*user) ? user->callee()->parameter(index) : user;
        count += passes_on || next != user ? uses_[ToIndex(next->id())] : 1;
      }
    }
  }

  bool DependsOnNoInput(const HloInstruction& instruction) const {
    const auto is_known = [&](const HloInstruction* each) {
      return is_known_[ToIndex(each->id())];
    };
    if (instruction.opcode() != Opcode::kParameter) {
      return absl::c_all_of(instruction.operands(), is_known);
    }
    return absl::c_any_of(instruction.parent()->callers(), [&](const HloInstruction* caller) {
      return IsPlainCall(*caller) && is_known(caller->operand(instruction.parameter_number()));
    });
  }

  void Note(const HloInstruction& instruction) {
    const size_t id = ToIndex(instruction.id());
    const ElementType type = instruction.shape().element_type();
    if (IsFloat(type) && BitWidth(type) == 16 && !absl::c_linear_search(half_types_, type)) {
      half_types_.push_back(type);
    }
    is_known_[id] = DependsOnNoInput(instruction);
    if (is_known_[id] && RoundingOf(instruction) > 0) foldable.push_back(&instruction);
    rounding_when_wide += RoundsWhenWide(instruction);
    if (instruction.literal() != nullptr && EpsilonOf(type) > 0) {
      constants.push_back(&instruction);
      uses_of_value_[KeyOf(*instruction.literal())] += uses_[id];
    }
  }

  std::vector<double> uses_;
  std::vector<bool> is_known_;
  size_t structure_;
  std::vector<ElementType> half_types_;
  absl::flat_hash_map<size_t, double> uses_of_value_;
};

// Counts and masks are exact.
bool IsSmallAndWhole(double x, double noise) {
  return std::abs(x) * noise < 0.5 && x == std::floor(x);
}

Noise ComputedConstants(const HloModule& module, const RoundingInventory& own,
                        const RoundingInventory& other) {
  Noise noise{.own = std::vector<double>(module.instruction_id_limit())};
  if (own.OnlyReplacesAConstantOf(other) && other.OnlyReplacesAConstantOf(own)) return noise;
  for (const HloInstruction* constant : own.constants) {
    // One that is used more often may have been computed. One that is used less often may have
    // gone into that, and stands for the rounding if the product happened to be round.
    const double extra = own.ExtraUses(*constant, other);
    if (extra == 0) continue;
    const Literal& value = *constant->literal();
    const double reach = kReach * own.RoundingOfConstant(value);
    const bool is_exact = value.IsSplat() && IsSmallAndWhole(value.GetDouble(0), reach);
    if (extra > 0 || !is_exact) noise.own[ToIndex(constant->id())] = reach;
  }
  if (own.foldable.size() <= other.foldable.size()) return noise;
  for (const HloInstruction* folded : own.foldable) {
    noise.own[ToIndex(folded->id())] = kReach * RoundingOf(*folded);
  }
  return noise;
}

void AddWrittenRounding(const HloModule& module, double reach, Noise& noise) {
  for (const HloInstruction* instruction : module.instructions()) {
    double& own = noise.own[ToIndex(instruction->id())];
    own = std::max(own, reach * RoundingOf(*instruction));
  }
}

}  // namespace

double Noise::largest() const { return std::max(base, own.empty() ? 0 : std::ranges::max(own)); }

std::array<Noise, 2> UnsharedRounding(const HloModule& before, const HloModule& after) {
  const RoundingInventory first(before);
  const RoundingInventory second(after);
  std::array noises = {ComputedConstants(before, first, second),
                       ComputedConstants(after, second, first)};
  noises[0].base = noises[1].base = BaseNoise(before);
  // One of them rounds where the other, being wide, does not: as when a comparison of floats has
  // become one of their bits. That is within what the first rounds as it is written.
  if (first.rounding_when_wide != second.rounding_when_wide) {
    AddWrittenRounding(before, kReach, noises[0]);
  }
  return noises;
}

Noise WrittenRounding(const HloModule& module) {
  Noise noise{BaseNoise(module), std::vector<double>(module.instruction_id_limit())};
  AddWrittenRounding(module, 0.5, noise);
  return noise;
}

NoisyRun::NoisyRun(const HloModule& wide, const Noise& noise, int draw)
    : noise_(noise),
      key_(RandomBits(0, draw / 2)),
      direction_(draw % 2 == 0 ? 1 : -1),
      module_(wide.Clone()) {
  for (const HloInstruction* constant : module_->instructions()) {
    if (constant->literal() == nullptr) continue;
    module_->Mutable(constant).set_attributes(
        ConstantAttributes{Moved(*constant->literal(), *constant)});
  }
}

Observer::Next NoisyRun::After(const Event& event) {
  // The terms of a sum are moved where they are made, which for an argument is here.
  const HloInstruction& instruction = event.instruction;
  const size_t id = ToIndex(instruction.id());
  const bool is_argument =
      instruction.opcode() == Opcode::kParameter && instruction.parent()->is_entry();
  const bool is_in_doubt = id < noise_.own.size() && noise_.own[id] > 0;
  if (is_argument || RoundingOf(instruction) > 0 ||
      (is_in_doubt && instruction.opcode() != Opcode::kConstant)) {
    event.value = Moved(std::move(event.value), instruction);
  }
  return Next::kGoOn;
}

Literal NoisyRun::Moved(Literal value, const HloInstruction& instruction) const {
  if (value.shape().is_tuple()) {
    std::vector<Literal> elements = std::move(value).TakeElements();
    for (Literal& element : elements) element = Moved(std::move(element), instruction);
    return Literal::Tuple(std::move(elements));
  }
  if (EpsilonOf(value.element_type()) != EpsilonOf(ElementType::kF64)) return value;
  const size_t id = ToIndex(instruction.id());
  const double own = id < noise_.own.size() ? noise_.own[id] : 0;
  const double reach = std::max(own, noise_.base);
  const bool spares_whole = own == 0 || instruction.opcode() != Opcode::kConstant;
  // In f64, short binary fractions add exactly in any order, so a tie among them is a true one.
  const double grid = own == 0 ? 0x1p16 : 1;
  const absl::Span<std::byte> bytes = value.mutable_bytes();
  for (double& x : absl::MakeSpan(reinterpret_cast<double*>(bytes.data()), bytes.size() / 8)) {
    if (!std::isfinite(x) || (spares_whole && IsSmallAndWhole(x * grid, reach))) continue;
    const double draw = RandomFraction(key_, std::bit_cast<uint64_t>(std::abs(x)));
    x += x * reach * direction_ * (draw < 0.5 ? draw - 1 : draw);
  }
  return value;
}

}  // namespace hloscope::eval
