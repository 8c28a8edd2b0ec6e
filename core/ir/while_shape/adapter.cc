#include "core/ir/while_shape/adapter.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/ir/while_shape/shape_parts.h"

namespace hloscope::while_shape {
namespace {

using enum Opcode;

struct Stage {
  Opcode opcode;
  Shape result;
};
using Stages = std::vector<Stage>;

// Cuts, then pads, an array of the same rank to `sizes`.
void Resize(Shape& shape, const Dims& sizes, Stages& stages) {
  Dims common = sizes;
  for (int64_t i = 0; i < shape.rank(); ++i) common[i] = std::min(sizes[i], shape.dimension(i));
  if (common != shape.dimensions()) stages.push_back({kSlice, shape.WithDimensions(common)});
  shape = shape.WithDimensions(sizes);
  if (common != sizes) stages.push_back({kPad, shape});
}

// The one account of what an adapter between two arrays is made of.
std::optional<Stages> StagesFor(Shape shape, const Shape& to, Resizing resizing) {
  if (!shape.is_array() || !to.is_array()) return std::nullopt;
  Stages stages;
  const auto add = [&](Opcode opcode, Shape result) {
    shape = std::move(result);
    stages.push_back({opcode, shape});
  };
  if (shape.element_type() != to.element_type()) {
    add(kConvert, shape.WithElementType(to.element_type()));
  }
  if (!EqualIgnoringLayout(shape, to)) {
    // Moving the elements of a dynamic array about would mix its padding in with them.
    const bool keeps_elements = shape.element_count() == to.element_count() && !to.is_dynamic();
    if (shape.is_dynamic() || to.IsUnbounded() ||
        (!keeps_elements && resizing == Resizing::kForbidden)) {
      return std::nullopt;
    }
    if (shape.rank() != to.rank() && shape.element_count() != to.element_count()) {
      if (shape.rank() != 1) add(kReshape, shape.WithDimensions({shape.element_count()}));
      Resize(shape, {to.element_count()}, stages);
    }
    if (shape.element_count() != to.element_count()) {
      Resize(shape, to.dimensions(), stages);
    } else if (shape.dimensions() != to.dimensions()) {
      add(kReshape, shape.WithDimensions(to.dimensions()));
    }
    for (int64_t i = 0; i < to.rank(); ++i) {
      if (to.is_dynamic_dimension(i)) add(kSetDimensionSize, shape.WithDynamicDimension(i));
    }
  }
  if (!EqualInMemory(shape, to)) add(kCopy, shape.WithLayout(to.LayoutOrDefault()));
  return stages;
}

// `original` is the adapter's input: a dimension that becomes dynamic starts out at its size.
Op BuildStage(HloBuilder& builder, Op value, const Stage& stage, const Shape& original) {
  const Shape& from = value->shape();
  const Shape& to = stage.result;
  switch (stage.opcode) {
    case kSlice: {
      SliceAttributes slice;
      for (const int64_t size : to.dimensions()) slice.ranges.push_back({0, size});
      return builder.Add(kSlice, {value}, std::move(slice), to);
    }
    case kPad: {
      PadAttributes pad;
      for (int64_t i = 0; i < to.rank(); ++i) {
        pad.padding.push_back({0, to.dimension(i) - from.dimension(i)});
      }
      return builder.Add(kPad, {value, builder.Scalar(to.element_type(), 0)}, std::move(pad), to);
    }
    case kSetDimensionSize: {
      int64_t i = 0;
      while (from.is_dynamic_dimension(i) == to.is_dynamic_dimension(i)) ++i;
      const bool was_padded =
          original.rank() == to.rank() && original.element_count() != to.element_count();
      const int64_t size = std::min(to.dimension(i), (was_padded ? original : to).dimension(i));
      return builder.SetDimensionSize(value, builder.IntegerScalar(ElementType::kS32, size), i);
    }
    default:
      return builder.Add(stage.opcode, {value}, Attributes::DefaultFor(stage.opcode), to);
  }
}

}  // namespace

std::optional<std::string> DescribeAdapter(const Shape& from, const Shape& to, Resizing resizing) {
  std::vector<Opcode> opcodes;
  for (const ShapeIndex& index : ChangedParts(from, to)) {
    const std::optional<Stages> stages =
        StagesFor(from.Subshape(index), to.Subshape(index), resizing);
    if (!stages) return std::nullopt;
    for (const Stage& stage : *stages) {
      if (!absl::c_linear_search(opcodes, stage.opcode)) opcodes.push_back(stage.opcode);
    }
  }
  std::string words;
  for (size_t i = 0; i < opcodes.size(); ++i) {
    const absl::string_view joint = i + 1 == opcodes.size() ? " and " : ", ";
    absl::StrAppend(&words, i == 0 ? "" : joint, "a ", Spelling(opcodes[i]));
  }
  return words;
}

Op BuildAdapter(HloBuilder& builder, Op value, const Shape& to) {
  const Shape from = value->shape();
  if (EqualInMemory(from, to) || !builder.status().ok()) return value;
  if (to.is_tuple()) {
    Instructions elements;
    for (int64_t i = 0; i < to.tuple_size(); ++i) {
      const Op element =
          value->opcode() == kTuple ? value->operand(i) : builder.GetTupleElement(value, i);
      const bool changes = from.element(i) != to.element(i);
      elements.push_back(changes ? BuildAdapter(builder, element, to.element(i)) : element);
    }
    return builder.Tuple(elements);
  }
  for (const Stage& stage : StagesFor(from, to, Resizing::kAllowed).value_or(Stages())) {
    if (builder.status().ok()) value = BuildStage(builder, value, stage, from);
  }
  return value;
}

}  // namespace hloscope::while_shape
