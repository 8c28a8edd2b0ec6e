// Ops that rearrange elements without computing new ones.

#include "core/base/wording.h"
#include "core/ir/inference/op_check.h"

namespace hloscope::inference {
namespace {

Inferred InferBroadcast(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape declared, op.DeclaredArray());
  const Dims& places = op.get<DimensionsAttributes>().dimensions;
  HLOSCOPE_RETURN_IF_ERROR(op.RequireOnePerDimension(0, places.size(), "dimension number"));
  HLOSCOPE_RETURN_IF_ERROR(CheckDimensionList("dimensions", places, declared.rank()));
  Extents extents = ExtentsOf(declared);
  for (int64_t i = 0; i < op[0].rank(); ++i) {
    Extent& extent = extents[places[i]];
    if (!SizesAgree(op[0].dimension(i), extent.size)) {
      return Invalid(
          "changes the size of a dimension\n"
          "dimension %d of %s is %d, but dimension %d of the result (%s) is %d",
          i, op.Describe(0), op[0].dimension(i), places[i], Brief(declared), extent.size);
    }
    extent = Merge(extent, ExtentOf(op[0], i));
  }
  return ArrayOf(op.type(0), extents);
}

Inferred InferReshape(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape declared, op.DeclaredArray());
  if (declared.element_count() != op[0].element_count() && !declared.IsUnbounded() &&
      !op[0].IsUnbounded()) {
    return Invalid("changes the number of elements\n%s has %s, but the result (%s) has %s",
                   op.Describe(0), GroupDigits(op[0].element_count()), Brief(declared),
                   GroupDigits(declared.element_count()));
  }
  return ArrayOf(op.type(0), ExtentsOf(declared));
}

Inferred InferDynamicReshape(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(Shape result, InferReshape(op));
  if (op.count() - 1 != result.rank()) {
    return Invalid("has %s for a result of rank %d", Count(op.count() - 1, "size"), result.rank());
  }
  for (int64_t i = 1; i < op.count(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireShape(i, Shape::Scalar(ElementType::kS32), "each size"));
  }
  return result;
}

Inferred InferTranspose(const Op& op) {
  const Dims& order = op.get<DimensionsAttributes>().dimensions;
  HLOSCOPE_RETURN_IF_ERROR(op.RequireOnePerDimension(0, order.size(), "dimension number"));
  HLOSCOPE_RETURN_IF_ERROR(CheckDimensionList("dimensions", order, op[0].rank()));
  return ArrayOf(op.type(0), ExtentsOf(op[0], order));
}

Inferred InferReverse(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(
      CheckDimensionList("dimensions", op.get<DimensionsAttributes>().dimensions, op[0].rank()));
  return op[0].WithoutLayouts();
}

Inferred InferConcatenate(const Op& op) {
  const int64_t along = op.get<DimensionAttributes>().dimension;
  HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(0, along));
  Extents extents = ExtentsOf(op[0]);
  absl::int128 total = 0;
  bool unbounded = false;
  for (int64_t i = 0; i < op.count(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameType(0, i));
    if (op[i].rank() != op[0].rank()) return op.Disagree("joins arrays of different ranks", 0, i);
    for (int64_t d = 0; d < op[0].rank(); ++d) {
      if (d == along) continue;
      HLOSCOPE_RETURN_IF_ERROR(
          op.RequireSameSize(0, d, i, d, "joins arrays that differ in another dimension"));
      extents[d] = Merge(extents[d], ExtentOf(op[i], d));
    }
    const Extent part = ExtentOf(op[i], along);
    extents[along].dynamic |= part.dynamic;
    unbounded |= part.unbounded();
    total += part.size;
  }
  extents[along].size = Shape::kUnbounded;
  if (!unbounded) {
    HLOSCOPE_ASSIGN_OR_RETURN(extents[along].size, ResultSize(total, along));
  }
  return ArrayOf(op.type(0), extents);
}

Inferred InferSlice(const Op& op) {
  const std::vector<SliceRange>& ranges = op.get<SliceAttributes>().ranges;
  HLOSCOPE_RETURN_IF_ERROR(op.RequireOnePerDimension(0, ranges.size(), "range"));
  Extents extents = ExtentsOf(op[0]);
  for (int64_t i = 0; i < op[0].rank(); ++i) {
    const auto [start, limit, stride] = ranges[i];
    if (start < 0 || limit < start || stride < 1) {
      return Invalid("has the range [%d:%d:%d], which does not run forwards from 0 or later", start,
                     limit, stride);
    }
    if (!extents[i].unbounded() && limit > extents[i].size) {
      return Invalid(
          "reaches past the end of its operand\nthe range is [%d:%d], but dimension %d of %s is %d",
          start, limit, i, op.Describe(0), extents[i].size);
    }
    const int64_t size = limit == start ? 0 : (limit - start - 1) / stride + 1;
    extents[i] = {size, extents[i].dynamic && !extents[i].unbounded() && size > 1};
  }
  return ArrayOf(op.type(0), extents);
}

