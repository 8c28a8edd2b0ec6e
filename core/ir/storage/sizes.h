#pragma once

// How much of a device's memory a value takes. All of these saturate.

#include <cstdint>

#include "core/ir/shape/shape.h"

namespace hloscope {

// Where they saturate: a petabyte, of which an int64_t holds thousands.
inline constexpr int64_t kMostBlockBytes = int64_t{1} << 50;

// Of the elements of all its arrays. Types narrower than a byte take one, unless E(bits) packs
// them.
int64_t DataBytes(const Shape& shape);

// Of the one block that holds it: an array with the padding of its tiles and its dynamic sizes, or
// a tuple's table of pointers without what they point to.
int64_t BlockBytes(const Shape& shape);

}  // namespace hloscope
