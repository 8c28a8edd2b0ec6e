#include "core/ir/flow/value_tracer.h"

#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/limits.h"

namespace hloscope {
namespace {

// JAX leaves a conversion of a weakly typed constant here and there. Nested calls could chain
// exponentially many.
constexpr size_t kMaxConversions = 16;

// What `caller` passes for a part of one of its callee's parameters.
std::optional<ValuePart> ArgumentFor(const HloInstruction& caller, const ValuePart& part) {
  if (part.instruction->opcode() != Opcode::kParameter) return std::nullopt;
  const auto callee = absl::c_find(caller.callees(), part.instruction->parent());
  const std::optional<int64_t> number =
      ArgumentNumber({&caller, static_cast<int32_t>(callee - caller.callees().begin())},
                     part.instruction->parameter_number());
  if (!number) return std::nullopt;
  return ValuePart{caller.operand(*number), part.index};
}

// Most values are plainly made where they stand, which is not worth remembering.
bool MayHandOn(const ValuePart& part) {
  return !part.instruction->callees().empty() || HandedOnFrom(part).has_value();
}

std::optional<int64_t> ScalarAt(const Literal* literal, DimSpan index) {
  if (literal == nullptr || !literal->shape().HasSubshape(index)) return std::nullopt;
  for (const int64_t step : index) literal = &literal->elements()[step];
  const ElementType type = literal->element_type();
  if (!(IsInteger(type) || type == ElementType::kPred) || literal->element_count() != 1) {
    return std::nullopt;
  }
  return literal->GetInteger(0);
}

}  // namespace

CalledValue CalledValue::Operand(int64_t number) const {
  const bool exists = part.instruction != nullptr && number < part.instruction->operand_count();
  return {{exists ? part.instruction->operand(number) : nullptr}, callers};
}

std::optional<ValuePart> ValueTracer::StepBack(const ValuePart& part) {
  const HloInstruction& instruction = *part.instruction;
  const ShapeIndex& index = part.index;
  if (std::optional<ValuePart> source = HandedOnFrom(part)) return source;
  if (depth_ >= kMaxNesting) return std::nullopt;
  if (IsPlainCall(instruction)) {
    return ArgumentFor(instruction, Source({instruction.callee()->root(), index}));
  }
  if (IsWellFormedLoop(instruction) && IsInvariant(instruction, index)) {
    return ValuePart{instruction.operand(0), index};
  }
  return std::nullopt;
}

ValuePart ValueTracer::Source(ValuePart part) {
  ++depth_;
  std::vector<ValuePart> trail;
  while (MayHandOn(part)) {
    if (const auto known = sources_.find(part); known != sources_.end()) {
      part = known->second;
      break;
    }
    std::optional<ValuePart> previous = StepBack(part);
    trail.push_back(part);
    if (!previous) break;
    part = *std::move(previous);
  }
  for (ValuePart& each : trail) sources_.emplace(std::move(each), part);
  --depth_;
  return part;
}

bool ValueTracer::IsInvariant(const HloInstruction& loop, const ShapeIndex& slot) {
  const HloComputation& body = *loop.while_body();
  return Source({body.root(), slot}) == ValuePart{body.parameter(0), slot};
}

CalledValue ValueTracer::Origin(CalledValue value) {
  while (value.part.instruction != nullptr && value.callers.size() < kMaxNesting) {
    value.part = Source(value.part);
    const HloInstruction& maker = *value.part.instruction;
    if (IsPlainCall(maker)) {
      value.callers.push_back(&maker);
      value.part.instruction = maker.callee()->root();
      continue;
    }
    const Instructions& callers = value.callers.empty() ? maker.parent()->callers() : value.callers;
    if (value.callers.empty() && callers.size() != 1) break;
    const HloInstruction& caller = *callers.back();
    std::optional<ValuePart> argument = ArgumentFor(caller, value.part);
    if (!argument || (caller.opcode() == Opcode::kWhile &&
                      !(IsWellFormedLoop(caller) && IsInvariant(caller, value.part.index)))) {
      break;
    }
    value.part = *std::move(argument);
    if (!value.callers.empty()) value.callers.pop_back();
  }
  return value;
}

CalledValue ValueTracer::ElementOrigin(CalledValue value) {
  value = Origin(std::move(value));
  for (size_t i = 0; i < kMaxConversions && value.part.instruction != nullptr &&
                     KeepsElements(*value.part.instruction);
       ++i) {
    value = Origin(value.Operand(0));
  }
  return value;
}

std::optional<int64_t> ValueTracer::ConstantOf(CalledValue value) {
  std::vector<ElementType> conversions;
  for (value = Origin(std::move(value));
       value.part.instruction != nullptr && value.part.instruction->opcode() == Opcode::kConvert &&
       IsInteger(value.part.instruction->shape().element_type());
       value = Origin(value.Operand(0))) {
    if (conversions.size() == kMaxConversions) return std::nullopt;
    conversions.push_back(value.part.instruction->shape().element_type());
  }
  if (value.part.instruction == nullptr) return std::nullopt;
  std::optional<int64_t> number = ScalarAt(value.part.instruction->literal(), value.part.index);
  for (auto type = conversions.rbegin(); number && type != conversions.rend(); ++type) {
    number = Literal::IntegerScalar(*type, *number).GetInteger(0);
  }
  return number;
}

std::optional<double> ValueTracer::UniformOf(CalledValue value) {
  std::vector<ElementType> types;
  for (value = Origin(std::move(value));; value = Origin(value.Operand(0))) {
    const Op maker = value.part.instruction;
    if (maker == nullptr || types.size() == kMaxConversions) return std::nullopt;
    types.push_back(maker->shape().element_type());
    if (!IsFloat(types.back()) && !IsInteger(types.back())) return std::nullopt;
    if (!KeepsElements(*maker)) break;
  }
  const Literal* literal = value.part.instruction->literal();
  if (literal == nullptr || !literal->IsSplat()) return std::nullopt;
  double number = literal->GetDouble(0);
  for (auto type = types.rbegin(); type != types.rend(); ++type) {
    const double converted = Literal::Scalar(*type, number).GetDouble(0);
    if (IsInteger(*type) && converted != number) return std::nullopt;  // It may wrap.
    number = converted;
  }
  return number;
}

std::optional<ValueTracer::Increment> ValueTracer::IncrementOf(const HloInstruction& loop,
                                                               const ShapeIndex& slot) {
  if (!loop.shape().HasSubshape(slot) || !loop.shape().Subshape(slot).is_scalar()) {
    return std::nullopt;
  }
  const HloComputation& body = *loop.while_body();
  const CalledValue next = Origin({{body.root(), slot}, {&loop}});
  const Opcode opcode = next.part.instruction->opcode();
  if (opcode != Opcode::kAdd && opcode != Opcode::kSubtract) return std::nullopt;
  for (const int64_t side : {0, 1}) {
    if (side == 1 && opcode == Opcode::kSubtract) break;
    if (Origin(next.Operand(side)).part == ValuePart{body.parameter(0), slot}) {
      return Increment{next.Operand(1 - side), opcode == Opcode::kSubtract};
    }
  }
  return std::nullopt;
}

std::optional<int64_t> ValueTracer::StepOf(const HloInstruction& loop, const ShapeIndex& slot) {
  const std::optional<Increment> increment = IncrementOf(loop, slot);
  if (!increment || !IsInteger(loop.shape().Subshape(slot).element_type())) return std::nullopt;
  const std::optional<int64_t> amount = ConstantOf(increment->amount);
  if (!amount || !increment->subtracts) return amount;
  return static_cast<int64_t>(-static_cast<uint64_t>(*amount));
}

std::optional<double> ValueTracer::FloatStepOf(const HloInstruction& loop, const ShapeIndex& slot) {
  const std::optional<Increment> increment = IncrementOf(loop, slot);
  if (!increment || !IsFloat(loop.shape().Subshape(slot).element_type())) return std::nullopt;
  const std::optional<double> amount = UniformOf(increment->amount);
  return amount && increment->subtracts ? -*amount : amount;
}

}  // namespace hloscope
