#include "core/ir/shape/shape.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/recycler.h"

namespace hloscope {
namespace {

size_t Mix(size_t hash, size_t value) {
  const size_t mixed = (hash ^ value) * 0x9E3779B97F4A7C15;
  return mixed ^ (mixed >> 32);
}

void VisitLeaves(const Shape& shape, ShapeIndex& index,
                 absl::FunctionRef<void(const ShapeIndex&, const Shape&)> visit) {
  if (!shape.is_tuple()) return visit(index, shape);
  for (int64_t i = 0; i < shape.tuple_size(); ++i) {
    index.push_back(i);
    VisitLeaves(shape.element(i), index, visit);
    index.pop_back();
  }
}

}  // namespace

Shape::Shape(Data data) {
  if (absl::c_none_of(data.dynamic, std::identity())) data.dynamic.clear();
  if (data.dimensions.empty() && data.layout == Layout()) data.layout.reset();
  data.any_dynamic = !data.dynamic.empty();
  data.any_layout = data.layout.has_value();
  data.element_count = 1;
  data.hash = Mix(1, static_cast<size_t>(data.type));
  for (const int64_t size : data.dimensions) {
    if (size != kUnbounded) data.element_count = Product({data.element_count, size});
    data.hash = Mix(data.hash, size);
  }
  for (const Shape& element : data.elements) {
    data.any_dynamic |= element.is_dynamic();
    data.any_layout |= element.HasAnyLayout();
    data.hash = Mix(data.hash, element.hash());
  }
  data_ = std::allocate_shared<const Data>(BlockAllocator<Data>(), std::move(data));
}

Shape::Shape() {
  static const Shape kEmptyTuple = Tuple({});
  data_ = kEmptyTuple.data_;
}

Shape Shape::Array(ElementType type, DimSpan dimensions, std::optional<Layout> layout) {
  Data data{.type = type,
            .dimensions = Dims(dimensions.begin(), dimensions.end()),
            .layout = std::move(layout)};
  if (absl::c_linear_search(dimensions, kUnbounded)) {
    for (const int64_t size : dimensions) data.dynamic.push_back(size == kUnbounded);
  }
  return Shape(std::move(data));
}

Shape Shape::Scalar(ElementType type) {
  static const std::vector<Shape> kScalars = [] {
    std::vector<Shape> scalars;
    for (const ElementType each : ArrayElementTypes()) scalars.push_back(Array(each, {}));
    return scalars;
  }();
  return IsArrayType(type) ? kScalars[static_cast<size_t>(type)] : Shape(Data{.type = type});
}

Shape Shape::Tuple(std::vector<Shape> elements) {
  return Shape(Data{.elements = std::move(elements)});
}
Shape Shape::Token() { return Shape(Data{.type = ElementType::kToken}); }
Shape Shape::Opaque() { return Shape(Data{.type = ElementType::kOpaque}); }
Shape Shape::Buffer(Shape array) {
  return Shape(Data{.type = ElementType::kBuffer, .elements = {std::move(array)}});
}

Layout Shape::LayoutOrDefault() const { return layout() ? *layout() : Layout::Default(rank()); }

bool Shape::HasSubshape(DimSpan index) const {
  if (index.empty()) return true;
  return is_tuple() && 0 <= index[0] && index[0] < tuple_size() &&
         element(index[0]).HasSubshape(index.subspan(1));
}

const Shape& Shape::Subshape(DimSpan index) const {
  assert(HasSubshape(index));
  const Shape* shape = this;
  for (const int64_t step : index) shape = &shape->element(step);
  return *shape;
}

void Shape::ForEachLeaf(absl::FunctionRef<void(const ShapeIndex&, const Shape&)> visit) const {
  ShapeIndex index;
  VisitLeaves(*this, index, visit);
}

std::vector<Shape> Shape::Leaves() const {
  std::vector<Shape> leaves;
  ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) { leaves.push_back(leaf); });
  return leaves;
}

int64_t Shape::LeafCount() const {
  int64_t count = 0;
  ForEachLeaf([&](const ShapeIndex&, const Shape&) { ++count; });
  return count;
}

bool Shape::IsUnbounded() const {
  return is_dynamic() && (absl::c_linear_search(dimensions(), kUnbounded) ||
                          absl::c_any_of(elements(), std::mem_fn(&Shape::IsUnbounded)));
}

bool Shape::HasBuffer() const {
  return is_buffer() ||
         absl::c_any_of(elements(), [](const Shape& each) { return each.HasBuffer(); });
}

bool Shape::HasAllLayouts() const {
  return (rank() == 0 || layout()) &&
         absl::c_all_of(elements(), std::mem_fn(&Shape::HasAllLayouts));
}

int64_t Shape::ByteSize() const {
  int64_t bytes = Product({element_count(), ByteWidth(element_type())});
  for (const Shape& element : elements()) {
    if (__builtin_add_overflow(bytes, element.ByteSize(), &bytes)) {
      return std::numeric_limits<int64_t>::max();
    }
  }
  return bytes;
}

Shape Shape::WithElementType(ElementType type) const {
  if (type == element_type()) return *this;
  Data data = *data_;
  data.type = type;
  if (data.layout && BitWidth(type) != BitWidth(element_type())) {
    data.layout->element_size_in_bits = 0;
  }
  return Shape(std::move(data));
}

Shape Shape::WithDimensions(DimSpan dimensions) const {
  const bool keeps_layout = !layout() || dimensions.size() == rank();
  return Array(element_type(), dimensions,
               keeps_layout ? layout() : Layout::Default(std::ssize(dimensions)));
}

