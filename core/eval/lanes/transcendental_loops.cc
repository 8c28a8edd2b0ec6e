#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/eval/lanes/loop_templates.h"
#include "core/eval/lanes/loops.h"
#include "core/eval/lanes/scalar_functions.h"
#include "core/eval/lanes/sleef/functions.h"
#include "core/eval/lanes/vector_unit.h"

#ifdef __x86_64__

namespace hloscope::eval {
namespace {

#define DEFINE_LOOP(Name, name, inputs) \
  template <typename T, int kBytes>     \
  constexpr Loop kSleef##Name = InWholeVectors<T, kBytes, inputs, sleef::Name>;
HLOSCOPE_SLEEF_FUNCTIONS(DEFINE_LOOP)

// Some of SLEEF's functions overflow on their way to a result that is finite.
template <typename T, int kInputs, Loop kFast, auto kPlain>
void WithOverflowsRedone(const void* const* inputs, void* output, int64_t count, LoopOptions) {
  std::array<T, 256> fast;
  for (int64_t first = 0; first < count; first += std::ssize(fast)) {
    const int64_t size = std::min(std::ssize(fast), count - first);
    const T* x = static_cast<const T*>(inputs[0]) + first;
    const T* y = static_cast<const T*>(inputs[kInputs - 1]) + first;
    kFast(std::array<const void*, 2>{x, y}.data(), fast.data(), size, {});
    T* result = static_cast<T*>(output) + first;
    for (int64_t i = 0; i < size; ++i) {
      result[i] = std::isfinite(fast[i]) ? fast[i] : kPlain(x[i], y[i]);
    }
  }
}

template <typename T, Loop kExp>
void LogisticOf(const void* const* inputs, void* output, int64_t count, LoopOptions) {
  Unary<T, scalar::Negate<T>>(inputs, output, count, {});
  kExp(&output, output, count, {});
  Unary<T, [](T x) { return 1 / (1 + x); }>(&output, output, count, {});
}

template <int kBytes, Loop kLoop>
constexpr Loop Compiled() {
  if constexpr (kBytes == 32) {
    return WithAvx2<kLoop>;
  } else {
    return WithAvx512<kLoop>;
  }
}

#define WHOLE_RANGE(Name) Compiled<kBytes, kSleef##Name<T, kBytes>>()
#define REDONE(Name, inputs, ...)                   \
  WithOverflowsRedone<T, inputs, WHOLE_RANGE(Name), \
                      [](T x, [[maybe_unused]] T y) { return __VA_ARGS__; }>

// clang-format off
template <typename T, int kBytes>
Loop TranscendentalOf(Opcode opcode) {
  if constexpr (std::is_same_v<T, float>) {
    switch (opcode) {
      case Opcode::kExp:      return Compiled<kBytes, Unary<T, scalar::FastExp>>();
      case Opcode::kLogistic: return Compiled<kBytes, Unary<T, scalar::FastLogistic>>();
      case Opcode::kTanh:     return Compiled<kBytes, Unary<T, scalar::FastTanh>>();
      default:                break;
    }
  } else {
    constexpr Loop kExp = REDONE(Exp, 1, std::exp(x));
    switch (opcode) {
      case Opcode::kExp:      return kExp;
      case Opcode::kLogistic: return Compiled<kBytes, LogisticOf<T, kExp>>();
      case Opcode::kTanh:     return WHOLE_RANGE(Tanh);
      default:                break;
    }
  }
  switch (opcode) {
    case Opcode::kAcos:  return WHOLE_RANGE(Acos);
    case Opcode::kAcosh: return REDONE(Acosh, 1, std::acosh(x));
    case Opcode::kAsin:  return WHOLE_RANGE(Asin);
    case Opcode::kAsinh: return REDONE(Asinh, 1, std::asinh(x));
    case Opcode::kAtan2: return WHOLE_RANGE(Atan2);
    case Opcode::kAtanh: return WHOLE_RANGE(Atanh);
    case Opcode::kCbrt:  return WHOLE_RANGE(Cbrt);
    case Opcode::kCos:   return WHOLE_RANGE(Cos);
    case Opcode::kCosh:  return REDONE(Cosh, 1, std::cosh(x));
    case Opcode::kErf:   return WHOLE_RANGE(Erf);
    case Opcode::kExpm1: return REDONE(Expm1, 1, std::expm1(x));
    case Opcode::kLog:   return WHOLE_RANGE(Log);
    case Opcode::kLog1p: return REDONE(Log1p, 1, std::log1p(x));
    case Opcode::kPower: return REDONE(Pow, 2, std::pow(x, y));
    case Opcode::kSin:   return WHOLE_RANGE(Sin);
    case Opcode::kSinh:  return REDONE(Sinh, 1, std::sinh(x));
    case Opcode::kTan:   return WHOLE_RANGE(Tan);
    default:             return nullptr;
  }
}
// clang-format on

template <typename T>
Loop TranscendentalOf(Opcode opcode) {
  const VectorUnit unit = VectorUnitInUse();
  if (unit == VectorUnit::kAvx512) return TranscendentalOf<T, 64>(opcode);
  return unit == VectorUnit::kAvx2 ? TranscendentalOf<T, 32>(opcode) : nullptr;
}

}  // namespace

Loop TranscendentalLoop(Opcode opcode, ElementType compute_type) {
  if (compute_type == ElementType::kF32) return TranscendentalOf<float>(opcode);
  return compute_type == ElementType::kF64 ? TranscendentalOf<double>(opcode) : nullptr;
}

}  // namespace hloscope::eval

#else

namespace hloscope::eval {

Loop TranscendentalLoop(Opcode, ElementType) { return nullptr; }

}  // namespace hloscope::eval

#endif
