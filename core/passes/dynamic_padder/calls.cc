#include "core/passes/dynamic_padder/calls.h"

#include <functional>
#include <iterator>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/passes/guards.h"
#include "core/passes/lowering/editing.h"

namespace hloscope::padder {
namespace {

int64_t FirstSizeSlot(const Shape& marks) { return marks.is_tuple() ? marks.tuple_size() : 1; }

Shape PackedShape(const Shape& marks) {
  if (!marks.is_dynamic()) return marks;
  const Shape data = marks.WithoutDynamicDimensions();
  std::vector<Shape> elements = data.is_tuple() ? data.elements() : std::vector{data};
  elements.resize(elements.size() + DynamicDimensionCount(marks), Shape::Scalar(ElementType::kS32));
  return Shape::Tuple(std::move(elements));
}

// Unwrap for a value that is still ahead of the frontier. What this adds is lowered in its turn.
Padded UnwrapLater(HloBuilder& b, Op value, const Shape& marks) {
  Padded padded{value, Instructions(marks.rank())};
  for (int64_t d = 0; d < marks.rank(); ++d) {
    if (!marks.is_dynamic_dimension(d)) continue;
    padded.sizes[d] = b.GetDimensionSize(value, d);
    const Op bound = b.IntegerScalar(ElementType::kS32, marks.dimension(d));
    padded.data = b.Add(Opcode::kSetDimensionSize, {padded.data, bound}, DimensionAttributes{d},
                        padded.data->shape().WithDynamicDimension(d, false));
  }
  return padded;
}

Op Pack(HloBuilder& b, Op value, const Shape& marks, bool is_ahead) {
  if (!marks.is_dynamic()) return value;
  Instructions sizes;
  const auto split = [&](Op array, const Shape& leaf) {
    const Padded padded = is_ahead ? UnwrapLater(b, array, leaf) : Unwrap(b, array);
    for (int64_t d = 0; d < leaf.rank(); ++d) {
      if (leaf.is_dynamic_dimension(d)) sizes.push_back(padded.SizeOrBound(b, d));
    }
    return padded.data;
  };
  Instructions elements;
  if (marks.is_array()) elements.push_back(split(value, marks));
  for (int64_t i = 0; i < marks.tuple_size(); ++i) {
    elements.push_back(MapDynamicLeaves(b, ElementOf(b, value, i), marks.element(i), split));
  }
  absl::c_copy(sizes, std::back_inserter(elements));
  return b.Tuple(elements);
}

// For an op whose value now arrives packed.
void Unpack(Edit& edit, Op op, const Shape& marks) {
  MoveFrontierPast(edit, op, PackedShape(marks.WithLayoutsOf(op->shape())), marks,
                   [&](HloBuilder& b, int64_t position, int64_t) {
                     return b.Named("size").GetTupleElement(op, FirstSizeSlot(marks) + position);
                   });
}

bool IsDynamic(const ProgramShape& marks) {
  return marks.result.is_dynamic() ||
         absl::c_any_of(marks.parameters, std::mem_fn(&Shape::is_dynamic));
}

}  // namespace

CallLowering::CallLowering(const HloModule& module, const DynamicDimensions& dimensions) {
  for (const Op op : module.instructions()) {
    if ((IsControlFlow(op) || op->opcode() == Opcode::kParameter) && !dimensions.Of(op).empty()) {
      marks_.emplace(op, dimensions.MarkedShape(op));
    }
  }
}

Shape CallLowering::MarksOf(Op op) const {
  const auto found = marks_.find(op);
  return found == marks_.end() ? op->shape().WithoutDynamicDimensions() : found->second;
}

ProgramShape CallLowering::MarksOfCallee(Op caller, int64_t index) const {
  const HloComputation* callee = caller->callees()[index];
  ProgramShape marks{.result = MarksOf(caller)};
  if (caller->opcode() == Opcode::kWhile) {
    marks.parameters = {marks.result};
    if (index == 0) marks.result = Shape::Scalar(ElementType::kPred);
  } else {
    for (const Op parameter : callee->parameters()) marks.parameters.push_back(MarksOf(parameter));
  }
  return marks;
}

bool CallLowering::CarriesSizes(Op caller) const {
  const auto is_dynamic = [&](Op each) { return marks_.contains(each); };
  return is_dynamic(caller) || absl::c_any_of(caller->callees(), [&](const HloComputation* callee) {
           return absl::c_any_of(callee->parameters(), is_dynamic);
         });
}

const HloComputation* CallLowering::Open(Edit& edit, const HloComputation* callee,
                                         const ProgramShape& marks) {
  const std::pair key(callee, Shape::Tuple({Shape::Tuple(marks.parameters), marks.result}));
  if (const auto found = copies_.find(key);
      found != copies_.end() && !found->second->is_removed()) {
    return found->second;
  }
  if (callee->callers().size() > 1) {
    CopyMap copies;
    callee = copies_[key] = edit.CloneComputation(callee, &copies);
    for (const auto& [original, copy] : copies) {
      if (marks_.contains(original)) marks_.emplace(copy, MarksOf(original));
    }
  }
  for (int64_t i = 0; i < callee->parameter_count(); ++i) {
    if (marks.parameters[i].is_dynamic()) Unpack(edit, callee->parameter(i), marks.parameters[i]);
  }
  const Op root = callee->root();
  HloBuilder b = edit.builder().Before(root);
  edit.SetRoot(Pack(b, root, marks.result, true));
  edit.RemoveIfDead(root);
  opened_.push_back(callee);
  return callee;
}

void CallLowering::Lower(Edit& edit, Op caller) {
  const Computations callees(caller->callees().begin(), caller->callees().end());
  const Instructions operands(caller->operands().begin(), caller->operands().end());
  std::vector<ProgramShape> marks;
  for (size_t i = 0; i < callees.size(); ++i) marks.push_back(MarksOfCallee(caller, i));

  HloBuilder& b = edit.builder();
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool is_conditional = caller->opcode() == Opcode::kConditional;
    if (is_conditional && i == 0) continue;
    const Shape& argument = is_conditional ? marks[i - 1].parameters[0] : marks[0].parameters[i];
    edit.SetOperand(caller, i, Pack(b, operands[i], argument, false));
  }
  for (size_t i = 0; i < callees.size(); ++i) {
    if (IsDynamic(marks[i])) edit.SetCallee(caller, i, Open(edit, callees[i], marks[i]));
  }
  Unpack(edit, caller, MarksOf(caller));
  for (const HloComputation* callee : callees) edit.RemoveIfUncalled(callee);
  for (const Op operand : operands) edit.RemoveIfDead(operand);
}

}  // namespace hloscope::padder