// The operands from `first` on: a scalar for each dimension or, as in old modules, one vector.
absl::Status CheckStarts(const Op& op, int64_t first) {
  const int64_t count = op.count() - first;
  const bool one_vector = count == 1 && op[first].rank() == 1;
  HLOSCOPE_RETURN_IF_ERROR(
      op.RequireOnePerDimension(0, one_vector ? op[first].dimension(0) : count, "start"));
  for (int64_t i = first; i < op.count(); ++i) {
    if (!IsInteger(op.type(i)) || !(one_vector || op[i].is_scalar())) {
      return op.Needs("an integer scalar as each start", i);
    }
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameType(first, i));
  }
  return absl::OkStatus();
}

bool FitsWithin(int64_t size, Extent whole) {
  return size >= 0 && (whole.unbounded() || size <= whole.size);
}

Inferred InferDynamicSlice(const Op& op) {
  const Dims& sizes = op.get<DynamicSliceAttributes>().sizes;
  HLOSCOPE_RETURN_IF_ERROR(CheckStarts(op, 1));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireOnePerDimension(0, sizes.size(), "slice size"));
  Extents extents = ExtentsOf(op[0]);
  for (int64_t i = 0; i < op[0].rank(); ++i) {
    if (!FitsWithin(sizes[i], extents[i])) {
      return Invalid("cuts a slice that does not fit its operand\nthe sizes are %s, but %s is %s",
                     Braced(sizes), op.Name(0), Brief(op[0]));
    }
    extents[i] = {sizes[i], extents[i].dynamic && sizes[i] == extents[i].size && sizes[i] > 1};
  }
  return ArrayOf(op.type(0), extents);
}

Inferred InferDynamicUpdateSlice(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(CheckStarts(op, 2));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireSameType(0, 1));
  bool fits = op[1].rank() == op[0].rank();
  for (int64_t i = 0; fits && i < op[0].rank(); ++i) {
    fits = ExtentOf(op[1], i).unbounded() || FitsWithin(op[1].dimension(i), ExtentOf(op[0], i));
  }
  if (!fits) return op.Disagree("has an update that does not fit its operand", 1, 0);
  return op[0];
}

Inferred InferPad(const Op& op) {
  const std::vector<PaddingDimension>& padding = op.get<PadAttributes>().padding;
  HLOSCOPE_RETURN_IF_ERROR(op.RequireShape(1, Shape::Scalar(op.type(0)), "its padding value"));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireOnePerDimension(0, padding.size(), "padding"));
  Extents extents = ExtentsOf(op[0]);
  for (int64_t i = 0; i < op[0].rank(); ++i) {
    const auto [low, high, interior] = padding[i];
    if (interior < 0) return Invalid("has the negative interior padding %d", interior);
    if (extents[i].unbounded()) continue;
    const absl::int128 size = extents[i].size;
    const absl::int128 gaps = size > 0 ? size - 1 : 0;
    HLOSCOPE_ASSIGN_OR_RETURN(extents[i].size, ResultSize(size + gaps * interior + low + high, i));
  }
  return ArrayOf(op.type(0), extents);
}

}  // namespace

Inferred InferMovement(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  switch (op.opcode()) {
    case Opcode::kBroadcast:
      return InferBroadcast(op);
    case Opcode::kReshape:
      return InferReshape(op);
    case Opcode::kDynamicReshape:
      return InferDynamicReshape(op);
    case Opcode::kTranspose:
      return InferTranspose(op);
    case Opcode::kReverse:
      return InferReverse(op);
    case Opcode::kConcatenate:
      return InferConcatenate(op);
    case Opcode::kSlice:
      return InferSlice(op);
    case Opcode::kDynamicSlice:
      return InferDynamicSlice(op);
    case Opcode::kDynamicUpdateSlice:
      return InferDynamicUpdateSlice(op);
    case Opcode::kPad:
      return InferPad(op);
    default:
      return absl::InternalError("has no rule of shape inference");
  }
}

}  // namespace hloscope::inference
