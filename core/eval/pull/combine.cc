#include "core/eval/pull/combine.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/base/status_macros.h"
#include "core/eval/engine/support.h"
#include "core/eval/kernels/matrix_product.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/lanes/loops.h"

namespace hloscope::eval {
namespace {

using Ends = absl::Span<const uint32_t>;

Shape VectorOf(ElementType type, int64_t count) { return Shape::Array(type, {count}); }
uint32_t BeginOf(Ends ends, size_t element) { return element == 0 ? 0 : ends[element - 1]; }

template <int kWidth, typename Position>
void TakeElements(const std::byte* from, absl::Span<const Position> positions, std::byte* to) {
  for (const Position position : positions) {
    std::memcpy(std::exchange(to, to + kWidth), from + position * kWidth, kWidth);
  }
}

template <typename Position>
Literal TakenAt(const Literal& array, absl::Span<const Position> positions) {
  Literal taken = Literal::Uninitialized(VectorOf(array.element_type(), std::ssize(positions)));
  const auto take = ForByteWidth(ByteWidth(array.element_type()),
                                 []<int kWidth> { return &TakeElements<kWidth, Position>; });
  take(array.bytes().data(), positions, taken.mutable_bytes().data());
  return taken;
}

Literal Reinterpret(const HloInstruction& op, Literal values, const EvalOptions& options) {
  const Shape shape = values.shape().WithElementType(op.shape().element_type());
  return BitcastConvert({op, shape, {&values, 1}, {}, options.cancellation});
}

absl::StatusOr<std::vector<ScalarFunction>> FunctionsOf(const HloInstruction& op) {
  std::vector<ScalarFunction> functions;
  for (const HloComputation* callee : op.callees()) {
    if (!AppliesToElements(op.opcode()) || functions.emplace_back(*callee, nullptr).is_compiled()) {
      continue;
    }
    return Refusal(op, "its computation cannot be run on single elements");
  }
  return functions;
}

absl::StatusOr<Literal> ApplyToEach(Combination& wanted) {
  if (wanted.node.only_converts) return std::move(wanted.values[0]);
  const HloInstruction& instruction = *wanted.node.instruction;
  HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<ScalarFunction> functions, FunctionsOf(instruction));
  const Shape shape = VectorOf(wanted.node.shape.element_type(), wanted.count);
  const Op op = {instruction, shape, absl::MakeSpan(wanted.values), functions,
                 wanted.options.cancellation};
  if (const Kernel kernel = KernelFor(instruction)) return kernel(op);
  const std::optional<LaneProgram> program = LaneProgram::ForInstruction(instruction);
  if (!program) return Refusal(instruction, "it is not defined on its type");
  return Elementwise(op, *program);
}

Literal MoveEach(Combination& wanted) {
  const HloInstruction& op = *wanted.node.instruction;
  const ElementType type = wanted.node.shape.element_type();
  if (op.opcode() == Opcode::kBitcast) {
    wanted.values[0] = Reinterpret(op, std::move(wanted.values[0]), wanted.options);
  }
  if (wanted.values[0].element_count() == wanted.count) return std::move(wanted.values[0]);
  Literal result = Literal::Zeros(VectorOf(type, wanted.count));
  std::byte* to = result.mutable_bytes().data();
  const int width = ByteWidth(type);
  for (size_t i = 0; i < wanted.values.size(); ++i) {
    if (Steers(op, i)) continue;
    const Literal from = Convert(std::move(wanted.values[i]), type);
    for (int64_t element = 0; element < wanted.count; ++element) {
      const uint32_t source = BeginOf(wanted.ends[i], element);
      if (source == wanted.ends[i][element]) continue;
      std::memcpy(to + element * width, from.bytes().data() + size_t{source} * width, width);
    }
  }
  return result;
}

// Adds each run of terms to its total. The order of a sum is open, so it is made to round least.
template <typename T, typename Sum>
void AddRuns(const Literal& terms, Ends ends, Literal& totals) {
  const T* const first = terms.data<T>().data();
  const absl::Span<T> sums = totals.mutable_data<T>();
  for (size_t i = 0; i < ends.size(); ++i) {
    sums[i] =
        static_cast<T>(std::accumulate(first + BeginOf(ends, i), first + ends[i], Sum{sums[i]}));
  }
}

Literal SumOfFloats(Literal terms, Ends ends, Literal totals) {
  const ElementType type = ComputeType(totals.element_type());
  totals = Convert(std::move(totals), type);
  const auto add =
      type == ElementType::kF32 ? AddRuns<float, double> : AddRuns<double, long double>;
  add(Convert(std::move(terms), type), ends, totals);
  return totals;
}

// Folds the first term of every run into its total, then the second, and so on. The longest runs
// are put first, so that those which go on are side by side.
template <typename Apply>
void FoldRuns(absl::Span<const Literal> terms, Ends ends, std::vector<Literal>& totals,
              const Apply& apply) {
  const auto length = [&](uint32_t run) { return ends[run] - BeginOf(ends, run); };
  std::vector<uint32_t> order(ends.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), length);
  std::vector<uint32_t> in_turn;
  std::vector<int64_t> widths;
  for (size_t step = 0, going = order.size();; ++step) {
    while (going > 0 && length(order[going - 1]) <= step) --going;
    if (going == 0) break;
    widths.push_back(going);
    for (size_t i = 0; i < going; ++i) in_turn.push_back(BeginOf(ends, order[i]) + step);
  }
  const size_t n = totals.size();
  std::vector<Literal> rows;
  std::vector<const void*> inputs(2 * n);
  std::vector<void*> outputs(n);
  for (size_t i = 0; i < n; ++i) {
    totals[i] = Taken(totals[i], order);
    inputs[i] = outputs[i] = totals[i].mutable_bytes().data();
    inputs[n + i] = rows.emplace_back(Taken(terms[i], in_turn)).bytes().data();
  }
  for (const int64_t width : widths) {
    apply(inputs.data(), outputs.data(), width);
    for (size_t i = 0; i < n; ++i) {
      inputs[n + i] =
          static_cast<const std::byte*>(inputs[n + i]) + width * ByteWidth(terms[i].element_type());
    }
  }
  std::vector<uint32_t> back(order.size());
  for (uint32_t i = 0; i < order.size(); ++i) back[order[i]] = i;
  for (Literal& total : totals) total = Taken(total, back);
}

