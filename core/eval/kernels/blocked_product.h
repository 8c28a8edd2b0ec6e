#pragma once

// Products of real matrices, in blocks that stay in registers and in cache.

#include "core/eval/kernels/matrix_product.h"

namespace hloscope::eval {

// Of f32 or f64, on all cores. Each element is summed in an order that the sizes decide, so the
// result is the same for any number of threads.
void MultiplyInBlocks(const MatrixProduct& product, const void* lhs, const void* rhs, void* result,
                      const Cancellation& cancellation);

}  // namespace hloscope::eval
