#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include <Eigen/Core>

#include "core/eval/lanes/loop_templates.h"
#include "core/eval/lanes/loops.h"
#include "core/ir/literal/float_format.h"

namespace hloscope::eval {
namespace {

using Complex = std::complex<double>;

template <typename From, typename To>
To Plain(From x) {
  return static_cast<To>(x);
}

template <typename From, typename To>
constexpr Loop kPlain = Unary<From, Plain<From, To>>;

// NaN gives 0.
template <std::floating_point From, std::integral To>
To Saturate(From x, LoopOptions options) {
  const int spare = 8 * sizeof(To) - options.bits;
  const To highest = std::numeric_limits<To>::max() >> spare;
  const To lowest = std::numeric_limits<To>::min() >> spare;
  if (x >= static_cast<From>(highest)) return highest;
  if (x <= static_cast<From>(lowest)) return lowest;
  return std::isnan(x) ? 0 : static_cast<To>(x);
}

template <typename From, typename To>
To Cast(From x, LoopOptions options) {
  if constexpr (std::is_same_v<To, uint8_t>) {
    return x != From{0};
  } else if constexpr (std::is_same_v<From, Complex> && !std::is_same_v<To, Complex>) {
    return Cast<double, To>(x.real(), options);
  } else if constexpr (std::floating_point<From> && std::integral<To>) {
    return Saturate<From, To>(x, options);
  } else {
    return static_cast<To>(x);
  }
}

// clang-format off
template <typename From>
Loop CastFrom(ElementType to) {
  switch (to) {
    case ElementType::kPred: return Unary<From, Cast<From, uint8_t>>;
    case ElementType::kS32:  return Unary<From, Cast<From, int32_t>>;
    case ElementType::kU32:  return Unary<From, Cast<From, uint32_t>>;
    case ElementType::kS64:  return Unary<From, Cast<From, int64_t>>;
    case ElementType::kU64:  return Unary<From, Cast<From, uint64_t>>;
    case ElementType::kF32:  return Unary<From, Cast<From, float>>;
    case ElementType::kF64:  return Unary<From, Cast<From, double>>;
    default:                 return Unary<From, Cast<From, Complex>>;
  }
}
// clang-format on

// Keeps the low bits, extended to a byte as a Literal stores them.
template <std::integral T>
uint8_t WrapToByte(T x, LoopOptions options) {
  const int spare = 32 - options.bits;
  return static_cast<uint8_t>(static_cast<T>(static_cast<uint32_t>(x) << spare) >> spare);
}

float FromBF16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

uint16_t ToBF16(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t rounded = std::isnan(x) ? bits | 0x400000 : bits + 0x7fff + ((bits >> 16) & 1);
  return static_cast<uint16_t>(rounded >> 16);
}

float FromF16(uint16_t bits) { return Eigen::numext::bit_cast<Eigen::half>(bits); }
uint16_t ToF16(float x) { return Eigen::numext::bit_cast<uint16_t>(Eigen::half(x)); }

void WidenByteFloats(const void* const* inputs, void* output, int64_t count, LoopOptions options) {
  constexpr int kFirst = static_cast<int>(ElementType::kF8E3M4);
  constexpr int kLast = static_cast<int>(ElementType::kF6E3M2FN);
  static const auto kValues = [] {
    std::array<std::array<float, 256>, kLast - kFirst + 1> values;
    for (int row = kFirst; row <= kLast; ++row) {
      for (int bits = 0; bits < 256; ++bits) {
        values[row - kFirst][bits] =
            static_cast<float>(DecodeFloat(static_cast<ElementType>(row), bits));
      }
    }
    return values;
  }();
  const auto& values = kValues[static_cast<int>(options.type) - kFirst];
  const auto* bytes = static_cast<const uint8_t*>(inputs[0]);
  for (int64_t i = 0; i < count; ++i) static_cast<float*>(output)[i] = values[bytes[i]];
}

uint8_t ToByteFloat(float x, LoopOptions options) {
  return static_cast<uint8_t>(EncodeFloat(options.type, x));
}

// An odd last bit stands for whatever was dropped, so that narrowing further rounds correctly.
float RoundToOdd(double x) {
  const auto nearest = static_cast<float>(x);
  if (nearest == x || !std::isfinite(nearest)) return nearest;
  const uint32_t truncated = std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(x));
  return std::bit_cast<float>(truncated | 1);
}

double StochasticRound(double x, uint64_t random, LoopOptions options) {
  if (!std::isfinite(x)) return x;
  const double whole = std::floor(std::abs(x));
  const auto threshold = static_cast<uint64_t>(std::ldexp(std::abs(x) - whole, options.bits));
  return std::copysign(whole + (random < threshold), x);
}

template <typename T>
struct Copy {
  static void Run(const void* const* inputs, void* output, int64_t count, LoopOptions) {
    std::memmove(output, inputs[0], count * sizeof(T));
  }
};

template <typename T>
struct Fill {
  static void Run(const void* const* inputs, void* output, int64_t count, LoopOptions) {
    std::fill_n(static_cast<T*>(output), count, T{*static_cast<const T*>(inputs[0])});
  }
};

template <typename T>
struct Select {
  static void Run(const void* const* inputs, void* output, int64_t count, LoopOptions) {
    const auto* choice = static_cast<const uint8_t*>(inputs[0]);
    const T* on_true = static_cast<const T*>(inputs[1]);
    const T* on_false = static_cast<const T*>(inputs[2]);
    HLOSCOPE_INDEPENDENT_ITERATIONS
    for (int64_t i = 0; i < count; ++i) {
      const T first = on_true[i];  // Reading both makes it a blend instead of a branch.
      const T second = on_false[i];
      static_cast<T*>(output)[i] = choice[i] ? first : second;
    }
  }
};

// clang-format off
template <template <typename> class Mover>
Loop ForWidth(int byte_width) {
  switch (byte_width) {
    case 1:  return Mover<uint8_t>::Run;
    case 2:  return Mover<uint16_t>::Run;
    case 4:  return ForVectorUnit<Mover<uint32_t>::Run>();
    case 8:  return ForVectorUnit<Mover<uint64_t>::Run>();
    default: return Mover<Complex>::Run;
  }
}
// clang-format on

}  // namespace

