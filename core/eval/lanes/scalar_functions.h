#pragma once

// What each elementwise op does to one element, where C++ has no operator that does the same.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/eval/lanes/loops.h"
#include "core/ir/literal/float_format.h"

namespace hloscope::eval::scalar {

using Complex = std::complex<double>;

// Integer arithmetic wraps, so it is done without a sign.
template <typename T>
auto Wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<T>>(x);
  } else {
    return x;
  }
}

template <typename T>
T Add(T x, T y) {
  return static_cast<T>(Wrapping(x) + Wrapping(y));
}

template <typename T>
T Subtract(T x, T y) {
  return static_cast<T>(Wrapping(x) - Wrapping(y));
}

template <typename T>
T Multiply(T x, T y) {
  return static_cast<T>(Wrapping(x) * Wrapping(y));
}

template <typename T>
T Negate(T x) {
  return static_cast<T>(-Wrapping(x));
}

template <typename T>
T Divide(T x, T y) {
  if constexpr (std::integral<T>) {
    if (y == 0) return static_cast<T>(-1);
    if (std::is_signed_v<T> && y == static_cast<T>(-1)) return Negate(x);
  }
  return x / y;
}

template <std::integral T>
T Remainder(T x, T y) {
  if (y == 0) return x;
  return std::is_signed_v<T> && y == static_cast<T>(-1) ? 0 : x % y;
}

// Both propagate NaN.
template <typename T>
T Maximum(T x, T y) {
  return ((x >= y) | (x != x)) ? x : y;  // NOLINT(misc-redundant-expression)
}

template <typename T>
T Minimum(T x, T y) {
  return ((x <= y) | (x != x)) ? x : y;  // NOLINT(misc-redundant-expression)
}

// Zeros and NaN are their own sign.
template <typename T>
T Sign(T x) {
  return x > T{0} ? T{1} : (x + T{0} < T{0} ? static_cast<T>(-1) : x);
}

template <std::integral T>
T Power(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
  }
  T result = 1;
  for (auto rest = Wrapping(exponent); rest != 0; rest >>= 1) {
    if (rest & 1) result = Multiply(result, base);
    base = Multiply(base, base);
  }
  return result;
}

inline Complex Power(Complex base, Complex exponent) {
  if (exponent == 0.0 || base == 1.0) return 1;
  if (base == 0.0 && exponent.real() > 0 && exponent.imag() == 0) return 0;
  return std::exp(exponent * std::log(base));
}

template <std::integral T>
T MultiplyHigh(T x, T y, LoopOptions options) {
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
  return static_cast<T>((static_cast<Wide>(x) * y) >> options.bits);
}

// The bits of the type that `x` was widened from.
template <std::integral T>
auto OwnBits(T x, LoopOptions options) {
  return Wrapping(x) & (~Wrapping(T{0}) >> (8 * sizeof(T) - options.bits));
}

template <std::integral T>
T ShiftLeft(T x, T amount, LoopOptions options) {
  const auto by = OwnBits(amount, options);
  return by >= static_cast<unsigned>(options.bits) ? 0 : static_cast<T>(Wrapping(x) << by);
}

template <std::integral T>
T ShiftRightLogical(T x, T amount, LoopOptions options) {
  const auto by = OwnBits(amount, options);
  return by >= static_cast<unsigned>(options.bits) ? 0 : static_cast<T>(OwnBits(x, options) >> by);
}

template <std::integral T>
T ShiftRightArithmetic(T x, T amount, LoopOptions options) {
  const int spare = 8 * sizeof(T) - options.bits;
  const auto by = std::min<uint64_t>(OwnBits(amount, options), options.bits - 1);
  return static_cast<T>(static_cast<std::make_signed_t<T>>(Wrapping(x) << spare) >> (spare + by));
}

template <std::integral T>
T CountLeadingZeros(T x, LoopOptions options) {
  return static_cast<T>(options.bits - std::bit_width(OwnBits(x, options)));
}

template <std::integral T>
T PopulationCount(T x, LoopOptions options) {
  return static_cast<T>(std::popcount(OwnBits(x, options)));
}

template <std::floating_point T>
using BitsOf = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;

template <std::floating_point T>
BitsOf<T> TotalOrderKey(T x) {
  const auto bits = std::bit_cast<BitsOf<T>>(x);
  return bits < 0 ? bits ^ std::numeric_limits<BitsOf<T>>::max() : bits;
}

