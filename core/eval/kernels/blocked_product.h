#pragma once

// Products of real matrices, in blocks that stay in registers and in cache.

#include <cstdint>
#include <vector>

#include "core/eval/kernels/matrix_product.h"

namespace hloscope::eval {

// The same code, compiled for each width of vector.
enum class VectorUnit : uint8_t { kBaseline, kAvx2, kAvx512 };

// Those that this processor has, going by its features. The widest is last.
const std::vector<VectorUnit>& AvailableVectorUnits();

// Of f32 or f64, on all cores. Each element is summed in an order that depends on the depth alone,
// so the result is the same for any number of threads.
void MultiplyInBlocks(const MatrixProduct& product, const void* lhs, const void* rhs, void* result,
                      const Cancellation& cancellation,
                      VectorUnit unit = AvailableVectorUnits().back());

}  // namespace hloscope::eval
