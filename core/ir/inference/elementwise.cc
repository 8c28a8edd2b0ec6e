// Ops that work element by element, conversions and random numbers.

#include "core/ir/inference/op_check.h"

namespace hloscope::inference {
namespace {

using enum Opcode;

// The element types that an op is defined on.
struct Domain {
  bool (*has)(ElementType);
  absl::string_view name;
};

// In the order of OperandTypes.
constexpr Domain kDomains[] = {
    {IsArrayType, "array"},
    {IsFloat, "floating-point"},
    {IsInteger, "integer"},
    {[](ElementType t) { return IsFloat(t) || IsComplex(t); }, "floating-point or complex"},
    {[](ElementType t) { return IsInteger(t) || t == ElementType::kPred; }, "integer or pred"},
    {[](ElementType t) { return t != ElementType::kPred; }, "numeric"},
    {[](ElementType t) { return IsSignedInteger(t) || IsFloat(t) || IsComplex(t); }, "signed"},
    {[](ElementType t) { return t == ElementType::kF32 || t == ElementType::kF64; }, "f32 or f64"},
};

const Domain& DomainOf(OperandTypes types) { return kDomains[static_cast<size_t>(types)]; }

ElementType ResultType(Opcode opcode, ElementType operand) {
  switch (opcode) {
    case kAbs:
    case kReal:
    case kImag:
      return ComponentType(operand);
    case kIsFinite:
    case kCompare:
      return ElementType::kPred;
    case kComplex:
      return operand == ElementType::kF32 ? ElementType::kC64 : ElementType::kC128;
    default:
      return operand;
  }
}

// `shape`, with what `other` adds to the knowledge of its dynamic dimensions.
Shape MergeDimensions(Shape shape, const Shape& other) {
  if ((!shape.is_dynamic() && !other.is_dynamic()) || shape.rank() != other.rank()) return shape;
  for (int64_t i = 0; i < shape.rank(); ++i) {
    const Extent merged = Merge(ExtentOf(shape, i), ExtentOf(other, i));
    shape = shape.WithDimension(i, merged.size, merged.dynamic);
  }
  return shape;
}

Inferred InferUniform(const Op& op) {
  if (const Domain& domain = DomainOf(Info(op.opcode()).types); !domain.has(op.type(0))) {
    return op.Needs(absl::StrCat(domain.name, " elements"), 0);
  }
  Shape shape = op[0];
  ElementType type = op.type(0);
  for (int64_t i = 1; i < op.count(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameType(0, i));
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(0, i));
    shape = MergeDimensions(shape, op[i]);
    if (BitWidth(op.type(i)) > BitWidth(type)) type = op.type(i);
  }
  return shape.WithElementType(ResultType(op.opcode(), type));
}

Inferred InferCompare(const Op& op) {
  const ComparisonType order = op.get<CompareAttributes>().type;
  const ElementType type = op.type(0);
  const bool suits =
      order == ComparisonType::kDefault ||
      (order == ComparisonType::kFloat && DomainOf(OperandTypes::kInexact).has(type)) ||
      (order == ComparisonType::kTotalOrder && IsFloat(type)) ||
      (order == ComparisonType::kSigned && IsSignedInteger(type)) ||
      (order == ComparisonType::kUnsigned && DomainOf(OperandTypes::kBits).has(type) &&
       !IsSignedInteger(type));
  if (!suits) {
    return Invalid("has type=%s, which does not suit %s", SpellingOf(order), op.Describe(0));
  }
  return InferUniform(op);
}

Inferred InferSelect(const Op& op) {
  if (op.type(0) != ElementType::kPred) return op.Needs("pred elements to choose by", 0);
  HLOSCOPE_RETURN_IF_ERROR(op.RequireSameType(1, 2));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(1, 2));
  if (!op[0].is_scalar()) HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(0, 1));
  return MergeDimensions(MergeDimensions(op[1], op[2]), op[0]);
}

Inferred InferClamp(const Op& op) {
  for (const int64_t bound : {0, 2}) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameType(bound, 1));
    if (!op[bound].is_scalar()) HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(bound, 1));
  }
  return MergeDimensions(MergeDimensions(op[1], op[0]), op[2]);
}

