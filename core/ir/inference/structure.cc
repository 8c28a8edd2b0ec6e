// Leaves, tuples, copies, calls and control flow.

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "core/base/wording.h"
#include "core/ir/inference/op_check.h"

namespace hloscope::inference {
namespace {

using enum Opcode;

Inferred InferConstant(const Op& op) {
  const std::optional<Literal>& literal = op.get<ConstantAttributes>().literal;
  if (!literal) return op.Declared();
  const bool agrees = op.declared() && Compatible(*op.declared(), literal->shape());
  return agrees ? *op.declared() : literal->shape();
}

Inferred InferIota(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape declared, op.DeclaredArray());
  const int64_t dimension = op.get<IotaAttributes>().dimension;
  if (dimension < 0 || dimension >= declared.rank()) {
    return Invalid("counts along dimension %d, which %s does not have", dimension, Brief(declared));
  }
  if (declared.element_type() == ElementType::kPred) return Invalid("cannot count in pred");
  return declared.WithoutLayouts();
}

Inferred Element(const Op& op, int64_t index) {
  if (!op[0].is_tuple()) return op.Needs("a tuple", 0);
  if (index < 0 || index >= op[0].tuple_size()) {
    return Invalid("takes element %d of %s, which has %s", index, op.Name(0),
                   Count(op[0].tuple_size(), "element"));
  }
  return op[0].element(index);
}

Inferred InferDimensionSize(const Op& op) {
  const int64_t dimension = op.get<DimensionAttributes>().dimension;
  const Shape size = Shape::Scalar(ElementType::kS32);
  HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(0, dimension));
  if (op.opcode() == kGetDimensionSize) return size;
  HLOSCOPE_RETURN_IF_ERROR(op.RequireShape(1, size, "the size"));
  return op[0].WithDynamicDimension(dimension);
}

Inferred InferBitcast(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(Shape declared, op.Declared());
  // Tiles and padding make the size in memory a matter for the backend.
  const auto is_plain = [](const Shape& shape) {
    return shape.is_array() && !shape.is_dynamic() && BitWidth(shape.element_type()) >= 8 &&
           !(shape.layout() && shape.layout()->has_items());
  };
  if (is_plain(op[0]) && is_plain(declared) && op[0].ByteSize() != declared.ByteSize()) {
    return Invalid("changes the size in memory\n%s has %s, but the result (%s) has %s",
                   op.Describe(0), Count(op[0].ByteSize(), "byte"), Brief(declared),
                   GroupDigits(declared.ByteSize()));
  }
  return declared;
}

Inferred InferCall(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(0, "its computation", op.operands()));
  return op.callees()[0].result;
}

Inferred InferMap(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  std::vector<Shape> elements;
  for (int64_t i = 0; i < op.count(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(0, i));
    elements.push_back(Shape::Scalar(op.type(i)));
  }
  HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(0, "its computation", elements, op.mixed()));
  const Shape& result = op.callees()[0].result;
  if (!result.is_scalar()) {
    return Invalid("needs a scalar from its computation, but gets %s", Brief(result));
  }
  return op[0].WithElementType(result.element_type());
}

Inferred InferWhile(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(0, "its condition", op.operands()));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireResult(0, "its condition", Shape::Scalar(ElementType::kPred)));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(1, "its body", op.operands()));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireResult(1, "its body", op[0]));
  return op[0];
}

Inferred InferConditional(const Op& op) {
  const int64_t branches = std::ssize(op.callees());
  if (branches != op.count() - 1) {
    return Invalid("has %s for %s", Count(op.count() - 1, "argument"),
                   Count(branches, "computation"));
  }
  const bool by_pred = op.type(0) == ElementType::kPred && branches == 2;
  if (!op[0].is_scalar() || !(by_pred || op.type(0) == ElementType::kS32)) {
    return Invalid("chooses by an s32[], or between two branches by a pred[], but %s is %s",
                   op.Name(0), Brief(op[0]));
  }
  Shape result = op.callees()[0].result;
  for (int64_t i = 0; i < branches; ++i) {
    const std::string role = absl::StrCat("branch ", i);
    HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(i, role, {op[i + 1]}));
    const Shape& theirs = op.callees()[i].result;
    if (!ShapesAgree(result, theirs)) {
      return Invalid("has branches with different results\n%s",
                     Disagreement("branch 0", result, role, theirs));
    }
    // A dimension of the result is dynamic if it is in any branch.
    result = result.WithDynamicDimensionsOf(theirs);
  }
  return result;
}

