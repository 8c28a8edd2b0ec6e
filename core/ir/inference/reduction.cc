// Ops that combine or order elements, most of them by a scalar computation.

#include <utility>

#include <absl/strings/str_cat.h>

#include "core/ir/inference/op_check.h"

namespace hloscope::inference {
namespace {

// For operands that are n arrays and then their n initial values: the arrays of the result.
Inferred Reduced(const Op& op, const Extents& extents) {
  if (op.count() % 2 != 0) {
    return Invalid("takes n arrays and n initial values, but has %d operands", op.count());
  }
  const int64_t n = op.count() / 2;
  for (int64_t i = 0; i < n; ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(0, i));
    HLOSCOPE_RETURN_IF_ERROR(op.RequireShape(n + i, Shape::Scalar(op.type(i)), "an initial value"));
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<ElementType> types,
                            CheckReducer(op, 0, 0, n, op.mixed()));
  std::vector<Shape> results;
  for (const ElementType type : types) results.push_back(ArrayOf(type, extents));
  return OneOrTuple(std::move(results));
}

Inferred InferReduce(const Op& op) {
  const Dims& reduced = op.get<DimensionsAttributes>().dimensions;
  HLOSCOPE_RETURN_IF_ERROR(CheckDimensionList("dimensions", reduced, op[0].rank()));
  return Reduced(op, ExtentsOf(op[0], OtherDims(op[0].rank(), reduced)));
}

Inferred InferReduceWindow(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Extents positions,
                            WindowPositions(ExtentsOf(op[0]), op.get<WindowAttributes>().window));
  return Reduced(op, positions);
}

// Callee 0 takes two elements of each of the first `count` operands, and answers yes or no.
absl::Status CheckComparator(const Op& op, int64_t count, absl::string_view role) {
  std::vector<Shape> arguments;
  for (int64_t i = 0; i < count; ++i)
    arguments.insert(arguments.end(), 2, Shape::Scalar(op.type(i)));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(0, role, arguments, /*allow_mixed=*/true));
  return op.RequireResult(0, role, Shape::Scalar(ElementType::kPred));
}

Inferred InferSelectAndScatter(const Op& op) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Extents positions,
                            WindowPositions(ExtentsOf(op[0]), op.get<WindowAttributes>().window));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireShape(1, ArrayOf(op.type(1), positions), "its source"));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireShape(2, Shape::Scalar(op.type(1)), "its initial value"));
  HLOSCOPE_RETURN_IF_ERROR(CheckComparator(op, 1, "its select computation"));
  HLOSCOPE_RETURN_IF_ERROR(CheckReducer(op, 1, 1, 1, /*allow_mixed=*/true).status());
  return op[0].WithoutLayouts();
}

Inferred InferSort(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(0, op.get<SortAttributes>().dimension));
  for (int64_t i = 1; i < op.count(); ++i) HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(0, i));
  HLOSCOPE_RETURN_IF_ERROR(CheckComparator(op, op.count(), "its comparator"));
  return OneOrTuple(op.operands());
}

Inferred InferTopK(const Op& op) {
  const int64_t k = op.get<TopKAttributes>().k;
  Extents extents = ExtentsOf(op[0]);
  if (extents.empty() || k < 0 || (!extents.back().unbounded() && k > extents.back().size)) {
    return Invalid("cannot take %d elements from the last dimension of %s", k, op.Describe(0));
  }
  extents.back() = {k, extents.back().dynamic && !extents.back().unbounded()};
  return Shape::Tuple({ArrayOf(op.type(0), extents), ArrayOf(ElementType::kS32, extents)});
}

