#include "core/analysis/dynamic/dynamic_dimensions.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>

#include "core/analysis/dynamic/dimension_flow.h"
#include "core/base/status_macros.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/inference/shape_inference.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

using Dimensions = std::vector<DynamicDimension>;
using Kind = DynamicSize::Kind;

// The marked dimensions of `shape`, with sizes that arrive with `op`.
Dimensions Arriving(Op op, const Shape& shape) {
  Dimensions dimensions;
  if (!shape.is_dynamic()) return dimensions;
  shape.ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
    for (int64_t d = 0; d < leaf.rank(); ++d) {
      if (leaf.is_dynamic_dimension(d))
        dimensions.push_back({index, d, {Kind::kArrives, op, index, d}});
    }
  });
  return dimensions;
}

// Null if that dimension is static.
const DynamicSize* FindSize(absl::Span<const DynamicDimension> dimensions, const ShapeIndex& index,
                            int64_t dimension) {
  const auto found = absl::c_partition_point(dimensions, [&](const DynamicDimension& each) {
    return each.index != index ? each.index < index : each.dimension < dimension;
  });
  const bool is_there =
      found != dimensions.end() && found->index == index && found->dimension == dimension;
  return is_there ? &found->size : nullptr;
}

// `dimensions` are those under `shape`, which is `depth` tuples down.
Shape Mark(const Shape& shape, absl::Span<const DynamicDimension> dimensions, size_t depth) {
  if (dimensions.empty()) return shape;
  if (shape.is_array()) {
    Shape marked = shape;
    for (const DynamicDimension& each : dimensions)
      marked = marked.WithDynamicDimension(each.dimension);
    return marked;
  }
  std::vector<Shape> elements = shape.elements();
  while (!dimensions.empty()) {
    const int64_t i = dimensions.front().index[depth];
    size_t count = 1;
    while (count < dimensions.size() && dimensions[count].index[depth] == i) ++count;
    elements[i] = Mark(elements[i], dimensions.first(count), depth + 1);
    dimensions.remove_prefix(count);
  }
  return Shape::Tuple(std::move(elements));
}

bool MakesDynamicValue(Op op) {
  return op->shape().is_dynamic() || op->opcode() == Opcode::kSetDimensionSize;
}

}  // namespace

// Visits the module, callees first, until no call adds a mark to a parameter. Where the text marks
// its parameters truly, that is once.
class DynamicDimensions::Inference {
 public:
  DynamicDimensions Run(const HloModule& module) && {
    const Computations computations = module.PostOrder();
    do {
      parameters_grew_ = false;
      result_.obstacles_.clear();
      for (const HloComputation* computation : computations) {
        for (const Op op : computation->PostOrder()) Visit(op);
      }
    } while (parameters_grew_);
    return std::move(result_);
  }

 private:
  bool IsDynamic(Op op) const { return !result_.Of(op).empty(); }

  bool IsConcerned(Op op) const {
    const auto is_dynamic = [&](Op each) { return IsDynamic(each); };
    return MakesDynamicValue(op) || parameters_.contains(op) ||
           absl::c_any_of(op->operands(), is_dynamic) ||
           absl::c_any_of(op->callees(), [&](const HloComputation* callee) {
             return IsDynamic(callee->root()) || absl::c_any_of(callee->parameters(), is_dynamic);
           });
  }

  void Visit(Op op) {
    if (!IsConcerned(op)) return;
    absl::StatusOr<Dimensions> dimensions = DimensionsOf(op);
    if (!dimensions.ok()) {
      result_.obstacles_.push_back({op, absl::StrFormat("%s %s %s.", op->opcode_spelling(),
                                                        op->Ref(), dimensions.status().message())});
      dimensions = Arriving(op, op->shape());
    }
    result_.dimensions_[op->id()] = *std::move(dimensions);
  }

