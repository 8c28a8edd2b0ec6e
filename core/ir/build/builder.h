#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/module.h"

namespace hloscope {

// Adds instructions to a computation, inferring their shapes and giving them unique names.
//
// So that calls can nest, a mistake does not fail the call that made it: the builder keeps the
// first error for status() and Finish(), and from then on gives placeholders that are only good for
// passing back to it.
//
//   HloBuilder b(module, "main");
//   auto* x = b.Parameter(Shape::Array(ElementType::kF32, {4}), "x");
//   HLOSCOPE_RETURN_IF_ERROR(b.FinishAsEntry(b.Binary(Opcode::kAdd, x, x)));
class HloBuilder {
 public:
  // Starts a new computation.
  HloBuilder(HloModule& module, absl::string_view computation_name);
  // Adds to the computation of `anchor`, just before it. New instructions get its metadata.
  HloBuilder(HloModule& module, Op anchor);

  // A builder for a new computation, which shares this one's error, metadata and use of layouts.
  HloBuilder NewComputation(absl::string_view name) const;
  // A builder that adds just before `anchor`, and shares this one's error.
  HloBuilder Before(Op anchor) const;

  const HloComputation* computation() const { return computation_; }
  const absl::Status& status() const { return *status_; }
  // Makes `root` the root. Errors wait in status(), so that the result can be passed straight on.
  const HloComputation* Finish(Op root);
  absl::Status FinishAsEntry(Op root);

  // The next instruction gets this name, made unique, instead of its opcode's.
  HloBuilder& Named(absl::string_view name);

  // Any op. `declared` is as in OpShapes. An inferred array gets the default layout if the anchor
  // or any operand so far has had a layout, and otherwise none.
  Op Add(Opcode opcode, InstructionSpan operands, Attributes attributes,
         std::optional<Shape> declared = {}, Computations callees = {});
  // A changed Spec(). The shape is inferred anew; spec.shape supplies what inference leaves open,
  // and its layouts where the rank stays. A sharding that no longer fits is left out.
  Op Add(InstructionSpec spec);
  // The same op, with all its attributes and annotations, on other operands.
  Op CloneWithOperands(Op original, InstructionSpan operands);

  Op Parameter(const Shape& shape, absl::string_view name = "parameter");  // The next number.
  Op Constant(Literal literal);
  Op Scalar(ElementType type, double value);
  Op IntegerScalar(ElementType type, int64_t value);
  Op Iota(const Shape& shape, int64_t dimension);

  Op Unary(Opcode opcode, Op operand);
  Op Binary(Opcode opcode, Op lhs, Op rhs);
  Op Compare(ComparisonDirection direction, Op lhs, Op rhs);
  Op Select(Op predicate, Op on_true, Op on_false);
  Op Clamp(Op min, Op operand, Op max);
  Op Convert(Op operand, ElementType type);
  Op Copy(Op operand, std::optional<Layout> layout);

  Op Tuple(InstructionSpan elements);
  Op GetTupleElement(Op tuple, int64_t index);

  // `dimensions` has the result dimension of each operand dimension.
  Op Broadcast(Op operand, DimSpan sizes, DimSpan dimensions = {});
  Op Reshape(Op operand, DimSpan sizes);
  // One s32[] size, one bound and one flag for each dimension of the result.
  Op DynamicReshape(Op operand, InstructionSpan sizes, DimSpan bounds,
                    const std::vector<bool>& dynamic);
  Op Transpose(Op operand, DimSpan permutation);
  Op Reverse(Op operand, DimSpan dimensions);
  Op Concatenate(InstructionSpan operands, int64_t dimension);
  Op Slice(Op operand, std::vector<SliceRange> ranges);
  Op SliceInDimension(Op operand, int64_t dimension, int64_t start, int64_t limit);
  Op DynamicSlice(Op operand, InstructionSpan starts, DimSpan sizes);
  Op DynamicUpdateSlice(Op operand, Op update, InstructionSpan starts);
  Op Pad(Op operand, Op value, std::vector<PaddingDimension> padding);
  Op Gather(Op operand, Op indices, GatherAttributes attributes);
  Op Scatter(InstructionSpan inputs, Op indices, InstructionSpan updates,
             ScatterAttributes attributes, const HloComputation* combiner);
  Op GetDimensionSize(Op operand, int64_t dimension);
  Op SetDimensionSize(Op operand, Op size, int64_t dimension);

  // Without `result_type`, the result has the operands' type.
  Op Dot(Op lhs, Op rhs, DotAttributes attributes, std::optional<ElementType> result_type = {});
  Op Convolution(Op input, Op kernel, ConvolutionAttributes attributes,
                 std::optional<ElementType> result_type = {});
  Op Reduce(InstructionSpan inputs, InstructionSpan inits, DimSpan dimensions,
            const HloComputation* reducer);
  // A new computation that applies a binary op to two scalars.
  const HloComputation* ScalarComputation(Opcode opcode, ElementType type);

  Op Call(const HloComputation* callee, InstructionSpan arguments);
  Op While(const HloComputation* condition, const HloComputation* body, Op initial);
  Op Conditional(Op selector, Computations branches, InstructionSpan arguments);
  Op CustomCall(absl::string_view target, InstructionSpan operands, const Shape& shape);

 private:
  Op Emit(InstructionSpec spec, bool shape_is_declared);
  // Keeps the first error, and gives a placeholder.
  Op Fail(const absl::Status& error);

  HloModule* module_;
  const HloComputation* computation_;
  Op anchor_ = nullptr;
  std::shared_ptr<absl::Status> status_ = std::make_shared<absl::Status>();
  std::shared_ptr<const Annotations> annotations_;  // Of the instructions that it makes.
  bool with_layouts_ = false;
  std::string next_name_;
};

}  // namespace hloscope