// The callee maps (a slice of each input, carries) to (a slice of each output, carries).
Inferred InferScan(const Op& op) {
  const auto& a = op.get<ScanAttributes>();
  if (a.num_carries < 0 || a.num_carries >= op.count()) {
    return Invalid("has %d carries among %d operands, and needs an input besides", a.num_carries,
                   op.count());
  }
  const int64_t inputs = op.count() - a.num_carries;
  std::vector<Shape> arguments = op.operands();
  for (int64_t i = 0; i < inputs; ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireArray(i));
    HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(i, a.dimension));
    HLOSCOPE_RETURN_IF_ERROR(
        op.RequireSameSize(0, a.dimension, i, a.dimension, "scans inputs of different lengths"));
    arguments[i] = ArrayOf(op.type(i), ExtentsOf(op[i], OtherDims(op[i].rank(), {a.dimension})));
  }
  HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(0, "its computation", arguments));

  const Shape& step = op.callees()[0].result;
  std::vector<Shape> results = step.is_tuple() ? step.elements() : std::vector<Shape>{step};
  const int64_t outputs = std::ssize(results) - a.num_carries;
  if (outputs < 0) return Invalid("has %d carries, but gets back %s", a.num_carries, Brief(step));
  for (int64_t i = 0; i < a.num_carries; ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireShape(inputs + i, results[outputs + i], "a carry"));
  }
  for (int64_t i = 0; i < outputs; ++i) {
    if (!results[i].is_array() || results[i].rank() < a.dimension) {
      return Invalid("cannot stack %s along dimension %d", Brief(results[i]), a.dimension);
    }
    Extents extents = ExtentsOf(results[i]);
    extents.insert(extents.begin() + a.dimension, ExtentOf(op[0], a.dimension));
    results[i] = ArrayOf(results[i].element_type(), extents);
  }
  return step.is_tuple() ? Shape::Tuple(std::move(results)) : results[0];
}

Inferred InferBatchNorm(const Op& op) {
  const int64_t feature = op.get<BatchNormAttributes>().feature_index;
  HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(0, feature));
  if (!IsFloat(op.type(0))) return op.Needs("floating-point elements", 0);
  const Shape whole = op[0].WithoutLayouts();
  const Shape per_feature = ArrayOf(op.type(0), {ExtentOf(op[0], feature)});
  for (int64_t i = 1; i < op.count(); ++i) {
    const bool is_gradient = op.opcode() == Opcode::kBatchNormGrad && i == 4;
    HLOSCOPE_RETURN_IF_ERROR(is_gradient ? op.RequireShape(i, whole, "its output's gradient")
                                         : op.RequireShape(i, per_feature, "a value per feature"));
  }
  if (op.opcode() == Opcode::kBatchNormInference) return whole;
  return Shape::Tuple({whole, per_feature, per_feature});
}

}  // namespace

absl::StatusOr<std::vector<ElementType>> CheckReducer(const Op& op, int64_t callee,
                                                      int64_t first_element, int64_t count,
                                                      bool allow_mixed) {
  constexpr absl::string_view kRole = "its reducer";
  // The accumulators, then the elements.
  std::vector<Shape> arguments;
  arguments.reserve(2 * count);
  for (int64_t i = 0; i < 2 * count; ++i) {
    arguments.push_back(Shape::Scalar(op.type(first_element + i % count)));
  }
  HLOSCOPE_RETURN_IF_ERROR(op.RequireParameters(callee, kRole, arguments, allow_mixed));
  arguments.resize(count);
  const Shape& result = op.callees()[callee].result;
  const bool wrapped = count > 1 || result.is_tuple();
  HLOSCOPE_RETURN_IF_ERROR(op.RequireResult(
      callee, kRole, wrapped ? Shape::Tuple(std::move(arguments)) : arguments[0], allow_mixed));
  std::vector<ElementType> types;
  for (int64_t i = 0; i < count; ++i) {
    const Shape& given = wrapped ? result.element(i) : result;
    const Shape& taken = op.callees()[callee].parameters[i];
    if (given.element_type() != taken.element_type()) {
      return Invalid("has a reducer that changes the type of its accumulator\n%s",
                     Disagreement(absl::StrCat("parameter ", i), taken, "its result", given));
    }
    types.push_back(given.element_type());
  }
  return types;
}

Inferred InferReduction(const Op& op) {
  if (op.opcode() == Opcode::kScan) return InferScan(op);
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  switch (op.opcode()) {
    case Opcode::kReduce:
      return InferReduce(op);
    case Opcode::kReduceWindow:
      return InferReduceWindow(op);
    case Opcode::kSelectAndScatter:
      return InferSelectAndScatter(op);
    case Opcode::kSort:
      return InferSort(op);
    case Opcode::kTopK:
      return InferTopK(op);
    case Opcode::kBatchNormTraining:
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormGrad:
      return InferBatchNorm(op);
    default:
      return absl::InternalError("has no rule of shape inference");
  }
}

}  // namespace hloscope::inference
