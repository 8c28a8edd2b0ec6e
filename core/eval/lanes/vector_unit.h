#pragma once

// One source, compiled for each width of vector, and chosen by the processor's features.

#include <cstdint>

#include <absl/types/span.h>

namespace hloscope::eval {

enum class VectorUnit : uint8_t { kBaseline, kAvx2, kAvx512 };

const char* NameOf(VectorUnit unit);
// Those that this processor has. The widest is last.
absl::Span<const VectorUnit> AvailableVectorUnits();
// The widest, unless another of them has been chosen.
VectorUnit VectorUnitInUse();
void UseVectorUnit(VectorUnit unit);

template <typename T, int kBytes>
struct VectorOf {
  using Type [[gnu::vector_size(kBytes)]] = T;
};

#ifdef __x86_64__
#define HLOSCOPE_AVX2 gnu::target("avx2,fma")
#define HLOSCOPE_AVX512 gnu::target("avx2,fma,avx512f,avx512vl,avx512bw,avx512dq")

template <auto kFunction, typename... Arguments>
[[HLOSCOPE_AVX2, gnu::flatten]] void WithAvx2(Arguments... arguments) {
  kFunction(arguments...);
}

template <auto kFunction, typename... Arguments>
[[HLOSCOPE_AVX512, gnu::flatten]] void WithAvx512(Arguments... arguments) {
  kFunction(arguments...);
}
#endif

// Of functions that return nothing, the one for the unit in use, compiled for that unit.
template <auto kBaseline, auto kForAvx2>
decltype(kBaseline) UpToAvx2() {
#ifdef __x86_64__
  if (VectorUnitInUse() != VectorUnit::kBaseline) return WithAvx2<kForAvx2>;
#endif
  return kBaseline;
}

template <auto kBaseline, auto kForAvx2 = kBaseline, auto kForAvx512 = kForAvx2>
decltype(kBaseline) ForVectorUnit() {
#ifdef __x86_64__
  if (VectorUnitInUse() == VectorUnit::kAvx512) return WithAvx512<kForAvx512>;
#endif
  return UpToAvx2<kBaseline, kForAvx2>();
}

}  // namespace hloscope::eval