ElementType ComputeType(ElementType type) {
  if (IsComplex(type)) return ElementType::kC128;
  if (BitWidth(type) == 64) return type;
  if (IsFloat(type)) return ElementType::kF32;
  return IsSignedInteger(type) ? ElementType::kS32 : ElementType::kU32;
}

// clang-format off
Loop WidenLoop(ElementType from) {
  switch (from) {
    case ElementType::kS16:  return kPlain<int16_t, int32_t>;
    case ElementType::kU16:  return kPlain<uint16_t, uint32_t>;
    case ElementType::kF16:  return Unary<uint16_t, FromF16>;
    case ElementType::kBF16: return ForVectorUnit<Unary<uint16_t, FromBF16>>();
    case ElementType::kC64:  return kPlain<std::complex<float>, Complex>;
    default:
      if (IsFloat(from)) return WidenByteFloats;
      return IsSignedInteger(from) ? kPlain<int8_t, int32_t> : kPlain<uint8_t, uint32_t>;
  }
}

Loop NarrowLoop(ElementType to) {
  switch (to) {
    case ElementType::kS16:
    case ElementType::kU16:  return kPlain<uint32_t, uint16_t>;
    case ElementType::kF16:  return Unary<float, ToF16>;
    case ElementType::kBF16: return ForVectorUnit<Unary<float, ToBF16>>();
    case ElementType::kC64:  return kPlain<Complex, std::complex<float>>;
    default:
      if (IsFloat(to)) return Unary<float, ToByteFloat>;
      if (IsSignedInteger(to)) return Unary<int32_t, WrapToByte<int32_t>>;
      return Unary<uint32_t, WrapToByte<uint32_t>>;
  }
}

Loop CastLoop(ElementType from, ElementType to) {
  switch (from) {
    case ElementType::kS32: return CastFrom<int32_t>(to);
    case ElementType::kU32: return CastFrom<uint32_t>(to);
    case ElementType::kS64: return CastFrom<int64_t>(to);
    case ElementType::kU64: return CastFrom<uint64_t>(to);
    case ElementType::kF32: return CastFrom<float>(to);
    case ElementType::kF64: return CastFrom<double>(to);
    default:                return CastFrom<Complex>(to);
  }
}
// clang-format on

Loop RoundToOddLoop() { return Unary<double, RoundToOdd>; }
Loop StochasticRoundLoop() { return Binary<double, StochasticRound, uint64_t>; }

Loop CopyLoop(int byte_width) { return ForWidth<Copy>(byte_width); }
Loop FillLoop(int byte_width) { return ForWidth<Fill>(byte_width); }
Loop SelectLoop(int byte_width) { return ForWidth<Select>(byte_width); }

}  // namespace hloscope::eval
