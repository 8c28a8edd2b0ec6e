#include "core/ir/shape/shape_layout.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"

namespace hloscope {
namespace {

absl::Status CheckCompatible(const Shape& fixed, const Shape& other) {
  if (Compatible(fixed, other)) return absl::OkStatus();
  return Invalid("%s differs from %s in more than layout", other.ToString(), fixed.ToString());
}

Shape ChangeLayouts(const Shape& shape, absl::FunctionRef<void(Layout&)> change) {
  return shape.MapArrays([&](const Shape& array) {
    std::optional<Layout> layout = array.layout();
    if (layout) change(*layout);
    return array.WithLayout(std::move(layout));
  });
}

Shape WithoutTiles(const Shape& shape) {
  return ChangeLayouts(shape, [](Layout& layout) { layout.tiles.clear(); });
}

Shape MinorToMajorOnly(const Shape& shape) {
  return ChangeLayouts(shape, [](Layout& layout) { layout = {layout.minor_to_major}; });
}

bool HasTiles(const Shape& shape) { return WithoutTiles(shape) != shape; }

}  // namespace

absl::Status ShapeLayout::CopyLayoutFromShape(const Shape& source) {
  HLOSCOPE_RETURN_IF_ERROR(CheckCompatible(shape_, source));
  shape_ = source;
  return absl::OkStatus();
}

absl::Status ShapeLayout::AssignLayoutToShape(Shape& target) const {
  HLOSCOPE_RETURN_IF_ERROR(CheckCompatible(shape_, target));
  target = shape_;
  return absl::OkStatus();
}

absl::Status ShapeLayout::Change(DimSpan index, absl::FunctionRef<Shape(const Shape&)> change) {
  if (!shape_.HasSubshape(index)) {
    return Invalid("%s has no element {%s}", shape_.ToString(), absl::StrJoin(index, ","));
  }
  shape_ = shape_.WithSubshape(index, change(shape_.Subshape(index)));
  return absl::OkStatus();
}

absl::Status ShapeLayout::Clear(DimSpan index) {
  return Change(index, [](const Shape& shape) { return shape.WithoutLayouts(); });
}

absl::Status ShapeLayout::ClearTiles(DimSpan index) { return Change(index, WithoutTiles); }

absl::Status ShapeLayout::SetToDefaultLayout(DimSpan index) {
  return Change(index, [](const Shape& shape) { return shape.WithDefaultLayouts(); });
}

absl::Status ShapeLayout::ResetLayout(const Layout& layout, DimSpan index) {
  if (shape_.HasSubshape(index)) {
    const Shape& array = shape_.Subshape(index);
    if (!array.is_array() || layout.minor_to_major.size() != array.rank() ||
        !IsPermutation(layout.minor_to_major)) {
      return Invalid("%s is no layout for %s", layout.ToString(), array.ToStringWithoutLayout());
    }
  }
  return Change(index, [&](const Shape& array) { return array.WithLayout(layout); });
}

bool ShapeLayout::MatchesLayoutInShape(const Shape& shape, Match match) const {
  const Shape ours = shape_.WithoutDynamicDimensions();
  const Shape theirs = shape.WithoutDynamicDimensions();
  const bool order_only =
      match == Match::kMinorToMajor ||
      (match == Match::kMinorToMajorIfUntiled && !(HasTiles(ours) && HasTiles(theirs)));
  return order_only ? MinorToMajorOnly(ours) == MinorToMajorOnly(theirs) : ours == theirs;
}

ComputationLayout ComputationLayout::Of(const ProgramShape& signature) {
  ComputationLayout layout{.result = ShapeLayout(signature.result)};
  for (const Shape& parameter : signature.parameters) layout.parameters.emplace_back(parameter);
  return layout;
}

std::string ComputationLayout::ToString() const {
  std::vector<Shape> shapes;
  for (const ShapeLayout& parameter : parameters) shapes.push_back(parameter.shape());
  return absl::StrCat(Shape::Tuple(std::move(shapes)).ToString(), "->", result.ToString());
}

}  // namespace hloscope
