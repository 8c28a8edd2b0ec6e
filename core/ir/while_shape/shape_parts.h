#pragma once

// Comparing two versions of a shape, part by part. Private to this folder.

#include <vector>

#include "core/ir/shape/shape.h"

namespace hloscope::while_shape {

// The paths of the smallest parts in which the two differ, depth first.
std::vector<ShapeIndex> ChangedParts(const Shape& before, const Shape& after);

// `target`, with the parts that changed from `before` to `after` changed likewise. Shapes that must
// agree may still differ in layouts and `<=` marks, and this leaves the other parts' alone.
Shape CarryChange(const Shape& target, const Shape& before, const Shape& after);

// `shape`, in which each array without a layout has that of the same array of `model`: the default
// if their ranks differ, and none if `model` has none.
Shape WithLayoutsLike(const Shape& shape, const Shape& model);

}  // namespace hloscope::while_shape
