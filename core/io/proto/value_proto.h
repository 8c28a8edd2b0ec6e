#pragma once

// Shapes and literals, to and from their messages.

#include <absl/status/statusor.h>

#include "core/ir/literal/literal.h"
#include "core/ir/op/attribute_values.h"
#include "core/ir/shape/shape.h"
#include "proto/values.pb.h"

namespace hloscope {

template <typename Repeated>
Dims ToDims(const Repeated& values) {
  return Dims(values.begin(), values.end());
}

template <typename Range, typename Repeated>
void AddAll(const Range& values, Repeated* target) {
  for (const auto value : values) target->Add(static_cast<typename Repeated::value_type>(value));
}

// Messages spell out the permutation that text leaves off.
inline Dims PermutationOf(const DeviceArray& array) {
  return array.iota_permutation.empty() ? IotaDims(std::ssize(array.iota_dimensions))
                                        : array.iota_permutation;
}

absl::StatusOr<Shape> FromProto(const wire::ShapeProto& proto);
void ToProto(const Shape& shape, wire::ShapeProto* proto);

absl::StatusOr<Literal> FromProto(const wire::LiteralProto& proto);
void ToProto(const Literal& literal, wire::LiteralProto* proto);

// Reads one value of XLA's raw form from the start of `raw`, and drops it from there: the length
// of a ShapeProto in eight bytes, that message, and each array's dynamic sizes and elements.
// Elements narrower than a byte are packed, from the low bits up.
absl::StatusOr<Literal> TakeRawLiteral(absl::string_view& raw);

}  // namespace hloscope