  absl::StatusOr<Dimensions> DimensionsOf(Op op) {
    if (op->shape().IsUnbounded()) return Invalid("has a `?` dimension, which has no bound");
    if (op->opcode() == Opcode::kParameter) return Arriving(op, ParameterShape(op));
    if (op->HasUnknownParts()) return Invalid("is not known to hloscope");
    if (const auto inferred = InferShape(OpShapes::Of(*op, /*allow_mixed_float_widths=*/true));
        !inferred.ok() || !Compatible(*inferred, op->shape())) {
      return Invalid("does not verify");
    }
    switch (op->opcode()) {
      case Opcode::kGetDimensionSize:
        return Dimensions();
      case Opcode::kSetDimensionSize:
        return OfSetDimensionSize(op);
      case Opcode::kDynamicReshape:
        return OfDynamicReshape(op);
      case Opcode::kTuple:
      case Opcode::kGetTupleElement:
        return HandedOn(op);
      case Opcode::kWhile:
        return OfWhile(op);
      case Opcode::kCall:
      case Opcode::kFusion:
        return OfCall(op);
      case Opcode::kConditional:
        return OfConditional(op);
      default:
        return OfOtherOp(op);
    }
  }

  Dimensions OfSetDimensionSize(Op op) const {
    const int64_t set = op->attributes<DimensionAttributes>().dimension;
    Dimensions dimensions;
    for (int64_t d = 0; d < op->shape().rank(); ++d) {
      if (d != set) {
        if (const DynamicSize* size = FindSize(result_.Of(op->operand(0)), {}, d)) {
          dimensions.push_back({{}, d, *size});
        }
      } else if (!IsConstantBound(*op->operand(1), op->shape().dimension(d))) {
        dimensions.push_back({{}, d, HeldBy(op->operand(1))});
      }
    }
    return dimensions;
  }

  Dimensions OfDynamicReshape(Op op) const {
    Dimensions dimensions;
    for (int64_t d = 0; d < op->shape().rank(); ++d) {
      const Op size = op->operand(1 + d);
      if (op->shape().is_dynamic_dimension(d) &&
          !IsConstantBound(*size, op->shape().dimension(d))) {
        dimensions.push_back({{}, d, HeldBy(size)});
      }
    }
    return dimensions;
  }

  // Looks through a get-dimension-size to the instruction that it repeats.
  DynamicSize HeldBy(Op size) const {
    if (size->opcode() == Opcode::kGetDimensionSize && size->operand_count() == 1) {
      const DynamicSize* read = FindSize(result_.Of(size->operand(0)), {},
                                         size->attributes<DimensionAttributes>().dimension);
      if (read != nullptr && read->kind == Kind::kHeld) return *read;
    }
    return {Kind::kHeld, size};
  }