Inferred InferConvert(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape declared, op.DeclaredArray());
  return op[0].WithElementType(declared.element_type());
}

Inferred InferStochasticConvert(const Op& op) {
  if (!IsFloat(op.type(0)) || !IsUnsignedInteger(op.type(1)) ||
      BitWidth(op.type(0)) != BitWidth(op.type(1))) {
    return Invalid("needs floats and unsigned random bits of the same width\nit has %s and %s",
                   op.Describe(0), op.Describe(1));
  }
  if (!EqualIgnoringLayout(op[0].WithElementType(op.type(1)), op[1])) {
    return op.Disagree("needs random bits with the dimensions of its operand", 0, 1);
  }
  return InferConvert(op);
}

// Going to a narrower type adds a last dimension, and going to a wider one takes it away.
Inferred InferBitcastConvert(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape declared, op.DeclaredArray());
  const ElementType type = declared.element_type();
  const auto stored_bits = [](ElementType t) { return t == ElementType::kPred ? 8 : BitWidth(t); };
  const int from = stored_bits(op.type(0));
  const int to = stored_bits(type);
  if (IsComplex(type) != IsComplex(op.type(0)) || (from % to != 0 && to % from != 0)) {
    return Invalid("cannot read the bits of %s as %s", op.Describe(0), Spelling(type));
  }
  if (from == to) return op[0].WithElementType(type);
  Extents extents = ExtentsOf(op[0]);
  if (from > to) {
    extents.push_back({from / to});
  } else if (!extents.empty() && SizesAgree(extents.back().size, to / from)) {
    extents.pop_back();
  } else {
    return Invalid("needs a last dimension of %d to make %s out of %s", to / from, Spelling(type),
                   op.Describe(0));
  }
  return ArrayOf(type, extents);
}

Inferred InferReducePrecision(const Op& op) {
  const auto& bits = op.get<ReducePrecisionAttributes>();
  if (bits.exponent_bits < 1 || bits.mantissa_bits < 0) {
    return Invalid("needs at least 1 exponent bit and 0 mantissa bits, but has %d and %d",
                   bits.exponent_bits, bits.mantissa_bits);
  }
  return InferUniform(op);
}

Inferred InferRng(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape declared, op.DeclaredArray());
  if (op.count() != 2) return Invalid("takes 2 operands, but has %d", op.count());
  const ElementType type = declared.element_type();
  for (const int64_t i : {0, 1}) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireShape(i, Shape::Scalar(type), "each of its parameters"));
  }
  HLOSCOPE_RETURN_IF_ERROR(op.RequireIdenticalType(0, 1));
  const bool normal = op.get<RngAttributes>().distribution == RandomDistribution::kNormal;
  if (normal ? !IsFloat(type) : IsComplex(type)) {
    return Invalid("cannot draw %s values from its distribution", Spelling(type));
  }
  return declared.WithoutLayouts();
}

Inferred InferRngBitGenerator(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape declared, op.Declared());
  // Some backends drop the new state where nothing reads it.
  if (declared.is_array()) return declared.WithoutLayouts();
  if (!declared.is_tuple() || declared.tuple_size() != 2) {
    return Invalid("gives (state, bits), but is declared as %s", Brief(declared));
  }
  return Shape::Tuple({op[0], declared.element(1).WithoutLayouts()});
}

}  // namespace

Inferred InferElementwise(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  switch (op.opcode()) {
    case kCompare:
      return InferCompare(op);
    case kSelect:
      return InferSelect(op);
    case kClamp:
      return InferClamp(op);
    case kConvert:
      return InferConvert(op);
    case kStochasticConvert:
      return InferStochasticConvert(op);
    case kBitcastConvert:
      return InferBitcastConvert(op);
    case kReducePrecision:
      return InferReducePrecision(op);
    case kRng:
      return InferRng(op);
    case kRngBitGenerator:
      return InferRngBitGenerator(op);
    case kRngGetAndUpdateState:
      return Shape::Array(ElementType::kU64, {2});
    case kComplex:
      HLOSCOPE_RETURN_IF_ERROR(op.RequireIdenticalType(0, 1));
      return InferUniform(op);
    default:
      return InferUniform(op);
  }
}

}  // namespace hloscope::inference
