#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "core/eval/lanes/loop_templates.h"
#include "core/eval/lanes/loops.h"
#include "core/eval/lanes/scalar_functions.h"

namespace hloscope::eval {
namespace {

using scalar::Complex;

// Calls `make` with a value of the compute type.
template <typename Make>
Loop ForComputeType(ElementType type, const Make& make) {
  // clang-format off
  switch (type) {
    case ElementType::kS32:  return make(int32_t{});
    case ElementType::kU32:  return make(uint32_t{});
    case ElementType::kS64:  return make(int64_t{});
    case ElementType::kU64:  return make(uint64_t{});
    case ElementType::kF32:  return make(float{});
    case ElementType::kF64:  return make(double{});
    case ElementType::kC128: return make(Complex{});
    default:                 return nullptr;
  }
  // clang-format on
}

// Only loops that vectorise, over the types that large programs compute in, repay more builds.
template <typename T, bool kVectorises, typename Function>
Loop LoopOf(Function) {
  constexpr Loop kLoop = [] {
    if constexpr (std::is_invocable_v<Function, T>) {
      return &Unary<T, Function{}>;
    } else {
      return &Binary<T, Function{}>;
    }
  }();
  if constexpr (kVectorises && (sizeof(T) <= 4 || std::is_same_v<T, double>)) {
    return ForVectorUnit<kLoop>();
  } else {
    return kLoop;
  }
}

// The loop of an expression in x, or in x and y.
#define UNARY(...) LoopOf<T, false>([](T x) { return (__VA_ARGS__); })
#define BINARY(...) LoopOf<T, false>([](T x, T y) { return (__VA_ARGS__); })
#define VECTOR_UNARY(...) LoopOf<T, true>([](T x) { return (__VA_ARGS__); })
#define VECTOR_BINARY(...) LoopOf<T, true>([](T x, T y) { return (__VA_ARGS__); })

// clang-format off
template <typename T>
Loop FloatOrComplexFunction(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAbs:      return VECTOR_UNARY(std::abs(x));
    case Opcode::kNegate:   return VECTOR_UNARY(-x);
    case Opcode::kReal:     return UNARY(std::real(x));
    case Opcode::kImag:     return UNARY(std::imag(x));
    case Opcode::kAcos:     return UNARY(std::acos(x));
    case Opcode::kAcosh:    return UNARY(std::acosh(x));
    case Opcode::kAsin:     return UNARY(std::asin(x));
    case Opcode::kAsinh:    return UNARY(std::asinh(x));
    case Opcode::kAtanh:    return UNARY(std::atanh(x));
    case Opcode::kCos:      return UNARY(std::cos(x));
    case Opcode::kCosh:     return UNARY(std::cosh(x));
    case Opcode::kExp:      return UNARY(std::exp(x));
    case Opcode::kExpm1:    return UNARY(scalar::Expm1(x));
    case Opcode::kLog:      return UNARY(std::log(x));
    case Opcode::kLog1p:    return UNARY(scalar::Log1p(x));
    case Opcode::kLogistic: return UNARY(T{1} / (T{1} + std::exp(-x)));
    case Opcode::kRsqrt:    return VECTOR_UNARY(T{1} / std::sqrt(x));
    case Opcode::kSin:      return UNARY(std::sin(x));
    case Opcode::kSinh:     return UNARY(std::sinh(x));
    case Opcode::kSqrt:     return VECTOR_UNARY(std::sqrt(x));
    case Opcode::kTan:      return UNARY(std::tan(x));
    case Opcode::kTanh:     return UNARY(std::tanh(x));
    default:                return nullptr;
  }
}

template <std::floating_point T>
Loop UnaryOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::kCbrt:             return UNARY(std::cbrt(x));
    case Opcode::kCeil:             return VECTOR_UNARY(std::ceil(x));
    case Opcode::kErf:              return UNARY(std::erf(x));
    case Opcode::kFloor:            return VECTOR_UNARY(std::floor(x));
    case Opcode::kIsFinite:         return UNARY(uint8_t{std::isfinite(x)});
    case Opcode::kReducePrecision:  return Unary<T, scalar::ReducePrecision<T>>;
    case Opcode::kRoundNearestAfz:  return UNARY(std::round(x));
    case Opcode::kRoundNearestEven: return VECTOR_UNARY(std::nearbyint(x));
    case Opcode::kSign:             return UNARY(scalar::Sign(x));
    default:                        return FloatOrComplexFunction<T>(opcode);
  }
}

template <std::same_as<Complex> T>
Loop UnaryOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::kCbrt: return UNARY(scalar::Power(x, 1.0 / 3));
    case Opcode::kSign: return UNARY(x == 0.0 ? x : x / std::abs(x));
    default:            return FloatOrComplexFunction<T>(opcode);
  }
}

