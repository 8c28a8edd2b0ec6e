#pragma once

#include <cstdint>

#include "core/ir/shape/element_type.h"

namespace hloscope {

// How a floating-point element type spends its bits.
struct FloatFormat {
  enum class Specials : uint8_t {
    kIeee,               // Infinities and NaNs have the highest exponent.
    kNanIsAllOnes,       // No infinities (fn).
    kNanIsNegativeZero,  // No infinities, and one zero (fnuz).
    kNone,               // Every pattern is a number.
  };

  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
  bool has_sign = true;  // f8e8m0fnu has no sign, no zero and no subnormals.
};

FloatFormat FormatOf(ElementType float_type);

// Exact, but for a NaN's payload.
double DecodeFloat(ElementType float_type, uint64_t bits);

// Rounds to nearest, ties to even. What is too large becomes infinity, failing that NaN, failing
// that the largest number.
uint64_t EncodeFloat(ElementType float_type, double value);

}  // namespace hloscope
