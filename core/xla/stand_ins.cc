#include "core/xla/stand_ins.h"

#include <cstdint>

#include "core/base/status_macros.h"
#include "core/eval/inputs.h"
#include "core/ir/rewrite/rewriter.h"

namespace hloscope {
namespace {

constexpr Rule kStandIn = {"stand-in"};
// Every stage of the recording spells them out.
constexpr int64_t kMaxStandInElements = 1 << 16;

Op AddStandIn(HloBuilder& builder, const InputMaker& maker, Op elided, const ShapeIndex& index) {
  const Shape& shape = elided->shape().Subshape(index);
  if (shape.is_tuple()) {
    Instructions elements;
    for (int64_t i = 0; i < shape.tuple_size(); ++i) {
      elements.push_back(AddStandIn(builder, maker, elided, Joined({index, {i}})));
    }
    return builder.Tuple(elements);
  }
  if (!shape.is_array()) return builder.Constant(Literal::Token());
  const SeededArray values = maker.ArrayOf(*elided, index, /*seed=*/0, InputStyle::kOrdinary);
  if (shape.element_count() <= kMaxStandInElements) return builder.Constant(values.Whole());
  return builder.Broadcast(builder.Reshape(builder.Constant(values.At({0})), {}),
                           shape.dimensions());
}

}  // namespace

absl::StatusOr<std::unique_ptr<HloModule>> WithStandInConstants(const HloModule& module) {
  const InputMaker maker(module);
  std::unique_ptr<HloModule> clone = module.Clone();
  HLOSCOPE_RETURN_IF_ERROR(Rewriter(*clone).Run(kStandIn.name, [&](Rewriter& rewriter) {
    for (const Op elided : module.instructions()) {
      if (!elided->IsElidedConstant()) continue;
      const Op copy = clone->Find(elided->id());
      HLOSCOPE_RETURN_IF_ERROR(rewriter.Apply(kStandIn, copy, "", [&](Edit& edit) {
        edit.Replace(copy, AddStandIn(edit.builder(), maker, elided, {}));
      }));
    }
    return absl::OkStatus();
  }));
  return clone;
}

}  // namespace hloscope