template <std::integral T>
Loop UnaryOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAbs:             return UNARY(x > 0 || std::is_unsigned_v<T> ? x : scalar::Negate(x));
    case Opcode::kClz:             return Unary<T, scalar::CountLeadingZeros<T>>;
    case Opcode::kNegate:          return UNARY(scalar::Negate(x));
    case Opcode::kNot:             return UNARY(~x);
    case Opcode::kPopulationCount: return Unary<T, scalar::PopulationCount<T>>;
    case Opcode::kSign:            return UNARY(scalar::Sign(x));
    default:                       return nullptr;
  }
}

template <typename T>
Loop Arithmetic(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAdd:      return VECTOR_BINARY(scalar::Add(x, y));
    case Opcode::kSubtract: return VECTOR_BINARY(scalar::Subtract(x, y));
    case Opcode::kMultiply: return VECTOR_BINARY(scalar::Multiply(x, y));
    case Opcode::kDivide:   return VECTOR_BINARY(scalar::Divide(x, y));
    default:                return nullptr;
  }
}

template <std::floating_point T>
Loop BinaryOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAtan2:     return BINARY(std::atan2(x, y));
    case Opcode::kComplex:   return BINARY(std::complex<T>(x, y));
    case Opcode::kMaximum:   return VECTOR_BINARY(scalar::Maximum(x, y));
    case Opcode::kMinimum:   return VECTOR_BINARY(scalar::Minimum(x, y));
    case Opcode::kPower:     return BINARY(std::pow(x, y));
    case Opcode::kRemainder: return BINARY(std::fmod(x, y));
    default:                 return Arithmetic<T>(opcode);
  }
}

template <std::same_as<Complex> T>
Loop BinaryOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAtan2:   return BINARY(scalar::Atan2(x, y));
    case Opcode::kMaximum: return BINARY(scalar::Less(x, y) ? y : x);
    case Opcode::kMinimum: return BINARY(scalar::Less(y, x) ? y : x);
    case Opcode::kPower:   return BINARY(scalar::Power(x, y));
    default:               return Arithmetic<T>(opcode);
  }
}

template <std::integral T>
Loop Bitwise(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAnd: return VECTOR_BINARY(static_cast<T>(x & y));
    case Opcode::kOr:  return VECTOR_BINARY(static_cast<T>(x | y));
    case Opcode::kXor: return VECTOR_BINARY(static_cast<T>(x ^ y));
    default:           return nullptr;
  }
}

template <std::integral T>
Loop BinaryOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::kAnd:
    case Opcode::kOr:
    case Opcode::kXor:                  return Bitwise<std::make_unsigned_t<T>>(opcode);
    case Opcode::kMaximum:              return BINARY(x < y ? y : x);
    case Opcode::kMinimum:              return BINARY(y < x ? y : x);
    case Opcode::kMulhi:                return Binary<T, scalar::MultiplyHigh<T>>;
    case Opcode::kPower:                return BINARY(scalar::Power(x, y));
    case Opcode::kRemainder:            return BINARY(scalar::Remainder(x, y));
    case Opcode::kShiftLeft:            return Binary<T, scalar::ShiftLeft<T>>;
    case Opcode::kShiftRightArithmetic: return Binary<T, scalar::ShiftRightArithmetic<T>>;
    case Opcode::kShiftRightLogical:    return Binary<T, scalar::ShiftRightLogical<T>>;
    default:                            return Arithmetic<T>(opcode);
  }
}

template <typename T>
Loop CompareOf(Relation relation) {
  switch (relation) {
    case Relation::kEqual:       return VECTOR_BINARY(uint8_t{x == y});
    case Relation::kNotEqual:    return VECTOR_BINARY(uint8_t{x != y});
    case Relation::kLess:        return VECTOR_BINARY(uint8_t{scalar::Less(x, y)});
    case Relation::kLessOrEqual: return VECTOR_BINARY(static_cast<uint8_t>(scalar::Less(x, y) | (x == y)));
  }
  return nullptr;
}
// clang-format on

}  // namespace

Loop UnaryLoop(Opcode opcode, ElementType compute_type) {
  if (const Loop loop = TranscendentalLoop(opcode, compute_type)) return loop;
  return ForComputeType(compute_type, [&]<typename T>(T) { return UnaryOf<T>(opcode); });
}

Loop BinaryLoop(Opcode opcode, ElementType compute_type) {
  if (const Loop loop = TranscendentalLoop(opcode, compute_type)) return loop;
  return ForComputeType(compute_type, [&]<typename T>(T) { return BinaryOf<T>(opcode); });
}

Loop PredicateLoop(Opcode opcode) { return Bitwise<uint8_t>(opcode); }

Loop CompareLoop(Relation relation, ElementType compute_type) {
  return ForComputeType(compute_type, [&]<typename T>(T) { return CompareOf<T>(relation); });
}

Loop TotalOrderKeyLoop(ElementType compute_type) {
  if (compute_type == ElementType::kF32) return Unary<float, scalar::TotalOrderKey<float>>;
  return Unary<double, scalar::TotalOrderKey<double>>;
}

}  // namespace hloscope::eval
