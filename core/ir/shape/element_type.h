#pragma once

#include <cstdint>
#include <optional>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

namespace hloscope {

// clang-format off
enum class ElementType : uint8_t {
  kPred,
  kS1, kS2, kS4, kS8, kS16, kS32, kS64,
  kU1, kU2, kU4, kU8, kU16, kU32, kU64,
  kF16, kBF16, kF32, kF64,
  kF8E3M4, kF8E4M3, kF8E4M3FN, kF8E4M3FNUZ, kF8E4M3B11FNUZ, kF8E5M2, kF8E5M2FNUZ, kF8E8M0FNU,
  kF4E2M1FN, kF6E2M3FN, kF6E3M2FN,
  kC64, kC128,
  kToken, kOpaque, kTuple, kBuffer,  // Not arrays.
};
// clang-format on

// Every type that an array can have.
absl::Span<const ElementType> ArrayElementTypes();

absl::string_view Spelling(ElementType type);
// Knows the array types, "token" and "opaque".
std::optional<ElementType> ParseElementType(absl::string_view spelling);

bool IsArrayType(ElementType type);
bool IsSignedInteger(ElementType type);
bool IsUnsignedInteger(ElementType type);
bool IsInteger(ElementType type);  // pred is not.
bool IsFloat(ElementType type);    // Complex types are not.
bool IsComplex(ElementType type);

// Significant bits: 1 for pred, 4 for s4, 64 for c64.
int BitWidth(ElementType type);
// Bytes that an element takes in a Literal. Types narrower than a byte take a whole one.
int ByteWidth(ElementType type);

// f32 for c64 and f64 for c128; any other type is its own.
ElementType ComponentType(ElementType type);

}  // namespace hloscope