Shape Shape::WithDimension(int64_t index, int64_t size, bool dynamic) const {
  Data data = *data_;
  data.dimensions[index] = size;
  data.dynamic.resize(rank());
  data.dynamic[index] = dynamic || size == kUnbounded;
  return Shape(std::move(data));
}

Shape Shape::WithDynamicDimension(int64_t index, bool dynamic) const {
  if (is_dynamic_dimension(index) == dynamic) return *this;
  return WithDimension(index, dimension(index), dynamic);
}

Shape Shape::WithLayout(std::optional<Layout> layout) const {
  if (layout == data_->layout) return *this;
  Data data = *data_;
  data.layout = std::move(layout);
  return Shape(std::move(data));
}

Shape Shape::WithSubshape(DimSpan index, Shape subshape) const {
  if (index.empty()) return subshape;
  Data data = *data_;
  data.elements[index[0]] = element(index[0]).WithSubshape(index.subspan(1), std::move(subshape));
  return Shape(std::move(data));
}

Shape Shape::MapArrays(absl::FunctionRef<Shape(const Shape&)> change) const {
  if (is_array()) return change(*this);
  Data data = *data_;
  for (Shape& element : data.elements) element = element.MapArrays(change);
  return data.elements == elements() ? *this : Shape(std::move(data));
}

Shape Shape::WithoutLayouts() const {
  return MapArrays([](const Shape& array) { return array.WithLayout(std::nullopt); });
}

Shape Shape::WithDefaultLayouts() const {
  return MapArrays(
      [](const Shape& array) { return array.WithLayout(Layout::Default(array.rank())); });
}

Shape Shape::WithMissingLayoutsFilled() const {
  if (HasAllLayouts()) return *this;
  return MapArrays([](const Shape& array) { return array.WithLayout(array.LayoutOrDefault()); });
}

Shape Shape::WithoutDynamicDimensions() const {
  if (!is_dynamic()) return *this;
  return MapArrays([](const Shape& array) { return array.WithDimensions(array.dimensions()); });
}

Shape Shape::WithDynamicDimensionsOf(const Shape& other) const {
  Shape marked = *this;
  if (!other.is_dynamic()) return marked;
  for (int64_t i = 0; i < other.rank(); ++i) {
    if (other.is_dynamic_dimension(i)) marked = marked.WithDynamicDimension(i);
  }
  if (!other.is_tuple()) return marked;
  std::vector<Shape> parts;
  for (int64_t i = 0; i < other.tuple_size(); ++i) {
    parts.push_back(element(i).WithDynamicDimensionsOf(other.element(i)));
  }
  return Tuple(std::move(parts));
}

Shape Shape::WithLayoutsOf(const Shape& source) const {
  if (is_array()) {
    return source.is_array() && source.rank() == rank() ? WithLayout(source.layout()) : *this;
  }
  Data data = *data_;
  for (int64_t i = 0; i < std::min(tuple_size(), source.tuple_size()); ++i) {
    data.elements[i] = element(i).WithLayoutsOf(source.element(i));
  }
  return data.elements == elements() ? *this : Shape(std::move(data));
}

std::string Shape::ToString() const {
  std::string out;
  AppendTo(out);
  return out;
}

std::string Shape::ToStringWithoutLayout() const {
  std::string out;
  AppendTo(out, /*with_layout=*/false);
  return out;
}

void Shape::AppendTo(std::string& out, bool with_layout) const {
  if (is_tuple() || is_buffer()) {
    out += is_buffer() ? "b(" : "(";
    for (int64_t i = 0; i < tuple_size(); ++i) {
      if (i > 0) out += ", ";
      if (i > 0 && i % 5 == 0) absl::StrAppend(&out, "/*index=", i, "*/");
      element(i).AppendTo(out, with_layout);
    }
    out += ')';
    return;
  }
  absl::StrAppend(&out, Spelling(element_type()), "[");
  for (int64_t i = 0; i < rank(); ++i) {
    if (i > 0) out += ',';
    if (dimension(i) == kUnbounded) {
      out += '?';
    } else {
      absl::StrAppend(&out, is_dynamic_dimension(i) ? "<=" : "", dimension(i));
    }
  }
  out += ']';
  if (with_layout && layout()) out += layout()->ToString();
}

template <typename SameArray>
bool Shape::Match(const Shape& a, const Shape& b, const SameArray& same_array) {
  if (a.data_ == b.data_) return true;
  if (a.hash() != b.hash() || a.element_type() != b.element_type()) return false;
  if (a.is_array()) return a.dimensions() == b.dimensions() && same_array(*a.data_, *b.data_);
  return absl::c_equal(a.elements(), b.elements(),
                       [&](const Shape& x, const Shape& y) { return Match(x, y, same_array); });
}

bool Shape::EqualsCopy(const Shape& other) const {
  return Match(*this, other, [](const Data& x, const Data& y) {
    return x.dynamic == y.dynamic && x.layout == y.layout;
  });
}

bool EqualIgnoringLayout(const Shape& a, const Shape& b) {
  return Shape::Match(a, b, [](const auto& x, const auto& y) { return x.dynamic == y.dynamic; });
}

bool Compatible(const Shape& a, const Shape& b) {
  return Shape::Match(a, b, [](const auto&, const auto&) { return true; });
}

bool EqualInMemory(const Shape& a, const Shape& b) {
  return Shape::Match(a, b, [](const auto& x, const auto& y) {
    if (x.dynamic != y.dynamic) return false;
    if (x.layout.has_value() == y.layout.has_value()) return x.layout == y.layout;
    return (x.layout ? *x.layout : *y.layout) == Layout::Default(std::ssize(x.dimensions));
  });
}

}  // namespace hloscope
