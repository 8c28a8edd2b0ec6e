#include "core/ir/shape/element_type.h"

#include <array>

namespace hloscope {
namespace {

struct TypeRow {
  absl::string_view spelling;
  int bits;
};

// In the order of the enum.
// clang-format off
constexpr TypeRow kTypes[] = {
    {"pred", 1},
    {"s1", 1}, {"s2", 2}, {"s4", 4}, {"s8", 8}, {"s16", 16}, {"s32", 32}, {"s64", 64},
    {"u1", 1}, {"u2", 2}, {"u4", 4}, {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64},
    {"f16", 16}, {"bf16", 16}, {"f32", 32}, {"f64", 64},
    {"f8e3m4", 8}, {"f8e4m3", 8}, {"f8e4m3fn", 8}, {"f8e4m3fnuz", 8}, {"f8e4m3b11fnuz", 8},
    {"f8e5m2", 8}, {"f8e5m2fnuz", 8}, {"f8e8m0fnu", 8},
    {"f4e2m1fn", 4}, {"f6e2m3fn", 6}, {"f6e3m2fn", 6},
    {"c64", 64}, {"c128", 128},
    {"token", 0}, {"opaque", 0}, {"tuple", 0}, {"buffer", 0},
};
// clang-format on
static_assert(std::size(kTypes) == static_cast<size_t>(ElementType::kBuffer) + 1);

constexpr auto kArrayTypes = [] {
  std::array<ElementType, static_cast<size_t>(ElementType::kToken)> types{};
  for (size_t i = 0; i < types.size(); ++i) types[i] = static_cast<ElementType>(i);
  return types;
}();

bool Between(ElementType type, ElementType first, ElementType last) {
  return first <= type && type <= last;
}

}  // namespace

absl::Span<const ElementType> ArrayElementTypes() { return kArrayTypes; }

absl::string_view Spelling(ElementType type) { return kTypes[static_cast<size_t>(type)].spelling; }

std::optional<ElementType> ParseElementType(absl::string_view spelling) {
  for (size_t i = 0; i <= static_cast<size_t>(ElementType::kOpaque); ++i) {
    if (kTypes[i].spelling == spelling) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

bool IsArrayType(ElementType type) { return type < ElementType::kToken; }
bool IsSignedInteger(ElementType type) {
  return Between(type, ElementType::kS1, ElementType::kS64);
}
bool IsUnsignedInteger(ElementType type) {
  return Between(type, ElementType::kU1, ElementType::kU64);
}
bool IsInteger(ElementType type) { return Between(type, ElementType::kS1, ElementType::kU64); }
bool IsFloat(ElementType type) { return Between(type, ElementType::kF16, ElementType::kF6E3M2FN); }
bool IsComplex(ElementType type) { return Between(type, ElementType::kC64, ElementType::kC128); }

int BitWidth(ElementType type) { return kTypes[static_cast<size_t>(type)].bits; }
int ByteWidth(ElementType type) { return (BitWidth(type) + 7) / 8; }

ElementType ComponentType(ElementType type) {
  if (type == ElementType::kC64) return ElementType::kF32;
  return type == ElementType::kC128 ? ElementType::kF64 : type;
}

}  // namespace hloscope
