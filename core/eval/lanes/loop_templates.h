#pragma once

// Makes a Loop of a function of elements. The function may take LoopOptions as its last argument.

#include <cstdint>
#include <type_traits>

#include "core/eval/lanes/loops.h"

// A loop is built for AVX2 as well as for the baseline, and chosen when the program starts. Neither
// fuses multiplications with additions, so both give the same bits.
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !defined(__clang__)
#define HLOSCOPE_WIDE_VECTORS [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#define HLOSCOPE_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#else
#define HLOSCOPE_WIDE_VECTORS
#define HLOSCOPE_INDEPENDENT_ITERATIONS
#endif

namespace hloscope::eval {

template <auto kFunction, typename... Elements>
auto CallWithOptions(LoopOptions options, Elements... elements) {
  if constexpr (std::is_invocable_v<decltype(kFunction), Elements...>) {
    return kFunction(elements...);
  } else {
    return kFunction(elements..., options);
  }
}

template <typename T, auto kFunction>
void Unary(const void* const* inputs, void* output, int64_t count, LoopOptions options) {
  const T* x = static_cast<const T*>(inputs[0]);
  auto* result = static_cast<decltype(CallWithOptions<kFunction>(options, *x))*>(output);
  HLOSCOPE_INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; ++i) result[i] = CallWithOptions<kFunction>(options, x[i]);
}

template <typename T, auto kFunction, typename U = T>
void Binary(const void* const* inputs, void* output, int64_t count, LoopOptions options) {
  const T* x = static_cast<const T*>(inputs[0]);
  const U* y = static_cast<const U*>(inputs[1]);
  auto* result = static_cast<decltype(CallWithOptions<kFunction>(options, *x, *y))*>(output);
  HLOSCOPE_INDEPENDENT_ITERATIONS
  for (int64_t i = 0; i < count; ++i) result[i] = CallWithOptions<kFunction>(options, x[i], y[i]);
}

template <Loop kLoop>
HLOSCOPE_WIDE_VECTORS void WithWideVectors(const void* const* inputs, void* output, int64_t count,
                                           LoopOptions options) {
  kLoop(inputs, output, count, options);
}

}  // namespace hloscope::eval