// Whether the result depends on the order of the terms, or on how often the first value is used.
bool LeavesChoice(const HloInstruction& op, const ScalarFunction& fold, const Literal& first,
                  Ends ends) {
  if (op.opcode() == Opcode::kScatter) {
    for (size_t i = 0; i < ends.size() && !fold.associative_op(); ++i) {
      if (ends[i] - BeginOf(ends, i) > 1) return true;
    }
    return false;
  }
  if (!fold.associative_op() || first.element_count() == 0) return false;
  const Literal once = Taken(first, PositionSpan({0}));
  Literal twice = Literal::Uninitialized(once.shape());
  fold.Apply(std::array<const void*, 2>{once.bytes().data(), once.bytes().data()}.data(),
             std::array<void*, 1>{twice.mutable_bytes().data()}.data(), 1);
  return twice != once;
}

absl::StatusOr<Literal> FoldEach(Combination& wanted) {
  const HloInstruction& op = *wanted.node.instruction;
  HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<ScalarFunction> functions, FunctionsOf(op));
  const ScalarFunction& fold = functions.back();
  const size_t n = op.operand_count() / 2;
  const auto [first_total, first_term] = op.opcode() == Opcode::kScatter ? std::array{0 * n, n + 1}
                                         : op.opcode() == Opcode::kSelectAndScatter
                                             ? std::array{n + 1, n}
                                             : std::array{n, 0 * n};
  std::vector<Literal> totals;
  std::vector<Literal> terms;
  for (size_t i = 0; i < n; ++i) {
    totals.push_back(Convert(std::move(wanted.values[first_total + i]), fold.input_type(i)));
    terms.push_back(Convert(std::move(wanted.values[first_term + i]), fold.input_type(n + i)));
  }
  const Ends ends = wanted.ends[first_term];
  wanted.met_open_choice = LeavesChoice(op, fold, totals[0], ends);
  if (fold.associative_op() == Opcode::kAdd && IsFloat(fold.input_type(0))) {
    return SumOfFloats(std::move(terms[0]), ends, std::move(totals[0]));
  }
  FoldRuns(terms, ends, totals, [&](auto... arguments) { fold.Apply(arguments...); });
  return std::move(totals[wanted.node.index.empty() ? 0 : wanted.node.index[0]]);
}

