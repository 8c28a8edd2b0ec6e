#include "core/ir/op/custom_calls.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "core/ir/op/work.h"

namespace hloscope {
namespace {

using Operands = absl::Span<const Shape>;

bool GivesOperand(Operands operands, const Shape& result) {
  return operands.size() == 1 && Compatible(result, operands[0]);
}

bool GivesOperands(Operands operands, const Shape& result) {
  return operands.size() == 1
             ? GivesOperand(operands, result)
             : Compatible(result, Shape::Tuple({operands.begin(), operands.end()}));
}

bool GivesNoArray(Operands, const Shape& result) {
  bool none = true;
  result.ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) { none &= leaf.is_token(); });
  return none;
}

bool FitsPadToStatic(Operands operands, const Shape& result) {
  return operands.size() == 1 && operands[0].is_array() &&
         Compatible(result, PadToStaticShape(operands[0]));
}

bool FitsSliceToDynamic(Operands operands, const Shape& result) {
  return result.is_array() &&
         Compatible(Shape::Tuple({operands.begin(), operands.end()}), PadToStaticShape(result));
}

bool FitsTopK(Operands operands, const Shape& result) {
  if (operands.size() != 1) return false;
  const Shape& array = operands[0];
  if (array.rank() == 0 || result.tuple_size() != 2 || result.element(0).rank() != array.rank() ||
      IsComplex(array.element_type())) {
    return false;
  }
  const int64_t k = result.element(0).dimensions().back();
  const Shape values = array.WithDimension(array.rank() - 1, k);
  return k <= array.dimensions().back() &&
         Compatible(result, Shape::Tuple({values, values.WithElementType(ElementType::kS32)}));
}

double OnlyMovesData(const HloInstruction&) { return 0; }

// clang-format off
constexpr CustomCallInfo kCustomCalls[] = {
    {"Sharding",                                CustomCall::kMarker,         GivesOperands,      nullptr},
    {"annotate_device_placement",               CustomCall::kMarker,         GivesOperands,      nullptr},
    {"xla.sdy.FuncResultSharding",              CustomCall::kMarker,         GivesOperands,      nullptr},
    {"xla.sdy.PropagationBarrier",              CustomCall::kMarker,         GivesOperands,      nullptr},
    {"xla.sdy.ShardingGroup",                   CustomCall::kNoResult,       GivesNoArray,       nullptr, true},
    {"xla.sdy.GlobalToLocalShape",              CustomCall::kManualBoundary, GivesOperands,      nullptr},
    {"xla.sdy.LocalToGlobalShape",              CustomCall::kManualBoundary, GivesOperands,      nullptr},
    {"SetBound",                                CustomCall::kSetBound,       GivesOperand,       nullptr},
    {"PadToStatic",                             CustomCall::kPadToStatic,    FitsPadToStatic,    OnlyMovesData},
    {"SliceToDynamic",                          CustomCall::kSliceToDynamic, FitsSliceToDynamic, OnlyMovesData},
    {"TopK",                                    CustomCall::kTopK,           FitsTopK,           TopKOperations},
    // jax.debug.print, and the other callbacks into Python if they give nothing back.
    {"xla_python_cpu_callback",                 CustomCall::kNoResult,       GivesNoArray,       nullptr},
    {"xla_python_gpu_callback",                 CustomCall::kNoResult,       GivesNoArray,       nullptr},
    {"xla_ffi_python_cpu_callback",             CustomCall::kNoResult,       GivesNoArray,       nullptr},
    {"xla_ffi_python_gpu_callback",             CustomCall::kNoResult,       GivesNoArray,       nullptr},
    {"xla_ffi_partitioned_python_cpu_callback", CustomCall::kNoResult,       GivesNoArray,       nullptr},
    {"xla_ffi_partitioned_python_gpu_callback", CustomCall::kNoResult,       GivesNoArray,       nullptr},
};
// clang-format on

}  // namespace

const CustomCallInfo* FindCustomCall(const HloInstruction& instruction) {
  const auto* attributes = instruction.attributes().get_if<CustomCallAttributes>();
  if (attributes == nullptr) return nullptr;
  const auto* row = std::ranges::find(kCustomCalls, absl::string_view(attributes->target),
                                      &CustomCallInfo::target);
  return row == std::end(kCustomCalls) ? nullptr : row;
}

bool IsCustomCall(const HloInstruction& instruction, CustomCall meaning) {
  const CustomCallInfo* row = FindCustomCall(instruction);
  return row != nullptr && row->meaning == meaning;
}

bool FitsItsTarget(const HloInstruction& instruction) {
  const CustomCallInfo* row = FindCustomCall(instruction);
  if (row == nullptr) return false;
  std::vector<Shape> operands;
  for (const HloInstruction* operand : instruction.operands()) operands.push_back(operand->shape());
  return row->fits(operands, instruction.shape());
}

bool IsMarker(const HloInstruction& instruction) {
  return IsCustomCall(instruction, CustomCall::kMarker) && instruction.operand_count() == 1 &&
         FitsItsTarget(instruction);
}

absl::string_view TargetOf(CustomCall meaning) {
  return std::ranges::find(kCustomCalls, meaning, &CustomCallInfo::meaning)->target;
}

Shape PadToStaticShape(const Shape& array) {
  std::vector<Shape> parts(1 + array.rank(), Shape::Scalar(ElementType::kS32));
  parts[0] = array.WithoutDynamicDimensions();
  return Shape::Tuple(std::move(parts));
}

}  // namespace hloscope
