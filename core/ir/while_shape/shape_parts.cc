#include "core/ir/while_shape/shape_parts.h"

#include <utility>

namespace hloscope::while_shape {
namespace {

bool AreTuplesOfOneSize(const Shape& a, const Shape& b) {
  return a.is_tuple() && b.is_tuple() && a.tuple_size() == b.tuple_size();
}

void CollectChanges(const Shape& before, const Shape& after, ShapeIndex& index,
                    std::vector<ShapeIndex>& changes) {
  if (!AreTuplesOfOneSize(before, after)) {
    if (before != after) changes.push_back(index);
    return;
  }
  index.push_back(0);
  for (int64_t i = 0; i < before.tuple_size(); index.back() = ++i) {
    CollectChanges(before.element(i), after.element(i), index, changes);
  }
  index.pop_back();
}

}  // namespace

std::vector<ShapeIndex> ChangedParts(const Shape& before, const Shape& after) {
  std::vector<ShapeIndex> changes;
  ShapeIndex index;
  CollectChanges(before, after, index, changes);
  return changes;
}

Shape CarryChange(const Shape& target, const Shape& before, const Shape& after) {
  if (before == after) return target;
  if (!AreTuplesOfOneSize(before, after) || !AreTuplesOfOneSize(before, target)) return after;
  std::vector<Shape> elements;
  elements.reserve(target.tuple_size());
  for (int64_t i = 0; i < target.tuple_size(); ++i) {
    elements.push_back(CarryChange(target.element(i), before.element(i), after.element(i)));
  }
  return Shape::Tuple(std::move(elements));
}

Shape WithLayoutsLike(const Shape& shape, const Shape& model) {
  if (AreTuplesOfOneSize(shape, model)) {
    std::vector<Shape> elements;
    for (int64_t i = 0; i < shape.tuple_size(); ++i) {
      elements.push_back(WithLayoutsLike(shape.element(i), model.element(i)));
    }
    return Shape::Tuple(std::move(elements));
  }
  if (!model.HasAnyLayout() || shape.layout()) return shape;
  if (!shape.is_array() || shape.rank() != model.rank() || !model.is_array()) {
    return shape.WithMissingLayoutsFilled();
  }
  return shape.WithLayout(model.WithElementType(shape.element_type()).layout());
}

}  // namespace hloscope::while_shape
