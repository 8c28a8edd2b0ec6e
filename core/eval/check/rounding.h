#pragma once

// How far rounding may move a module's results.

#include <cstdint>
#include <vector>

#include "core/eval/engine/interpreter.h"
#include "core/ir/module.h"

namespace hloscope::eval {

// The coarsest rounding that a value has been through.
struct Rounding {
  bool is_exact() const { return mantissa_bits > 52; }
  double epsilon() const;
  // The relative difference that needs no further proof of innocence.
  double tolerance() const;
  Rounding Coarser(Rounding other) const {
    return other.mantissa_bits < mantissa_bits ? other : *this;
  }

  int mantissa_bits = 64;
  ElementType type = ElementType::kF64;
};

// By instruction id. A tuple, a call or a loop has the coarsest of anything in it.
std::vector<Rounding> RoundingOfInstructions(const HloModule& module);
// For each array of the result, depth first.
std::vector<Rounding> RoundingOfOutputs(const HloModule& module);

// Nudges each rounded value by about as much as another order of operations might. What that does
// to the results shows how much cancellation and branching amplify rounding in this very run.
class Jitter final : public Observer {
 public:
  explicit Jitter(uint64_t key) : key_(key) {}

  Next After(const Event& event) override;

 private:
  Literal Nudged(Literal value, const HloInstruction& instruction) const;

  uint64_t key_;
};

}  // namespace hloscope::eval
