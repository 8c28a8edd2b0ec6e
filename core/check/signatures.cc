#include "core/check/signatures.h"

#include <utility>

#include "core/ir/build/builder.h"

namespace hloscope {
namespace {

bool IsSameOrFlat(const Shape& flat, const Shape& original) {
  return Compatible(flat, original) ||
         (original.is_tuple() && Compatible(flat.is_tuple() ? flat : Shape::Tuple({flat}),
                                            Shape::Tuple(original.Leaves())));
}

void TakeApart(HloBuilder& b, Op value, Instructions& leaves) {
  if (!value->shape().is_tuple()) return leaves.push_back(value);
  for (int64_t i = 0; i < value->shape().tuple_size(); ++i)
    TakeApart(b, b.GetTupleElement(value, i), leaves);
}

// Takes the leaves from the front.
Op PutTogether(HloBuilder& b, const Shape& shape, InstructionSpan& leaves) {
  if (!shape.is_tuple()) return std::exchange(leaves, leaves.subspan(1))[0];
  Instructions elements;
  for (const Shape& element : shape.elements()) elements.push_back(PutTogether(b, element, leaves));
  return b.Tuple(elements);
}

}  // namespace

bool CanStandIn(const ProgramShape& flat, const ProgramShape& original) {
  return IsSameOrFlat(Shape::Tuple(flat.parameters), Shape::Tuple(original.parameters)) &&
         IsSameOrFlat(flat.result, original.result);
}

std::shared_ptr<const HloModule> WithTuplesOf(const ProgramShape& original,
                                              std::shared_ptr<const HloModule> module) {
  const ProgramShape flat = module->entry()->Signature();
  const bool takes_the_same =
      Compatible(Shape::Tuple(flat.parameters), Shape::Tuple(original.parameters));
  if ((takes_the_same && Compatible(flat.result, original.result)) || !CanStandIn(flat, original))
    return module;
  std::shared_ptr<HloModule> clone = module->Clone();
  clone->mutable_header().input_output_aliases.clear();
  clone->mutable_header().buffer_donors.clear();
  HloBuilder b(*clone, "with_tuples");
  Instructions arguments;
  for (const Shape& shape : original.parameters) {
    const Op parameter = b.Parameter(shape);
    takes_the_same ? arguments.push_back(parameter) : TakeApart(b, parameter, arguments);
  }
  Instructions results;
  TakeApart(b, b.Call(clone->entry(), arguments), results);
  if (!b.status().ok()) return module;
  InstructionSpan rest = results;
  return b.FinishAsEntry(PutTogether(b, original.result, rest)).ok() ? clone : module;
}

}  // namespace hloscope
