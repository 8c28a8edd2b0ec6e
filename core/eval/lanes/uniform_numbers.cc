#include "core/eval/lanes/uniform_numbers.h"

#include "core/eval/kernels/random_bits.h"
#include "core/eval/lanes/vector_unit.h"

namespace hloscope::eval {
namespace {

template <typename T>
void WriteUniform(UniformNumbers numbers, int64_t first, int64_t count, T* to) {
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<T>(numbers(first + i));
}

}  // namespace

double UniformNumbers::operator()(int64_t position) const {
  return scale * (low + (1 - low) * RandomFraction(key, position));
}

void UniformNumbers::Write(int64_t first, int64_t count, float* to) const {
  ForVectorUnit<WriteUniform<float>>()(*this, first, count, to);
}

void UniformNumbers::Write(int64_t first, int64_t count, double* to) const {
  ForVectorUnit<WriteUniform<double>>()(*this, first, count, to);
}

}  // namespace hloscope::eval
