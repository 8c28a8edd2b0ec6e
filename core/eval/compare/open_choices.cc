#include "core/eval/compare/open_choices.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/eval/engine/dynamic_sizes.h"
#include "core/eval/kernels/random_bits.h"
#include "core/eval/kernels/scalar_function.h"
#include "core/ir/library/library_call.h"

namespace hloscope::eval {

bool MayDrawOtherNumbers(const HloModule& before, const HloModule& after) {
  // A generator's bits are open only until it is expanded, but the others draw in any order.
  const auto count = [](Opcode opcode, const HloModule& module) {
    return std::ranges::count(module.instructions(), opcode, &HloInstruction::opcode);
  };
  return count(Opcode::kRng, before) + count(Opcode::kRngGetAndUpdateState, before) > 0 ||
         count(Opcode::kRngBitGenerator, before) > count(Opcode::kRngBitGenerator, after);
}

OtherChoices::OtherChoices(Kind kind, uint64_t key, EvalOptions options)
    : kind_(kind), options_(std::move(options)) {
  options_.seed = RandomBits(~options_.seed, key);
}

void OtherChoices::Before(const HloInstruction& instruction, absl::Span<const Literal> operands) {
  is_changed_ = false;
  const Opcode opcode = instruction.opcode();
  if (kind_ == Kind::kRandomBits) {
    is_changed_ = opcode == Opcode::kRng || opcode == Opcode::kRngGetAndUpdateState ||
                  opcode == Opcode::kRngBitGenerator;
    if (is_changed_) operands_.assign(operands.begin(), operands.end());
    for (int64_t i = 0; opcode == Opcode::kRngBitGenerator && i < operands[0].element_count();
         ++i) {
      operands_[0].SetBits(i, RandomBits(options_.seed, operands[0].GetBits(i)));
    }
  } else if (Info(opcode).category == OpCategory::kReduction || opcode == Opcode::kScatter) {
    operands_.assign(operands.begin(), operands.end());
    if (absl::c_none_of(operands, IsPadded)) Reorder(instruction);
  }
}

Observer::Next OtherChoices::After(const Event& event) {
  if (std::exchange(is_changed_, false)) {
    absl::StatusOr<Literal> other =
        EvaluateInstruction(event.instruction, std::move(operands_), options_);
    if (other.ok()) event.value = *std::move(other);
    has_chosen_ = true;
  }
  if (kind_ == Kind::kOrder && IsLibraryCall(event.instruction)) {
    has_chosen_ |= ChooseOtherwise(event.instruction, options_.seed, event.value);
  }
  operands_.clear();
  return Next::kGoOn;
}

void OtherChoices::Reorder(const HloInstruction& instruction) {
  const Opcode opcode = instruction.opcode();
  if (const auto* sort = instruction.attributes().get_if<SortAttributes>()) {
    for (size_t i = 0; !sort->is_stable && i < operands_.size(); ++i)
      Shuffle(i, sort->dimension, 0);
  } else if (opcode == Opcode::kScatter) {
    ReorderScatter(instruction);
  } else if (opcode == Opcode::kReduce || opcode == Opcode::kReduceWindow) {
    ApplyInitialValuesTwice(instruction);
  }
  if (opcode != Opcode::kReduce || ScalarFunction(*instruction.callee(), nullptr).associative_op())
    return;
  for (size_t i = 0; i < operands_.size() / 2; ++i) {
    for (const int64_t dimension : instruction.dimensions()) Shuffle(i, dimension, dimension);
  }
}

void OtherChoices::ReorderScatter(const HloInstruction& scatter) {
  const auto& attributes = scatter.attributes<ScatterAttributes>();
  const size_t n = operands_.size() / 2;
  const Dims of_indices = OtherDims(operands_[n].shape().rank(), {attributes.index_vector_dim});
  const Dims of_updates = OtherDims(operands_[n + 1].shape().rank(), attributes.update_window_dims);
  for (size_t d = 0; d < of_indices.size(); ++d) {
    if (absl::c_linear_search(attributes.scatter_indices_batching_dims, of_indices[d])) continue;
    Shuffle(n, of_indices[d], d);
    for (size_t i = n + 1; i < operands_.size(); ++i) Shuffle(i, of_updates[d], d);
  }
}

void OtherChoices::ApplyInitialValuesTwice(const HloInstruction& reduction) {
  const ScalarFunction reducer(*reduction.callee(), nullptr);
  if (!reducer.is_compiled()) return;
  const size_t n = operands_.size() / 2;
  std::vector<Literal> twice;
  std::vector<const void*> inputs(2 * n);
  std::vector<void*> outputs(n);
  for (size_t i = 0; i < n; ++i) {
    if (operands_[n + i].element_type() != reducer.input_type(n + i)) return;
    twice.push_back(operands_[n + i]);
    inputs[i] = inputs[n + i] = operands_[n + i].bytes().data();
    outputs[i] = twice[i].mutable_bytes().data();
  }
  reducer.Apply(inputs.data(), outputs.data(), 1);
  for (size_t i = 0; i < n; ++i)
    is_changed_ |= std::exchange(operands_[n + i], twice[i]) != twice[i];
}

// Equal keys give equal orders.
void OtherChoices::Shuffle(size_t operand, int64_t dimension, uint64_t key) {
  const Literal array = operands_[operand];
  const DimSpan sizes = array.shape().dimensions();
  if (sizes[dimension] < 2 || array.element_count() == 0) return;
  Dims order = IotaDims(sizes[dimension]);
  key = RandomBits(options_.seed, key);
  std::ranges::sort(order, {}, [&](int64_t index) { return RandomBits(key, index); });
  const int64_t row = Product(sizes.subspan(dimension + 1)) * ByteWidth(array.element_type());
  const std::byte* from = array.bytes().data();
  std::byte* to = operands_[operand].mutable_bytes().data();
  for (int64_t block = Product(sizes.first(dimension)); block > 0; --block) {
    for (const int64_t index : order) to = std::copy_n(from + index * row, row, to);
    from += sizes[dimension] * row;
  }
  is_changed_ = true;
}

}  // namespace hloscope::eval
