#pragma once

// What HLO leaves open is no difference. The elements that depend on such a choice are found by
// running a module again, and choosing otherwise.

#include <cstdint>
#include <vector>

#include "core/eval/engine/interpreter.h"
#include "core/ir/module.h"

namespace hloscope::eval {

// Whether the second need not draw the random numbers that the first does.
bool MayDrawOtherNumbers(const HloModule& before, const HloModule& after);

class OtherChoices final : public Observer {
 public:
  enum class Kind : uint8_t {
    // The order of an unstable sort's ties, of a scatter's updates and of a reduction; and how
    // often a reduction applies its initial value; and what a library's solver leaves open.
    kOrder,
    kRandomBits,
  };

  OtherChoices(Kind kind, uint64_t key, EvalOptions options);

  void Before(const HloInstruction& instruction, absl::Span<const Literal> operands) override;
  Next After(const Event& event) override;

  // Whether the run met any such choice.
  bool has_chosen() const { return has_chosen_; }

 private:
  // Each changes `operands_` in a way that HLO says makes no difference, or leaves open.
  void Reorder(const HloInstruction& instruction);
  void ReorderScatter(const HloInstruction& scatter);
  void ApplyInitialValuesTwice(const HloInstruction& reduction);
  void Shuffle(size_t operand, int64_t dimension, uint64_t key);

  Kind kind_;
  EvalOptions options_;
  std::vector<Literal> operands_;
  bool is_changed_ = false;
  bool has_chosen_ = false;
};

}  // namespace hloscope::eval
