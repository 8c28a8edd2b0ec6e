#include "core/ir/library/expansion.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/op/work.h"

namespace hloscope::library {

using enum Opcode;

std::vector<Shape> ResultsOf(const HloInstruction& call) {
  if (call.shape().tuple_size() == 0) return {call.shape()};
  std::vector<Shape> results = call.shape().elements();
  if (HasScratch(call)) results.pop_back();
  return results;
}

ElementType WrittenResultType(const HloInstruction& call) {
  const ElementType declared = ResultsOf(call)[0].element_type();
  for (const auto& [key, value] : call.annotations().frontend_attributes) {
    if (key == kWrittenTypeKey) return ParseElementType(value).value_or(declared);
  }
  return declared;
}

const HloComputation* CopyOf(HloBuilder& b, const HloComputation& computation) {
  HloBuilder inner = b.NewComputation(computation.name());
  Instructions parameters;
  for (const Op parameter : computation.parameters()) {
    parameters.push_back(inner.Parameter(parameter->shape(), parameter->name()));
  }
  const Instructions roots = CopyBody(inner, computation, parameters);
  return inner.Finish(computation.root()->opcode() == kTuple ? inner.Tuple(roots) : roots[0]);
}

Expansion::Expansion(const HloInstruction& call, absl::string_view section)
    : call_(call),
      config_(call, section),
      module_(std::make_unique<HloModule>(call.name())),
      builder_(*module_, "plain"),
      results_(ResultsOf(call)) {}

ElementType Expansion::working_type() const {
  const ElementType type = results_[0].element_type();
  return IsFloat(type) && BitWidth(type) < 32 ? ElementType::kF32 : type;
}

Op Expansion::NextOperand(absl::string_view name) {
  const bool is_there = operands_left() > 0;
  const Shape shape = is_there ? call_.operand(operands_taken_)->shape().WithoutLayouts() : Shape();
  ++operands_taken_;
  return builder_.Parameter(shape, name);
}

int64_t Expansion::operands_left() const { return call_.operand_count() - operands_taken_; }

void Expansion::Describe(absl::string_view step) { steps_.emplace_back(step); }

absl::StatusOr<LibraryCall> Expansion::Finish(InstructionSpan results) {
  HLOSCOPE_RETURN_IF_ERROR(config_.status());
  LibraryCall read = {.summary = absl::StrJoin(steps_, " + "), .settings = config_.settings()};
  if (operands_left() != 0) {
    return Invalid("has %s, but %s takes %d", Count(call_.operand_count(), "operand"), read.summary,
                   operands_taken_);
  }
  if (results.size() != results_.size()) {
    return Invalid("has %s, but %s gives %d", Count(results_.size(), "result"), read.summary,
                   results.size());
  }
  Instructions typed;
  for (size_t i = 0; i < results.size(); ++i) {
    typed.push_back(As(results[i], results_[i].element_type()));
  }
  const absl::Status built =
      builder_.FinishAsEntry(call_.shape().is_tuple() ? builder_.Tuple(typed) : typed[0]);
  if (!built.ok()) {
    return Invalid("has shapes that do not fit %s: %s", read.summary, built.message());
  }
  for (size_t i = 0; i < typed.size(); ++i) {
    if (Compatible(typed[i]->shape(), results_[i])) continue;
    return Invalid("is declared to give %s, but %s gives %s", results_[i].ToStringWithoutLayout(),
                   read.summary, typed[i]->shape().ToStringWithoutLayout());
  }
  for (const Op op : module_->entry()->instructions()) {
    read.operations += FlopsOf(*op, WorkOf(*op).operations, /*flops_each=*/1);
  }
  read.plain_hlo = std::move(module_);
  return read;
}

Op Expansion::As(Op value, ElementType type) {
  const bool needs_it = value->shape().is_array() && value->shape().element_type() != type;
  return needs_it && IsArrayType(type) ? builder_.Convert(value, type) : value;
}

Op Expansion::Reshape(Op value, DimSpan sizes) {
  if (!value->shape().is_array() || DimSpan(value->shape().dimensions()) == sizes) return value;
  return builder_.Reshape(value, sizes);
}

Op Expansion::Transpose(Op value, DimSpan permutation) {
  if (DimSpan(IotaDims(value->shape().rank())) == permutation) return value;
  return builder_.Transpose(value, permutation);
}

Op Expansion::Scale(Op value, double factor) {
  return factor == 1 ? value : Apply(kMultiply, value, factor);
}

Op Expansion::Along(Op value, Op like, DimSpan dimensions) {
  if (!value->shape().is_array()) return value;
  return builder_.Broadcast(As(value, like->shape().element_type()), like->shape().dimensions(),
                            dimensions);
}

Op Expansion::Stretch(Op value, Op like) {
  const Shape& shape = value->shape();
  const int64_t missing = like->shape().rank() - shape.rank();
  if (missing < 0 || shape.dimensions() == like->shape().dimensions()) return value;
  Dims sizes;
  Dims dimensions;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (shape.dimension(d) == 1) continue;
    sizes.push_back(shape.dimension(d));
    dimensions.push_back(missing + d);
  }
  return Along(Reshape(value, sizes), like, dimensions);
}

