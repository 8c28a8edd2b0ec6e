#pragma once

#include <array>
#include <cstddef>

#include <absl/algorithm/container.h>

#include "core/ir/instruction.h"

namespace hloscope::verifier {

// Recent instructions whose shapes were found right. The layers of a model repeat, so most
// instructions are like one of these, and their shapes need not be inferred again.
class CheckedShapes {
 public:
  bool HasOneLike(const HloInstruction& instruction, bool mixed_float_widths) const {
    const Entry& entry = entries_[PlaceOf(instruction)];
    return entry.instruction != nullptr && entry.mixed_float_widths == mixed_float_widths &&
           AreAlike(*entry.instruction, instruction);
  }
  void Add(const HloInstruction& instruction, bool mixed_float_widths) {
    if (instruction.opcode() == Opcode::kConstant) return;  // Values are dear to compare.
    entries_[PlaceOf(instruction)] = {&instruction, mixed_float_widths};
  }

 private:
  struct Entry {
    const HloInstruction* instruction = nullptr;
    bool mixed_float_widths = false;
  };
  static constexpr size_t kSize = 1021;

  static size_t PlaceOf(const HloInstruction& instruction) {
    size_t hash = instruction.shape().hash() + static_cast<size_t>(instruction.opcode());
    for (const Op operand : instruction.operands()) hash = hash * 31 + operand->shape().hash();
    return hash % kSize;
  }

  // In all that their shapes are inferred from, which a parameter's number is no part of.
  static bool AreAlike(const HloInstruction& a, const HloInstruction& b) {
    return a.opcode() == b.opcode() && a.shape() == b.shape() && a.callees() == b.callees() &&
           absl::c_equal(a.operands(), b.operands(),
                         [](Op x, Op y) { return x->shape() == y->shape(); }) &&
           (a.opcode() == Opcode::kParameter || a.attributes() == b.attributes());
  }

  std::array<Entry, kSize> entries_;
};

}  // namespace hloscope::verifier