// Rounds to nearest even, then flushes what the exponent cannot hold to zero or infinity.
template <std::floating_point T>
T ReducePrecision(T x, LoopOptions options) {
  if (!std::isfinite(x)) return x;
  const FloatFormat format = FormatOf(options.type);
  if (options.mantissa_bits < format.mantissa_bits) {
    const int dropped = std::numeric_limits<T>::digits - 1 - options.mantissa_bits;
    const auto bits = Wrapping(std::bit_cast<BitsOf<T>>(x));
    const auto half = decltype(bits){1} << (dropped - 1);
    x = std::bit_cast<T>((bits + half - 1 + ((bits >> dropped) & 1)) >> dropped << dropped);
  }
  if (options.exponent_bits < format.exponent_bits && x != 0) {
    const int highest = (1 << std::max(options.exponent_bits - 1, 0)) - 1;
    if (std::ilogb(x) > highest) return std::copysign(std::numeric_limits<T>::infinity(), x);
    if (std::ilogb(x) <= -highest) return std::copysign(T{0}, x);
  }
  return x;
}

// Models spend much of their time in exp and tanh of f32. These take half and a quarter of the time
// of SLEEF's, where multiplication and addition fuse, and are within three units in the last place.
struct ReducedExponential {
  // exp(x) = 2^power * (1 + rest).
  explicit ReducedExponential(float x) {
    constexpr float kRounder = 0x1.8p23F;  // Adding it leaves a whole number in the low bits.
    const float shifted = std::fma(x, 1.44269504F, kRounder);
    const float whole = shifted - kRounder;
    power = std::bit_cast<uint32_t>(shifted) - std::bit_cast<uint32_t>(kRounder);
    // ln 2, in two parts.
    const float r = std::fma(whole, 2.12194440e-4F, std::fma(whole, -0.693359375F, x));
    const float r2 = r * r;
    const float high =
        std::fma(r2, std::fma(r, 1.F / 5040, 1.F / 720), std::fma(r, 1.F / 120, 1.F / 24));
    rest = std::fma(r2, std::fma(r2, high, std::fma(r, 1.F / 6, 1.F / 2)), r);
  }

  uint32_t power;  // Two's complement.
  float rest;
};

inline float PowerOfTwo(uint32_t power) { return std::bit_cast<float>((power + 127) << 23); }

// Masks, as the compiler would make branches of a choice between constants and then blend them all.
inline float ZeroUnless(bool keeps, float x) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & -static_cast<uint32_t>(keeps));
}

inline float FastExp(float x) {
  // Masked logits are common, and multiplying their way down to zero would be slow.
  const bool counts = !(x < -104.F);
  const ReducedExponential e(ZeroUnless(counts, x > 89.F ? 89.F : x));
  // In two steps, as 2^power itself may be out of range.
  const auto half = static_cast<uint32_t>(static_cast<int32_t>(e.power) >> 1);
  const float scale = PowerOfTwo(half);
  return ZeroUnless(counts, std::fma(e.rest, scale, scale) * PowerOfTwo(e.power - half));
}

inline float FastLogistic(float x) { return 1 / (1 + FastExp(-x)); }

inline float FastTanh(float x) {
  const float magnitude = std::abs(x);
  const ReducedExponential e(2 * (magnitude > 10.F ? 10.F : magnitude));
  const float scale = PowerOfTwo(e.power);
  const float exp_minus_one = std::fma(scale, e.rest, scale - 1);
  return std::copysign(exp_minus_one / (exp_minus_one + 2), x);
}

template <typename T>
T Expm1(T x) {
  if constexpr (std::floating_point<T>) {
    return std::expm1(x);
  } else {
    const double half_sine = std::sin(x.imag() / 2);
    return {std::expm1(x.real()) * std::cos(x.imag()) - 2 * half_sine * half_sine,
            x.imag() == 0 ? x.imag() : std::exp(x.real()) * std::sin(x.imag())};
  }
}

template <typename T>
T Log1p(T x) {
  if constexpr (std::floating_point<T>) {
    return std::log1p(x);
  } else {
    if (!(std::abs(x) < 0.5)) return std::log(1.0 + x);
    return {std::log1p(2 * x.real() + std::norm(x)) / 2, std::arg(1.0 + x)};
  }
}

inline Complex Atan2(Complex y, Complex x) {
  constexpr Complex kI(0, 1);
  return -kI * std::log((x + kI * y) / std::sqrt(x * x + y * y));
}

// Complex numbers have no order of their own; XLA compares real parts first.
template <typename T>
bool Less(T x, T y) {
  if constexpr (std::is_same_v<T, Complex>) {
    return x.real() < y.real() || (x.real() == y.real() && x.imag() < y.imag());
  } else {
    return x < y;
  }
}

}  // namespace hloscope::eval::scalar
