#include "core/ir/literal/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hloscope {
namespace {

using Specials = FloatFormat::Specials;

// The patterns of a format of at most 32 bits, without their sign.
struct Patterns {
  explicit Patterns(const FloatFormat& format)
      : sign(uint64_t{1} << (format.exponent_bits + format.mantissa_bits)),
        implicit_one(uint64_t{1} << format.mantissa_bits),
        infinity(sign - implicit_one),
        largest(format.specials == Specials::kIeee           ? infinity - 1
                : format.specials == Specials::kNanIsAllOnes ? sign - 2
                                                             : sign - 1) {}

  uint64_t sign;
  uint64_t implicit_one;
  uint64_t infinity;  // If the format has one.
  uint64_t largest;
};

uint64_t Nan(const FloatFormat& format, uint64_t sign) {
  const Patterns patterns(format);
  switch (format.specials) {
    case Specials::kIeee:
      return sign | patterns.infinity | (patterns.implicit_one >> 1);
    case Specials::kNanIsAllOnes:
      return sign | (patterns.sign - 1);
    case Specials::kNanIsNegativeZero:
      return patterns.sign;
    case Specials::kNone:  // There is no NaN. XLA gives a zero of the other sign.
      return sign ^ patterns.sign;
  }
  return 0;
}

uint64_t Overflow(const FloatFormat& format, uint64_t sign) {
  const Patterns patterns(format);
  if (format.specials == Specials::kIeee) return sign | patterns.infinity;
  return format.specials == Specials::kNone ? sign | patterns.largest : Nan(format, sign);
}

}  // namespace

FloatFormat FormatOf(ElementType float_type) {
  // clang-format off
  switch (float_type) {
    case ElementType::kF16:           return {5, 10, 15, Specials::kIeee};
    case ElementType::kBF16:          return {8, 7, 127, Specials::kIeee};
    case ElementType::kF32:           return {8, 23, 127, Specials::kIeee};
    case ElementType::kF8E3M4:        return {3, 4, 3, Specials::kIeee};
    case ElementType::kF8E4M3:        return {4, 3, 7, Specials::kIeee};
    case ElementType::kF8E4M3FN:      return {4, 3, 7, Specials::kNanIsAllOnes};
    case ElementType::kF8E4M3FNUZ:    return {4, 3, 8, Specials::kNanIsNegativeZero};
    case ElementType::kF8E4M3B11FNUZ: return {4, 3, 11, Specials::kNanIsNegativeZero};
    case ElementType::kF8E5M2:        return {5, 2, 15, Specials::kIeee};
    case ElementType::kF8E5M2FNUZ:    return {5, 2, 16, Specials::kNanIsNegativeZero};
    case ElementType::kF8E8M0FNU:     return {8, 0, 127, Specials::kNanIsAllOnes, false};
    case ElementType::kF4E2M1FN:      return {2, 1, 1, Specials::kNone};
    case ElementType::kF6E2M3FN:      return {2, 3, 1, Specials::kNone};
    case ElementType::kF6E3M2FN:      return {3, 2, 3, Specials::kNone};
    default:                          return {11, 52, 1023, Specials::kIeee};
  }
  // clang-format on
}

double DecodeFloat(ElementType float_type, uint64_t bits) {
  if (float_type == ElementType::kF64) return std::bit_cast<double>(bits);
  if (float_type == ElementType::kF32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const FloatFormat format = FormatOf(float_type);
  const Patterns patterns(format);
  const uint64_t magnitude = bits & (patterns.sign - 1);
  const double sign = format.has_sign && (bits & patterns.sign) ? -1 : 1;
  if (format.specials == Specials::kNanIsNegativeZero && bits == patterns.sign) return kNan;
  if (magnitude > patterns.largest) {
    const bool infinite = format.specials == Specials::kIeee && magnitude == patterns.infinity;
    return std::copysign(infinite ? std::numeric_limits<double>::infinity() : kNan, sign);
  }
  const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  const uint64_t mantissa = magnitude & (patterns.implicit_one - 1);
  const bool subnormal = exponent == 0 && format.has_sign;
  return sign * std::ldexp(static_cast<double>(mantissa | (subnormal ? 0 : patterns.implicit_one)),
                           exponent + subnormal - format.bias - format.mantissa_bits);
}

uint64_t EncodeFloat(ElementType float_type, double value) {
  if (float_type == ElementType::kF64) return std::bit_cast<uint64_t>(value);
  const FloatFormat format = FormatOf(float_type);
  const Patterns patterns(format);
  const uint64_t sign = format.has_sign && std::signbit(value) ? patterns.sign : 0;
  if (std::isnan(value) || (!format.has_sign && value <= 0)) return Nan(format, sign);
  if (std::isinf(value)) return Overflow(format, sign);

  // Counting in units of the last place makes a carry run into the exponent by itself.
  const int lowest_exponent = (format.has_sign ? 1 : 0) - format.bias;
  const int exponent = value == 0 ? lowest_exponent : std::max(std::ilogb(value), lowest_exponent);
  const auto units = static_cast<int64_t>(
      std::nearbyint(std::ldexp(std::abs(value), format.mantissa_bits - exponent)));
  const auto magnitude = static_cast<uint64_t>(std::max<int64_t>(
      0, (exponent + format.bias - 1) * static_cast<int64_t>(patterns.implicit_one) + units));
  if (magnitude > patterns.largest) return Overflow(format, sign);
  if (magnitude == 0 && format.specials == Specials::kNanIsNegativeZero) return 0;
  return sign | magnitude;
}

}  // namespace hloscope