  Dimensions HandedOn(Op op) const {
    Dimensions dimensions;
    op->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
      const std::optional<ValuePart> source = HandedOnFrom({op, index});
      for (int64_t d = 0; source && d < leaf.rank(); ++d) {
        if (const DynamicSize* size = FindSize(result_.Of(source->instruction), source->index, d)) {
          dimensions.push_back({index, d, *size});
        }
      }
    });
    return dimensions;
  }

  // Marks the callees' parameters as the operands are marked.
  void PassArguments(Op caller) {
    for (int32_t k = 0; k < std::ssize(caller->callees()); ++k) {
      const Instructions& parameters = caller->callees()[k]->parameters();
      for (int64_t i = 0; i < std::ssize(parameters); ++i) {
        if (const std::optional<int64_t> number = ArgumentNumber({caller, k}, i)) {
          Pass(result_.MarkedShape(caller->operand(*number)), parameters[i]);
        }
      }
    }
  }

  Dimensions OfWhile(Op loop) {
    const HloComputation* body = loop->while_body();
    const Op parameters[] = {body->parameter(0), loop->while_condition()->parameter(0)};
    Shape state = result_.MarkedShape(loop->operand(0))
                      .WithDynamicDimensionsOf(result_.MarkedShape(body->root()));
    for (const Op parameter : parameters)
      state = state.WithDynamicDimensionsOf(ParameterShape(parameter));
    for (const Op parameter : parameters) Pass(state, parameter);

    Dimensions dimensions = Arriving(loop, state);
    for (auto& [index, dimension, size] : dimensions) {
      const DynamicSize* first = FindSize(result_.Of(loop->operand(0)), index, dimension);
      const DynamicSize* next = FindSize(result_.Of(body->root()), index, dimension);
      const DynamicSize unchanged{Kind::kArrives, body->parameter(0), index, dimension};
      if (first != nullptr && next != nullptr && *next == unchanged) size = *first;
    }
    return dimensions;
  }

  Dimensions OfCall(Op call) {
    const HloComputation* callee = call->callee();
    PassArguments(call);
    Dimensions dimensions(result_.Of(callee->root()).begin(), result_.Of(callee->root()).end());
    for (auto& [index, dimension, size] : dimensions) {
      // A size from inside the callee may differ from one call to the next.
      const DynamicSize* passed = nullptr;
      const auto parameter = absl::c_find(callee->parameters(), size.instruction);
      if (size.kind == Kind::kArrives && parameter != callee->parameters().end()) {
        const Op argument = call->operand(parameter - callee->parameters().begin());
        passed = FindSize(result_.Of(argument), size.index, size.dimension);
      }
      size = passed != nullptr ? *passed : DynamicSize{Kind::kArrives, call, index, dimension};
    }
    return dimensions;
  }

  Dimensions OfConditional(Op conditional) {
    Shape shape = conditional->shape().WithoutDynamicDimensions();
    PassArguments(conditional);
    for (const HloComputation* branch : conditional->callees()) {
      shape = shape.WithDynamicDimensionsOf(result_.MarkedShape(branch->root()));
    }
    return Arriving(conditional, shape);
  }

  absl::StatusOr<Dimensions> OfOtherOp(Op op) const {
    if (PassesValueOn(*op)) return HandedOn(op);
    std::vector<Shape> operands;
    for (const Op operand : op->operands()) operands.push_back(result_.MarkedShape(operand));
    if (IsCustomCall(*op, CustomCall::kPadToStatic) ||
        absl::c_none_of(operands, std::mem_fn(&Shape::is_dynamic))) {
      return HasDimensionFlows(*op) ? Dimensions() : Arriving(op, op->shape());
    }
    HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<DimensionFlow> flows,
                              DimensionFlows(*op, operands));
    Dimensions dimensions;
    op->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
      for (int64_t d = 0; d < leaf.rank(); ++d) {
        const DynamicSize computed{Kind::kComputed, op, {}, d};
        const DynamicSize* size = nullptr;
        for (const DimensionFlow& flow : flows) {
          if (flow.to != d) continue;
          const DynamicSize* from = FindSize(result_.Of(op->operand(flow.operand)), {}, flow.from);
          size = flow.is_resized || (size != nullptr && *size != *from) ? &computed : from;
        }
        if (size != nullptr) dimensions.push_back({index, d, *size});
      }
    });
    return dimensions;
  }

  const Shape& ParameterShape(Op parameter) const {
    const auto found = parameters_.find(parameter);
    return found == parameters_.end() ? parameter->shape() : found->second;
  }

  void Pass(const Shape& argument, Op parameter) {
    if (!Compatible(argument, parameter->shape())) return;
    const Shape marked = ParameterShape(parameter).WithDynamicDimensionsOf(argument);
    if (marked == ParameterShape(parameter)) return;
    parameters_[parameter] = marked;
    parameters_grew_ = true;
  }

  DynamicDimensions result_;
  absl::flat_hash_map<Op, Shape> parameters_;  // Those that get more marks than the text has.
  bool parameters_grew_ = false;
};

std::string DynamicSize::Describe() const {
  switch (kind) {
    case Kind::kHeld:
      return absl::StrFormat("held by %s", instruction->Ref());
    case Kind::kComputed:
      return absl::StrFormat("worked out by %s from the sizes of its operands", instruction->Ref());
    case Kind::kArrives:
      break;
  }
  return absl::StrFormat("delivered with the value of %s", instruction->Ref());
}

DynamicDimensions DynamicDimensions::Infer(const HloModule& module) {
  const bool has_any = std::ranges::any_of(module.instructions(), MakesDynamicValue);
  return has_any ? Inference().Run(module) : DynamicDimensions();
}

absl::Span<const DynamicDimension> DynamicDimensions::Of(const HloInstruction* instruction) const {
  const auto found = dimensions_.find(instruction->id());
  return found == dimensions_.end() ? absl::Span<const DynamicDimension>() : found->second;
}

Shape DynamicDimensions::MarkedShape(const HloInstruction* instruction) const {
  return Mark(instruction->shape().WithoutDynamicDimensions(), Of(instruction), 0);
}

}  // namespace hloscope
