#include "core/eval/lanes/vector_unit.h"

#include <atomic>
#include <vector>

namespace hloscope::eval {
namespace {

std::atomic<VectorUnit>& UnitInUse() {
  static std::atomic<VectorUnit> unit = AvailableVectorUnits().back();
  return unit;
}

}  // namespace

const char* NameOf(VectorUnit unit) {
  constexpr const char* kNames[] = {"baseline", "AVX2", "AVX-512"};
  return kNames[static_cast<int>(unit)];
}

absl::Span<const VectorUnit> AvailableVectorUnits() {
  static const std::vector<VectorUnit> units = [] {
    std::vector found = {VectorUnit::kBaseline};
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return found;
    found.push_back(VectorUnit::kAvx2);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
      found.push_back(VectorUnit::kAvx512);
    }
#endif
    return found;
  }();
  return units;
}

VectorUnit VectorUnitInUse() { return UnitInUse(); }

void UseVectorUnit(VectorUnit unit) { UnitInUse() = unit; }

}  // namespace hloscope::eval
