#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/cancellation.h"
#include "core/ir/shape/element_type.h"

namespace hloscope::eval {

// The compute type in which operands of two types are multiplied and summed, to give a third.
ElementType ProductType(ElementType lhs, ElementType rhs, ElementType result);

// result = lhs * rhs, of row-major matrices of one compute type. Integers wrap.
struct MatrixProduct {
  // Small products and those of integers are done by RunPlainly, and the rest by MultiplyInBlocks.
  void Run(const std::byte* lhs, const std::byte* rhs, std::byte* result,
           const Cancellation& cancellation) const;
  void RunPlainly(const std::byte* lhs, const std::byte* rhs, std::byte* result) const;

  ElementType type;
  int64_t rows;
  int64_t depth;  // All three are positive.
  int64_t columns;
  bool lhs_transposed = false;  // Stored as depth by rows.
  bool rhs_transposed = false;
  // Elements from one stored row to the next.
  int64_t lhs_stride = lhs_transposed ? rows : depth;
  int64_t rhs_stride = rhs_transposed ? depth : columns;
  int64_t result_stride = columns;
};

}  // namespace hloscope::eval
