#pragma once

// When two shapes count as the same, and how to tell a person where they do not.

#include <cstdint>
#include <string>

#include <absl/strings/string_view.h>

#include "core/ir/shape/shape.h"

namespace hloscope {

// A `?` may turn out to be any size.
inline bool SizesAgree(int64_t a, int64_t b) {
  return a == b || a == Shape::kUnbounded || b == Shape::kUnbounded;
}
bool DimensionsAgree(DimSpan a, DimSpan b);
bool TypesAgree(ElementType a, ElementType b, bool allow_mixed_float_widths);
// Whether one value could have both shapes. Layouts and `<=` marks do not count.
bool ShapesAgree(const Shape& a, const Shape& b, bool allow_mixed_float_widths = false);

// Without layouts, and a wide tuple cut short: "(s32[], f32[4], ... 697 elements)".
std::string Brief(const Shape& shape);
// "A is f32[4], but B is f32[8]". Of two tuples it names the first element that disagrees.
std::string Disagreement(absl::string_view a_name, const Shape& a, absl::string_view b_name,
                         const Shape& b);

}  // namespace hloscope
