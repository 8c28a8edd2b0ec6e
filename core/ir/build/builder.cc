#include "core/ir/build/builder.h"

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_inference.h"

namespace hloscope {
namespace {

Instructions Join(std::initializer_list<InstructionSpan> parts) {
  Instructions all;
  for (const InstructionSpan part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

absl::Status CheckParts(const InstructionSpec& spec, const HloComputation* computation) {
  if (!spec.attributes.Suits(spec.opcode)) return Invalid("was not given its attributes");
  for (const Op operand : spec.operands) {
    if (operand->parent() != computation || operand->is_removed()) {
      return Invalid("uses %s, which is not in %s", operand->Ref(), computation->name());
    }
  }
  return absl::OkStatus();
}

}  // namespace

HloBuilder::HloBuilder(HloModule& module, absl::string_view computation_name)
    : module_(&module), computation_(module.AddComputation(module.UniqueName(computation_name))) {}

HloBuilder::HloBuilder(HloModule& module, Op anchor)
    : module_(&module),
      computation_(anchor->parent()),
      anchor_(anchor),
      with_layouts_(anchor->shape().HasAnyLayout()) {
  if (anchor->metadata() != OpMetadata()) {
    annotations_ = std::make_shared<const Annotations>(Annotations{.metadata = anchor->metadata()});
  }
}

HloBuilder HloBuilder::NewComputation(absl::string_view name) const {
  HloBuilder builder(*module_, name);
  module_->SetExecutionThread(builder.computation_, computation_->execution_thread());
  builder.status_ = status_;
  builder.annotations_ = annotations_;
  builder.with_layouts_ = with_layouts_;
  return builder;
}

HloBuilder HloBuilder::Before(Op anchor) const {
  HloBuilder builder(*module_, anchor);
  builder.status_ = status_;
  return builder;
}

const HloComputation* HloBuilder::Finish(Op root) {
  module_->SetRoot(root);
  return computation_;
}

absl::Status HloBuilder::FinishAsEntry(Op root) {
  module_->SetEntry(Finish(root));
  module_->RestoreOrder();
  return status();
}

HloBuilder& HloBuilder::Named(absl::string_view name) {
  next_name_ = std::string(name);
  return *this;
}

Op HloBuilder::Fail(const absl::Status& error) {
  status_->Update(error);
  return module_->AddInstruction(computation_, {.name = "error", .opcode = Opcode::kTuple},
                                 anchor_);
}

Op HloBuilder::Emit(InstructionSpec spec, bool shape_is_declared) {
  if (!next_name_.empty()) spec.name = std::exchange(next_name_, {});
  spec.name = module_->UniqueName(spec.name.empty() ? Spelling(spec.opcode) : spec.name);
  spec.span = {};

  absl::StatusOr<Shape> shape = spec.shape;
  if (absl::Status parts = CheckParts(spec, computation_); !parts.ok()) {
    shape = std::move(parts);
  } else if (status_->ok()) {
    OpShapes op = OpShapes::Of(spec);
    if (!shape_is_declared) op.declared.reset();
    op.allow_mixed_float_widths = module_->header().is_scheduled || computation_->IsFusionBody();
    shape = InferShape(op);
  }
  if (!shape.ok() || !status_->ok()) {
    return Fail(Invalid("%s %%%s %s", Spelling(spec.opcode), spec.name, shape.status().message()));
  }

  with_layouts_ = with_layouts_ || absl::c_any_of(spec.operands, [](Op operand) {
                    return operand->shape().HasAnyLayout();
                  });
  if (shape_is_declared && spec.shape.HasAnyLayout()) *shape = shape->WithLayoutsOf(spec.shape);
  spec.shape = with_layouts_ ? shape->WithMissingLayoutsFilled() : *shape;
  if (spec.annotations && spec.annotations->sharding &&
      !spec.annotations->sharding->Fits(spec.shape)) {
    Annotations annotations = *spec.annotations;
    annotations.sharding.reset();
    spec.annotations = std::make_shared<const Annotations>(std::move(annotations));
  }
  return module_->AddInstruction(computation_, std::move(spec), anchor_);
}

Op HloBuilder::Add(Opcode opcode, InstructionSpan operands, Attributes attributes,
                   std::optional<Shape> declared, Computations callees) {
  return Emit({.opcode = opcode,
               .shape = declared.value_or(Shape()),
               .operands = Join({operands}),
               .attributes = std::move(attributes),
               .callees = std::move(callees),
               .annotations = annotations_},
              declared.has_value());
}

Op HloBuilder::Add(InstructionSpec spec) { return Emit(std::move(spec), true); }

Op HloBuilder::CloneWithOperands(Op original, InstructionSpan operands) {
  InstructionSpec spec = original->Spec();
  spec.operands = Join({operands});
  return Add(std::move(spec));
}

Op HloBuilder::Parameter(const Shape& shape, absl::string_view name) {
  if (next_name_.empty()) Named(name);
  return Add(Opcode::kParameter, {}, ParameterAttributes{computation_->parameter_count()}, shape);
}

Op HloBuilder::Constant(Literal literal) {
  const Shape shape = literal.shape();
  return Add(Opcode::kConstant, {}, ConstantAttributes{std::move(literal)}, shape);
}

Op HloBuilder::Scalar(ElementType type, double value) {
  if (!IsArrayType(type)) return Fail(Invalid("there is no %s scalar", Spelling(type)));
  return Constant(Literal::Scalar(type, value));
}

Op HloBuilder::IntegerScalar(ElementType type, int64_t value) {
  return IsArrayType(type) ? Constant(Literal::IntegerScalar(type, value)) : Scalar(type, 0);
}

Op HloBuilder::Iota(const Shape& shape, int64_t dimension) {
  return Add(Opcode::kIota, {}, IotaAttributes{dimension}, shape);
}

Op HloBuilder::Unary(Opcode opcode, Op operand) {
  return Add(opcode, {operand}, Attributes::DefaultFor(opcode));
}

Op HloBuilder::Binary(Opcode opcode, Op lhs, Op rhs) {
  return Add(opcode, {lhs, rhs}, Attributes::DefaultFor(opcode));
}

Op HloBuilder::Compare(ComparisonDirection direction, Op lhs, Op rhs) {
  return Add(Opcode::kCompare, {lhs, rhs}, CompareAttributes{direction});
}

Op HloBuilder::Select(Op predicate, Op on_true, Op on_false) {
  return Add(Opcode::kSelect, {predicate, on_true, on_false}, {});
}

Op HloBuilder::Clamp(Op min, Op operand, Op max) {
  return Add(Opcode::kClamp, {min, operand, max}, {});
}

Op HloBuilder::Convert(Op operand, ElementType type) {
  return Add(Opcode::kConvert, {operand}, {}, operand->shape().WithElementType(type));
}

Op HloBuilder::Copy(Op operand, std::optional<Layout> layout) {
  return Add(Opcode::kCopy, {operand}, {}, operand->shape().WithLayout(std::move(layout)));
}

Op HloBuilder::Tuple(InstructionSpan elements) { return Add(Opcode::kTuple, elements, {}); }

Op HloBuilder::GetTupleElement(Op tuple, int64_t index) {
  return Add(Opcode::kGetTupleElement, {tuple}, TupleIndexAttributes{index});
}

Op HloBuilder::Broadcast(Op operand, DimSpan sizes, DimSpan dimensions) {
  return Add(Opcode::kBroadcast, {operand},
             DimensionsAttributes{Dims(dimensions.begin(), dimensions.end())},
             Shape::Array(operand->shape().element_type(), sizes));
}

Op HloBuilder::Reshape(Op operand, DimSpan sizes) {
  return Add(Opcode::kReshape, {operand}, ReshapeAttributes{},
             Shape::Array(operand->shape().element_type(), sizes));
}

Op HloBuilder::DynamicReshape(Op operand, InstructionSpan sizes, DimSpan bounds,
                              const std::vector<bool>& dynamic) {
  if (dynamic.size() != bounds.size()) {
    return Fail(
        Invalid("dynamic-reshape has %d bounds but %d flags", bounds.size(), dynamic.size()));
  }
  Shape shape = Shape::Array(operand->shape().element_type(), bounds);
  for (int64_t i = 0; i < shape.rank(); ++i) shape = shape.WithDynamicDimension(i, dynamic[i]);
  return Add(Opcode::kDynamicReshape, Join({{operand}, sizes}), {}, shape);
}

Op HloBuilder::Transpose(Op operand, DimSpan permutation) {
  return Add(Opcode::kTranspose, {operand},
             DimensionsAttributes{Dims(permutation.begin(), permutation.end())});
}

Op HloBuilder::Reverse(Op operand, DimSpan dimensions) {
  return Add(Opcode::kReverse, {operand},
             DimensionsAttributes{Dims(dimensions.begin(), dimensions.end())});
}

Op HloBuilder::Concatenate(InstructionSpan operands, int64_t dimension) {
  return Add(Opcode::kConcatenate, operands, DimensionAttributes{dimension});
}

Op HloBuilder::Slice(Op operand, std::vector<SliceRange> ranges) {
  return Add(Opcode::kSlice, {operand}, SliceAttributes{std::move(ranges)});
}

Op HloBuilder::SliceInDimension(Op operand, int64_t dimension, int64_t start, int64_t limit) {
  if (dimension < 0 || dimension >= operand->shape().rank()) {
    return Fail(Invalid("%s has no dimension %d to slice", operand->Ref(), dimension));
  }
  std::vector<SliceRange> ranges;
  for (const int64_t size : operand->shape().dimensions()) ranges.push_back({0, size});
  ranges[dimension] = {start, limit};
  return Slice(operand, std::move(ranges));
}

Op HloBuilder::DynamicSlice(Op operand, InstructionSpan starts, DimSpan sizes) {
  return Add(Opcode::kDynamicSlice, Join({{operand}, starts}),
             DynamicSliceAttributes{Dims(sizes.begin(), sizes.end())});
}

Op HloBuilder::DynamicUpdateSlice(Op operand, Op update, InstructionSpan starts) {
  return Add(Opcode::kDynamicUpdateSlice, Join({{operand, update}, starts}), {});
}

Op HloBuilder::Pad(Op operand, Op value, std::vector<PaddingDimension> padding) {
  return Add(Opcode::kPad, {operand, value}, PadAttributes{std::move(padding)});
}

Op HloBuilder::Gather(Op operand, Op indices, GatherAttributes attributes) {
  return Add(Opcode::kGather, {operand, indices}, std::move(attributes));
}

Op HloBuilder::Scatter(InstructionSpan inputs, Op indices, InstructionSpan updates,
                       ScatterAttributes attributes, const HloComputation* combiner) {
  return Add(Opcode::kScatter, Join({inputs, {indices}, updates}), std::move(attributes), {},
             {combiner});
}

Op HloBuilder::GetDimensionSize(Op operand, int64_t dimension) {
  return Add(Opcode::kGetDimensionSize, {operand}, DimensionAttributes{dimension});
}

Op HloBuilder::SetDimensionSize(Op operand, Op size, int64_t dimension) {
  return Add(Opcode::kSetDimensionSize, {operand, size}, DimensionAttributes{dimension});
}

Op HloBuilder::Dot(Op lhs, Op rhs, DotAttributes attributes,
                   std::optional<ElementType> result_type) {
  return Add(Opcode::kDot, {lhs, rhs}, std::move(attributes),
             Shape::Scalar(result_type.value_or(lhs->shape().element_type())));
}

Op HloBuilder::Convolution(Op input, Op kernel, ConvolutionAttributes attributes,
                           std::optional<ElementType> result_type) {
  return Add(Opcode::kConvolution, {input, kernel}, std::move(attributes),
             Shape::Scalar(result_type.value_or(input->shape().element_type())));
}

Op HloBuilder::Reduce(InstructionSpan inputs, InstructionSpan inits, DimSpan dimensions,
                      const HloComputation* reducer) {
  return Add(Opcode::kReduce, Join({inputs, inits}),
             DimensionsAttributes{Dims(dimensions.begin(), dimensions.end())}, {}, {reducer});
}

const HloComputation* HloBuilder::ScalarComputation(Opcode opcode, ElementType type) {
  HloBuilder b = NewComputation(absl::StrCat(Spelling(opcode), "_", Spelling(type)));
  const Op lhs = b.Parameter(Shape::Scalar(type), "lhs");
  const Op rhs = b.Parameter(Shape::Scalar(type), "rhs");
  return b.Finish(b.Binary(opcode, lhs, rhs));
}

Op HloBuilder::Call(const HloComputation* callee, InstructionSpan arguments) {
  return Add(Opcode::kCall, arguments, CallAttributes{}, {}, {callee});
}

Op HloBuilder::While(const HloComputation* condition, const HloComputation* body, Op initial) {
  return Add(Opcode::kWhile, {initial}, {}, {}, {condition, body});
}

Op HloBuilder::Conditional(Op selector, Computations branches, InstructionSpan arguments) {
  return Add(Opcode::kConditional, Join({{selector}, arguments}), {}, {}, std::move(branches));
}

Op HloBuilder::CustomCall(absl::string_view target, InstructionSpan operands, const Shape& shape) {
  return Add(Opcode::kCustomCall, operands, CustomCallAttributes{.target = std::string(target)},
             shape);
}

}  // namespace hloscope