Op Expansion::Fill(Op like, double value) {
  return Along(builder_.Scalar(like->shape().element_type(), value), like, {});
}

Op Expansion::Apply(Opcode opcode, Op lhs, Op rhs) {
  if (rhs->shape().is_scalar() && !lhs->shape().is_scalar()) rhs = Along(rhs, lhs, {});
  return builder_.Binary(opcode, lhs, As(rhs, lhs->shape().element_type()));
}

Op Expansion::Reduce(Opcode opcode, Op value, DimSpan dimensions) {
  if (!value->shape().is_array()) return value;
  const ElementType type = value->shape().element_type();
  const double start = opcode == kAdd ? 0 : -std::numeric_limits<double>::infinity();
  return builder_.Reduce({value}, {builder_.Scalar(type, start)}, dimensions,
                         builder_.ScalarComputation(opcode, type));
}

Op Expansion::Activate(Activation activation, Op z, double slope) {
  HloBuilder& b = builder_;
  const auto below_zero = [&](Op otherwise) {
    return b.Select(b.Compare(ComparisonDirection::kGt, z, Fill(z, 0)), z, otherwise);
  };
  const auto gelu = [&](Op curve) {
    Describe("GELU");
    return Apply(kMultiply, z, Scale(Apply(kAdd, curve, 1), 0.5));
  };
  switch (activation) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      Describe("ReLU");
      return Apply(kMaximum, z, 0.0);
    case Activation::kRelu6:
      Describe("ReLU6");
      return Apply(kMinimum, Apply(kMaximum, z, 0.0), 6);
    case Activation::kLeakyRelu:
      Describe("leaky ReLU");
      return below_zero(Scale(z, slope));
    case Activation::kElu:
      Describe("ELU");
      return below_zero(b.Unary(kExpm1, z));
    case Activation::kSigmoid:
      Describe("sigmoid");
      return b.Unary(kLogistic, z);
    case Activation::kTanh:
      Describe("tanh");
      return b.Unary(kTanh, z);
    case Activation::kSilu:
      Describe("SiLU");
      return Apply(kMultiply, z, b.Unary(kLogistic, z));
    case Activation::kGeluTanh: {
      const Op cube = Apply(kMultiply, Apply(kMultiply, z, z), z);
      const Op inner = Apply(kAdd, z, Scale(cube, 0.044715));
      return gelu(b.Unary(kTanh, Scale(inner, std::sqrt(2 / std::numbers::pi))));
    }
    case Activation::kGeluErf:
      return gelu(b.Unary(kErf, Scale(z, 1 / std::numbers::sqrt2)));
  }
  return z;
}

}  // namespace hloscope::library
