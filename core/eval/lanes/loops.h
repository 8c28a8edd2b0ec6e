#pragma once

// Typed loops over runs of elements: all the arithmetic of the evaluator but its matrix products.
//
// Arithmetic exists for seven compute types only. Any other type is widened to one of them and
// narrowed afterwards, which rounds or wraps it as if it had been computed directly.

#include <cstdint>

#include "core/ir/op/opcode.h"
#include "core/ir/shape/element_type.h"

namespace hloscope::eval {

struct LoopOptions {
  ElementType type = ElementType::kF32;  // The type before widening, or after narrowing.
  int8_t bits = 32;                      // Its width.
  int16_t exponent_bits = 0;             // For reduce-precision.
  int16_t mantissa_bits = 0;
};

// The output may be one of the inputs, if their elements are equally wide. No other overlap is.
using Loop = void (*)(const void* const* inputs, void* output, int64_t count, LoopOptions options);

// s32, u32, s64, u64, f32, f64 or c128.
ElementType ComputeType(ElementType type);

// Each is null if the op does not apply to the compute type.
Loop UnaryLoop(Opcode opcode, ElementType compute_type);
Loop BinaryLoop(Opcode opcode, ElementType compute_type);
// The vector form of a function that the C library has. Null if the unit in use has none.
Loop TranscendentalLoop(Opcode opcode, ElementType compute_type);
// and, or and xor of bytes.
Loop PredicateLoop(Opcode opcode);

// Greater-than is less-than with its operands swapped.
enum class Relation : uint8_t { kEqual, kNotEqual, kLess, kLessOrEqual };
Loop CompareLoop(Relation relation, ElementType compute_type);
// From f32 or f64 to an s32 or s64 that sorts in IEEE's total order.
Loop TotalOrderKeyLoop(ElementType compute_type);

Loop WidenLoop(ElementType from);
Loop NarrowLoop(ElementType to);
// Between compute types, or to pred. Floats saturate at the range of an integer of `options.bits`.
Loop CastLoop(ElementType from, ElementType to);
// From f64 to an f32 that narrows as the f64 would have: without rounding twice.
Loop RoundToOddLoop();
// From f64, and u64 random bits of `options.bits`, to a whole f64.
Loop StochasticRoundLoop();

// These move elements without reading them. Fill repeats the first element of its input.
Loop CopyLoop(int byte_width);
Loop FillLoop(int byte_width);
Loop SelectLoop(int byte_width);

// Gives what `make<kWidth>()` does for the width of an element.
template <typename Make>
auto ForByteWidth(int byte_width, const Make& make) {
  // clang-format off
  switch (byte_width) {
    case 1:  return make.template operator()<1>();
    case 2:  return make.template operator()<2>();
    case 4:  return make.template operator()<4>();
    case 8:  return make.template operator()<8>();
    default: return make.template operator()<16>();
  }
  // clang-format on
}

}  // namespace hloscope::eval
