#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/status.h>

#include "core/ir/shape/shape.h"

namespace hloscope {

// A shape whose types, dimensions and tuple structure are fixed, while its layouts may change.
// An unset layout means that the compiler may choose.
class ShapeLayout {
 public:
  enum class Match : uint8_t {
    kExact,
    kMinorToMajor,           // Ignores everything after the colon.
    kMinorToMajorIfUntiled,  // Likewise, but only if one of the two has no tiles anywhere.
  };

  ShapeLayout() = default;
  explicit ShapeLayout(Shape shape) : shape_(std::move(shape)) {}

  const Shape& shape() const { return shape_; }
  // Of an array; a tuple has none of its own.
  const std::optional<Layout>& layout() const { return shape_.layout(); }
  bool LayoutIsSet() const { return shape_.HasAllLayouts(); }
  bool AnyLayoutIsSet() const { return shape_.HasAnyLayout(); }

  // Both copy the whole shape, unset layouts and `<=` marks included, and fail unless the two
  // shapes are Compatible.
  absl::Status CopyLayoutFromShape(const Shape& source);
  absl::Status AssignLayoutToShape(Shape& target) const;

  // Each fails if `index` leads nowhere. ResetLayout needs an array that `layout` fits.
  absl::Status Clear(DimSpan index = {});
  absl::Status ClearTiles(DimSpan index = {});
  absl::Status SetToDefaultLayout(DimSpan index = {});
  absl::Status ResetLayout(const Layout& layout, DimSpan index = {});
  void ClearDynamicDimensions() { shape_ = shape_.WithoutDynamicDimensions(); }

  // Both ignore `<=` marks.
  bool MatchesLayoutInShape(const Shape& shape, Match match = Match::kExact) const;
  bool operator==(const ShapeLayout& other) const { return MatchesLayoutInShape(other.shape_); }

  std::string ToString() const { return shape_.ToString(); }

 private:
  absl::Status Change(DimSpan index, absl::FunctionRef<Shape(const Shape&)> change);

  Shape shape_;
};

// The layouts at a module's boundary: its `entry_computation_layout`.
struct ComputationLayout {
  std::vector<ShapeLayout> parameters;
  ShapeLayout result;

  static ComputationLayout Of(const ProgramShape& signature);
  // (f32[2]{0}, s32[])->f32[2]{0}
  std::string ToString() const;
  bool operator==(const ComputationLayout&) const = default;
};

}  // namespace hloscope
