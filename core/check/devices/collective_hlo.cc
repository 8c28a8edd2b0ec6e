#include "core/check/devices/collective_hlo.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

Op InType(HloBuilder& b, Op array, ElementType type) {
  return array->shape().element_type() == type ? array : b.Convert(array, type);
}

Instructions OfMembers(InstructionSpan by_device, DimSpan group) {
  Instructions arrays;
  for (const int64_t device : group) arrays.push_back(by_device[device]);
  return arrays;
}

// In the reducer's own type, and in the order of the devices' numbers.
Op Reduced(HloBuilder& b, InstructionSpan by_device, Dims group, const HloComputation& reducer) {
  std::ranges::sort(group);
  const ElementType type = reducer.root()->shape().element_type();
  Op sum = nullptr;
  for (const Op array : OfMembers(by_device, group)) {
    const Op term = InType(b, array, type);
    sum = sum == nullptr ? term
                         : b.Add(Opcode::kMap, {sum, term},
                                 MapAttributes{IotaDims(term->shape().rank())}, {}, {&reducer});
  }
  return sum;
}

// What each member of one group gets.
Instructions WithinGroup(HloBuilder& b, const CollectiveMeaning& collective,
                         InstructionSpan by_device, const Dims& group,
                         const HloComputation* reducer) {
  const int64_t n = std::ssize(group);
  int64_t d = collective.dimension.value_or(0);
  Op whole = collective.reduces() ? Reduced(b, by_device, group, *reducer)
                                  : b.Concatenate(OfMembers(by_device, group), d);
  if (collective.opcode == Opcode::kAllReduce || collective.opcode == Opcode::kAllGather)
    return Instructions(n, whole);
  const Dims& sizes = by_device[0]->shape().dimensions();
  const int64_t block = sizes[d] / n;
  if (collective.opcode == Opcode::kAllToAll) {  // Its sender becomes a dimension, before d.
    Dims by_sender = sizes;
    by_sender.insert(by_sender.begin() + d++, n);
    whole = b.Reshape(whole, by_sender);
  }
  Instructions results;
  for (int64_t j = 0; j < n; ++j) {
    const Op own = b.SliceInDimension(whole, d, j * block, (j + 1) * block);
    results.push_back(collective.opcode == Opcode::kAllToAll ? b.Reshape(own, sizes) : own);
  }
  return results;
}

}  // namespace

absl::StatusOr<Instructions> WriteCollective(HloBuilder& b, const CollectiveMeaning& collective,
                                             absl::Span<const Instructions> operands, int64_t part,
                                             const Shape& shape, const HloComputation* reducer) {
  const Instructions& arrays = operands[0];
  const ElementType type = shape.element_type();
  Instructions results(arrays.size());
  for (size_t device = 0; device < collective.source_of.size(); ++device) {
    const int64_t source = collective.source_of[device];
    results[device] = source >= 0 ? InType(b, arrays[source], type)
                                  : b.Broadcast(b.Scalar(type, 0), shape.dimensions());
  }
  for (const Dims& group : collective.groups) {
    Instructions got;
    if (collective.exchanges_operands()) {
      for (const Instructions& operand : operands) got.push_back(operand[group[part]]);
    } else {
      got = WithinGroup(b, collective, arrays, group, reducer);
    }
    HLOSCOPE_RETURN_IF_ERROR(b.status());
    if (got[0]->shape().dimensions() != shape.dimensions()) {
      return Invalid("its %s has shapes that do not fit a group of %s",
                     Info(collective.opcode).spelling, Count(group.size(), "device"));
    }
    for (size_t j = 0; j < group.size(); ++j) {
      results[group[j]] = j > 0 && got[j] == got[0] ? results[group[0]] : InType(b, got[j], type);
    }
  }
  return results;
}

}  // namespace hloscope