Literal SumProducts(Combination& wanted) {
  const ElementType type =
      ProductType(wanted.values[0].element_type(), wanted.values[1].element_type(),
                  wanted.node.shape.element_type());
  Literal products = Convert(std::move(wanted.values[0]), type);
  const Literal factors = Convert(std::move(wanted.values[1]), type);
  LaneProgram::ForBinary(Opcode::kMultiply, type)
      ->RunInto(products.mutable_bytes().data(), factors.bytes().data(), products.element_count());
  std::vector totals = {Literal::Zeros(VectorOf(type, wanted.count))};
  if (IsFloat(type)) return SumOfFloats(std::move(products), wanted.ends[0], std::move(totals[0]));
  const LaneProgram add = *LaneProgram::ForBinary(Opcode::kAdd, type);
  FoldRuns({products}, wanted.ends[0], totals, [&](auto... arguments) { add.Run(arguments...); });
  return std::move(totals[0]);
}

Literal PartOf(Literal value, const FlatModule::Node& node) {
  for (const int64_t i : node.index) value = Literal(value.elements()[i]);
  return Convert(std::move(value), node.shape.element_type());
}

absl::StatusOr<Literal> RunOnSlabs(Combination& wanted) {
  const HloInstruction& op = *wanted.node.instruction;
  HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<ScalarFunction> functions, FunctionsOf(op));
  const auto* sort = op.attributes().get_if<SortAttributes>();
  wanted.met_open_choice = sort != nullptr && !sort->is_stable && op.operand_count() > 1;
  const Shape shape = op.shape().MapArrays([&](const Shape& array) { return SlabOf(op, array); });
  Literal result = Literal::Uninitialized(
      VectorOf(wanted.node.shape.element_type(),
               wanted.count * shape.Subshape(wanted.node.index).element_count()));
  std::byte* next = result.mutable_bytes().data();
  for (int64_t slab = 0; slab < wanted.count; ++slab) {
    std::vector<Literal> operands;
    for (size_t i = 0; i < wanted.values.size(); ++i) {
      const Dims sizes = SlabOf(op, op.operand(i)->shape()).dimensions();
      operands.push_back(
          ReadBox(wanted.values[i], {slab * Product(sizes), RowMajorStrides(sizes)}, sizes));
    }
    const Literal made = KernelFor(op)(
        {op, shape, absl::MakeSpan(operands), functions, wanted.options.cancellation});
    HLOSCOPE_RETURN_IF_ERROR(wanted.options.cancellation.Check());
    const Literal part = PartOf(made, wanted.node);
    next = std::ranges::copy(part.bytes(), next).out;
  }
  return result;
}

Literal Assembled(const Shape& shape, Literal*& leaves) {
  if (shape.is_array()) return std::move(*leaves++).ViewAs(shape);
  if (!shape.is_tuple()) return ++leaves, Literal::Zeros(shape);
  std::vector<Literal> elements;
  for (const Shape& element : shape.elements()) elements.push_back(Assembled(element, leaves));
  return Literal::Tuple(std::move(elements));
}

absl::StatusOr<Literal> RunWhole(Combination& wanted) {
  const HloInstruction& op = *wanted.node.instruction;
  std::vector<Literal> operands;
  Literal* leaves = wanted.values.data();
  for (const HloInstruction* operand : op.operands()) {
    operands.push_back(Assembled(operand->shape(), leaves));
  }
  HLOSCOPE_ASSIGN_OR_RETURN(Literal made,
                            EvaluateInstruction(op, std::move(operands), wanted.options));
  wanted.met_open_choice = op.opcode() == Opcode::kRngBitGenerator;
  return PartOf(std::move(made), wanted.node);
}

}  // namespace

absl::StatusOr<Literal> Combine(Combination& combination) {
  // clang-format off
  switch (combination.node.dependence) {
    case Dependence::kElementwise: return ApplyToEach(combination);
    case Dependence::kMoves:       return MoveEach(combination);
    case Dependence::kFolds:       return FoldEach(combination);
    case Dependence::kMultiplies:  return SumProducts(combination);
    case Dependence::kSlabs:       return RunOnSlabs(combination);
    default:                       return RunWhole(combination);
  }
  // clang-format on
}

Literal Taken(const Literal& array, absl::Span<const uint32_t> positions) {
  return TakenAt(array, positions);
}
Literal Taken(const Literal& array, PositionSpan positions) { return TakenAt(array, positions); }

Shape SlabOf(const HloInstruction& op, const Shape& array) {
  Dims sizes = array.dimensions();
  for (const int64_t d : IndependentDims(op, array)) sizes[d] = 1;
  return Shape::Array(array.element_type(), sizes);
}

}  // namespace hloscope::eval
