#include "core/check/places/regrouping.h"

#include <algorithm>
#include <optional>

#include "core/eval/kernels/scalar_function.h"

namespace hloscope::places {
namespace {

struct Fold {
  bool operator==(const Fold&) const = default;

  Opcode opcode;
  Literal initial;
};

// None unless neither the order of the terms matters, nor how often the initial value is used.
std::optional<Fold> FoldOf(const HloInstruction& op) {
  const Literal* initial = op.operand(1)->literal();
  if (op.operand_count() != 2 || initial == nullptr) return std::nullopt;
  const eval::ScalarFunction reducer(*op.callee(), nullptr);
  const std::optional<Opcode> opcode = reducer.associative_op();
  const ElementType type = op.shape().element_type();
  if (reducer.input_type(0) != type || op.operand(0)->shape().element_type() != type)
    return std::nullopt;
  const bool is_harmless = opcode == Opcode::kMaximum || opcode == Opcode::kMinimum ||
                           (opcode == Opcode::kAdd && initial->GetComplex(0) == 0.0);
  return is_harmless ? std::optional(Fold{*opcode, *initial}) : std::nullopt;
}

// Whether each element is in exactly one window, and no window spans a dimension that is kept.
bool TilesAlong(const HloInstruction& op, DimSpan reduced) {
  const Window& window = op.attributes<WindowAttributes>().window;
  for (int64_t d = 0; d < std::ssize(window); ++d) {
    const WindowDimension& each = window[d];
    const bool tiles = each.stride == each.size && each.base_dilation == 1 &&
                       each.window_dilation == 1 && each.padding_low >= 0 &&
                       each.padding_high >= 0 &&
                       op.shape().dimension(d) * each.size >=
                           each.padding_low + op.operand(0)->shape().dimension(d);
    if (std::ranges::count(reduced, d) > 0 ? !tiles : each != WindowDimension()) return false;
  }
  return true;
}

struct WholeReduction {
  bool operator==(const WholeReduction&) const = default;

  int64_t parameter;
  Dims kept;
  Fold fold;
};

std::optional<WholeReduction> ReductionOf(const HloModule& side) {
  const HloInstruction& root = *side.entry()->root();
  const std::optional<Fold> fold = root.opcode() == Opcode::kReduce ? FoldOf(root) : std::nullopt;
  if (!fold) return std::nullopt;
  Op terms = root.operand(0);
  while (terms->opcode() == Opcode::kReduceWindow && FoldOf(*terms) == fold &&
         TilesAlong(*terms, root.dimensions())) {
    terms = terms->operand(0);
  }
  if (terms->opcode() != Opcode::kParameter || terms->shape().is_dynamic()) return std::nullopt;
  return WholeReduction{terms->parameter_number(),
                        OtherDims(terms->shape().rank(), root.dimensions()), *fold};
}

}  // namespace

bool OnlyRegroupsAReduction(const HloModule& before, const HloModule& after) {
  const std::optional<WholeReduction> first = ReductionOf(before);
  return first && first == ReductionOf(after);
}

}  // namespace hloscope::places
