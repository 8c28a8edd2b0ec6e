#pragma once

// Makes a Loop of a function of elements. The function may take LoopOptions as its last argument.

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/eval/lanes/loops.h"
#include "core/eval/lanes/vector_unit.h"

#ifdef __clang__
#define HLOSCOPE_INDEPENDENT_ITERATIONS
#else
#define HLOSCOPE_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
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

// The loop of a function of whole vectors. The last elements are filled up to one, so that they
// get what they would anywhere else.
template <typename T, int kBytes, int kInputs,
          void (*kFunction)(const typename VectorOf<T, kBytes>::Type* inputs,
                            typename VectorOf<T, kBytes>::Type* result)>
void InWholeVectors(const void* const* inputs, void* output, int64_t count, LoopOptions) {
  using Vector = typename VectorOf<T, kBytes>::Type;
  constexpr int64_t kLanes = kBytes / sizeof(T);
  const auto apply = [&](int64_t first, size_t bytes) {
    alignas(kBytes) Vector x[kInputs];
    for (int i = 0; i < kInputs; ++i) {
      x[i] = Vector{} + 1;
      std::memcpy(&x[i], static_cast<const T*>(inputs[i]) + first, bytes);
    }
    alignas(kBytes) Vector result;
    kFunction(x, &result);
    std::memcpy(static_cast<T*>(output) + first, &result, bytes);
  };
  int64_t first = 0;
  for (; first + kLanes <= count; first += kLanes) apply(first, kBytes);
  if (first < count) apply(first, (count - first) * sizeof(T));
}

}  // namespace hloscope::eval
