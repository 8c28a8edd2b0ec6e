#pragma once

#include <cstdint>

namespace hloscope::eval {

// Random numbers from scale * low up to scale, each of which depends on its position alone.
struct UniformNumbers {
  double operator()(int64_t position) const;
  // Those from `first` on, a vector at a time.
  void Write(int64_t first, int64_t count, float* to) const;
  void Write(int64_t first, int64_t count, double* to) const;

  uint64_t key;
  double low;
  double scale;
};

}  // namespace hloscope::eval