Inferred InferCustomCall(const Op& op) {
  const auto& constraints = op.get<CustomCallAttributes>().operand_layout_constraints;
  if (constraints && constraints->size() != op.count()) {
    return Invalid("has %s for %s", Count(std::ssize(*constraints), "layout constraint"),
                   Count(op.count(), "operand"));
  }
  for (int64_t i = 0; constraints && i < op.count(); ++i) {
    if (!ShapesAgree(op[i], (*constraints)[i])) {
      return Invalid("has a layout constraint for another shape\n%s",
                     Disagreement(op.Name(i), op[i], "its constraint", (*constraints)[i]));
    }
  }
  return op.Declared();
}

// ((operands...), result, context...). Operands and the result may be bound late, by an update.
Inferred InferAsync(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(Shape declared, op.Declared());
  const Shape& state = op.opcode() == kAsyncDone ? op[0] : declared;
  if (!state.is_tuple() || state.tuple_size() < 2 || !state.element(0).is_tuple()) {
    return Invalid("needs a state of ((operands), result, context), but has %s", Brief(state));
  }
  const bool result_is_bound = state.element(1) != Shape();
  if (op.opcode() == kAsyncDone) return result_is_bound ? state.element(1) : declared;
  if (op.opcode() == kAsyncUpdate) {
    const bool binds = op.count() > 1 || (op[0].HasSubshape({1}) && op[0].element(1) == Shape());
    return binds ? declared : op[0];
  }
  std::vector<Shape> arguments = op.callees()[0].parameters;
  arguments.resize(std::max(arguments.size(), op.operands().size()));
  std::copy(op.operands().begin(), op.operands().end(), arguments.begin());
  HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(0, "its computation", arguments));
  declared = declared.WithSubshape({0}, Shape::Tuple(op.operands()));
  return result_is_bound ? declared.WithSubshape({1}, op.callees()[0].result) : declared;
}

}  // namespace

Inferred InferStructure(const Op& op) {
  switch (op.opcode()) {
    case kParameter:
    case kUnknown:
      return op.Declared();
    case kConstant:
      return InferConstant(op);
    case kIota:
      return InferIota(op);
    case kTuple:
      return Shape::Tuple(op.operands());
    case kGetTupleElement:
      return Element(op, op.get<TupleIndexAttributes>().index);
    case kOptimizationBarrier:
    case kDomain:
    case kCopy:
      return op[0];
    case kAddDependency:
      HLOSCOPE_RETURN_IF_ERROR(op.RequireToken(1));
      return op[0];
    case kAfterAll:
      for (int64_t i = 0; i < op.count(); ++i) HLOSCOPE_RETURN_IF_ERROR(op.RequireToken(i));
      return Shape::Token();
    case kCopyStart:
      return Shape::Tuple({op[0], op[0], Shape::Scalar(ElementType::kU32)});
    case kCopyDone:
      return Element(op, 0);
    case kBitcast:
      return InferBitcast(op);
    case kGetDimensionSize:
    case kSetDimensionSize:
      return InferDimensionSize(op);
    case kCall:
    case kFusion:
      return InferCall(op);
    case kMap:
      return InferMap(op);
    case kWhile:
      return InferWhile(op);
    case kConditional:
      return InferConditional(op);
    case kCustomCall:
      return InferCustomCall(op);
    case kAsyncStart:
    case kAsyncUpdate:
    case kAsyncDone:
      return InferAsync(op);
    default:
      return absl::InternalError("has no rule of shape inference");
  }
}

}  // namespace hloscope::inference
