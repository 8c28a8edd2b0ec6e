#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/types/span.h>

#include "core/ir/shape/element_type.h"
#include "core/ir/shape/layout.h"

namespace hloscope {

// A path into nested tuples. Empty is the whole shape.
using ShapeIndex = Dims;

// The type of a value: an array, a tuple, a token, an opaque handle or a buffer.
//
// Immutable, and as cheap to copy as a pointer, so a 700-slot loop state is stored once however
// many instructions and stages have it. An array may have no layout. A scalar has only one order,
// so it stores a layout only if that has items, and always counts as laid out.
class Shape {
 public:
  // The size of a `?` dimension.
  static constexpr int64_t kUnbounded = std::numeric_limits<int64_t>::min();

  Shape();  // The empty tuple.
  static Shape Array(ElementType type, DimSpan dimensions, std::optional<Layout> layout = {});
  static Shape Scalar(ElementType type);
  static Shape Tuple(std::vector<Shape> elements);
  static Shape Token();
  static Shape Opaque();
  static Shape Buffer(Shape array);  // Its one element is the array.

  ElementType element_type() const { return data_->type; }
  bool is_array() const { return element_type() < ElementType::kToken; }
  bool is_scalar() const { return is_array() && rank() == 0; }
  bool is_tuple() const { return element_type() == ElementType::kTuple; }
  bool is_token() const { return element_type() == ElementType::kToken; }
  bool is_buffer() const { return element_type() == ElementType::kBuffer; }

  // Anything but an array has rank 0. A dynamic dimension's size is its bound.
  int64_t rank() const { return static_cast<int64_t>(data_->dimensions.size()); }
  const Dims& dimensions() const { return data_->dimensions; }
  int64_t dimension(int64_t index) const { return data_->dimensions[index]; }
  bool is_dynamic_dimension(int64_t index) const {
    return !data_->dynamic.empty() && data_->dynamic[index];
  }
  const std::optional<Layout>& layout() const { return data_->layout; }
  Layout LayoutOrDefault() const;
  // Saturates at the largest int64_t; a `?` dimension counts as 1.
  int64_t element_count() const { return data_->element_count; }

  const std::vector<Shape>& elements() const { return data_->elements; }
  int64_t tuple_size() const { return static_cast<int64_t>(data_->elements.size()); }
  const Shape& element(int64_t index) const { return data_->elements[index]; }
  bool HasSubshape(DimSpan index) const;
  const Shape& Subshape(DimSpan index) const;
  // Visits whatever is not a tuple, depth first.
  void ForEachLeaf(absl::FunctionRef<void(const ShapeIndex&, const Shape&)> visit) const;
  std::vector<Shape> Leaves() const;
  int64_t LeafCount() const;

  // These look at every leaf.
  bool is_dynamic() const { return data_->any_dynamic; }
  bool IsUnbounded() const;
  bool HasBuffer() const;
  bool HasAllLayouts() const;
  bool HasAnyLayout() const { return data_->any_layout; }
  int64_t ByteSize() const;  // As a Literal stores it. Saturates.

  // For arrays. WithDimensions gives static dimensions, and keeps the layout if the rank stays;
  // otherwise a layout becomes the default one.
  Shape WithElementType(ElementType type) const;
  Shape WithDimensions(DimSpan dimensions) const;
  Shape WithDimension(int64_t index, int64_t size, bool dynamic = false) const;
  Shape WithDynamicDimension(int64_t index, bool dynamic = true) const;
  Shape WithLayout(std::optional<Layout> layout) const;

  // For any shape.
  Shape WithSubshape(DimSpan index, Shape subshape) const;
  Shape MapArrays(absl::FunctionRef<Shape(const Shape&)> change) const;
  Shape WithoutLayouts() const;
  Shape WithDefaultLayouts() const;        // Replaces every layout.
  Shape WithMissingLayoutsFilled() const;  // Keeps those that are set.
  Shape WithoutDynamicDimensions() const;  // `<=N` becomes N; `?` stays.
  // Takes the layout of each array of `source` that has the same place and rank.
  Shape WithLayoutsOf(const Shape& source) const;
  // Adds the `<=` marks of `other`, which has the same tuples and ranks.
  Shape WithDynamicDimensionsOf(const Shape& other) const;

  // As in HLO text: f32[2,<=8]{1,0}.
  std::string ToString() const;
  std::string ToStringWithoutLayout() const;
  void AppendTo(std::string& out, bool with_layout = true) const;

  // Exact: layouts and dynamic marks count.
  bool operator==(const Shape& other) const { return data_ == other.data_ || EqualsCopy(other); }
  // Of the types and dimensions alone, so that it agrees with every comparison below.
  size_t hash() const { return data_->hash; }
  template <typename H>
  friend H AbslHashValue(H state, const Shape& shape) {
    return H::combine(std::move(state), shape.hash());
  }

  // Equal but for layouts.
  friend bool EqualIgnoringLayout(const Shape& a, const Shape& b);
  // Equal but for layouts and `<=` marks.
  friend bool Compatible(const Shape& a, const Shape& b);
  // Equal once missing layouts are read as the default: the two lie alike in memory.
  friend bool EqualInMemory(const Shape& a, const Shape& b);

 private:
  struct Data {
    ElementType type = ElementType::kTuple;
    Dims dimensions;
    std::vector<bool> dynamic;  // Empty if no dimension is.
    std::optional<Layout> layout;
    std::vector<Shape> elements;
    // Derived from the above.
    bool any_dynamic = false;
    bool any_layout = false;
    int64_t element_count = 1;
    size_t hash = 0;
  };

  explicit Shape(Data data);
  bool EqualsCopy(const Shape& other) const;
  template <typename SameArray>
  static bool Match(const Shape& a, const Shape& b, const SameArray& same_array);

  std::shared_ptr<const Data> data_;
};

// The signature of a computation.
struct ProgramShape {
  std::vector<Shape> parameters;
  Shape result;
};

}  // namespace hloscope
