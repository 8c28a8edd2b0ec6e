#include "core/ir/inference/shape_agreement.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

namespace hloscope {
namespace {

// The path to the smallest parts of the two that disagree.
ShapeIndex FirstDisagreement(const Shape& a, const Shape& b) {
  if (!a.is_tuple() || !b.is_tuple() || a.tuple_size() != b.tuple_size()) return {};
  for (int64_t i = 0; i < a.tuple_size(); ++i) {
    if (ShapesAgree(a.element(i), b.element(i))) continue;
    ShapeIndex path = FirstDisagreement(a.element(i), b.element(i));
    path.insert(path.begin(), i);
    return path;
  }
  return {};
}

}  // namespace

bool DimensionsAgree(DimSpan a, DimSpan b) { return absl::c_equal(a, b, SizesAgree); }

bool TypesAgree(ElementType a, ElementType b, bool allow_mixed_float_widths) {
  return a == b || (allow_mixed_float_widths && IsFloat(a) && IsFloat(b));
}

bool ShapesAgree(const Shape& a, const Shape& b, bool allow_mixed_float_widths) {
  if (Compatible(a, b)) return true;
  return TypesAgree(a.element_type(), b.element_type(), allow_mixed_float_widths) &&
         DimensionsAgree(a.dimensions(), b.dimensions()) &&
         absl::c_equal(a.elements(), b.elements(), [&](const Shape& x, const Shape& y) {
           return ShapesAgree(x, y, allow_mixed_float_widths);
         });
}

std::string Brief(const Shape& shape) {
  constexpr size_t kEnough = 60;
  if (!shape.is_tuple()) return shape.ToStringWithoutLayout();
  std::string out = "(";
  for (int64_t i = 0; i < shape.tuple_size(); ++i) {
    if (i > 0) out += ", ";
    if (out.size() > kEnough) return absl::StrCat(out, "... ", shape.tuple_size(), " elements)");
    out += Brief(shape.element(i));
  }
  return out + ")";
}

std::string Disagreement(absl::string_view a_name, const Shape& a, absl::string_view b_name,
                         const Shape& b) {
  const ShapeIndex path = FirstDisagreement(a, b);
  if (path.empty()) {
    return absl::StrFormat("%s is %s, but %s is %s", a_name, Brief(a), b_name, Brief(b));
  }
  return absl::StrFormat("element %s of %s is %s, but that of %s is %s", Braced(path), a_name,
                         Brief(a.Subshape(path)), b_name, Brief(b.Subshape(path)));
}

}  // namespace hloscope
