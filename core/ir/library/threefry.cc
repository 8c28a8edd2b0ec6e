// Threefry-2x32 with 20 rounds, on each element by itself.

#include "core/base/status_macros.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"

namespace hloscope::library {

Read Threefry(const HloInstruction& call) {
  using enum Opcode;
  constexpr double kParity = 0x1BD11BDA;
  constexpr int kRotations[2][4] = {{17, 29, 16, 24}, {13, 15, 26, 6}};

  for (const Op operand : call.operands()) {
    if (operand->shape().element_type() != ElementType::kU32) return Invalid("needs u32 operands");
  }
  Expansion e(call);
  e.Describe("threefry random bits");
  Op keys[3] = {e.NextOperand("key"), e.NextOperand("key")};
  keys[2] = e.Apply(kXor, e.Apply(kXor, keys[0], keys[1]), kParity);
  Op a = e.Apply(kAdd, e.NextOperand("a"), keys[0]);
  Op b = e.Apply(kAdd, e.NextOperand("b"), keys[1]);
  for (int group = 1; group <= 5; ++group) {
    for (const int bits : kRotations[group % 2]) {
      a = e.Apply(kAdd, a, b);
      const Op high = e.Apply(kShiftLeft, b, bits);
      b = e.Apply(kXor, e.Apply(kOr, high, e.Apply(kShiftRightLogical, b, 32 - bits)), a);
    }
    a = e.Apply(kAdd, a, keys[group % 3]);
    b = e.Apply(kAdd, e.Apply(kAdd, b, keys[(group + 1) % 3]), group);
  }
  return e.Finish({a, b});
}

}  // namespace hloscope::library
