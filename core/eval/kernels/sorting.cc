#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

// Stable. Unlike the standard sorts, it stays in bounds when `less` is no ordering, as with NaNs.
template <typename Less>
void MergeSort(std::vector<int64_t>& order, std::vector<int64_t>& spare, const Less& less,
               const Op& op) {
  const int64_t size = std::ssize(order);
  for (int64_t run = 1; run < size && !op.cancelled(); run *= 2) {
    for (int64_t first = 0; first < size; first += 2 * run) {
      const auto middle = order.begin() + std::min(first + run, size);
      const auto last = order.begin() + std::min(first + 2 * run, size);
      std::merge(order.begin() + first, middle, middle, last, spare.begin() + first, less);
    }
    order.swap(spare);
  }
}

// Appends the elements of `from` at the given positions.
void AppendElements(const Literal& from, absl::Span<const int64_t> positions, std::byte*& to) {
  const int width = ByteWidth(from.element_type());
  const std::byte* data = from.bytes().data();
  for (const int64_t position : positions) {
    std::memcpy(to, data + position * width, width);
    to += width;
  }
}

// Integers that order as the elements do. Floats have the total order.
Literal SortKeys(const Literal& array) {
  const ElementType type = array.element_type();
  Literal keys = Convert(array, IsFloat(type) ? ElementType::kF64 : ElementType::kS64);
  const absl::Span<int64_t> data = keys.mutable_data<int64_t>();
  if (IsFloat(type)) {
    const void* input = data.data();
    TotalOrderKeyLoop(ElementType::kF64)(&input, data.data(), keys.element_count(), {});
  } else if (type == ElementType::kU64) {
    for (int64_t& key : data) key ^= int64_t{1} << 63;
  }
  return keys;
}

}  // namespace

Literal Sort(const Op& op) {
  if (op.operands[0].element_count() == 0) return AllOperands(op);
  const ScalarFunction& comparator = op.functions[0];
  const int64_t dimension = op.attributes<SortAttributes>().dimension;
  const int64_t length = op.operand_dimensions(0)[dimension];
  const Dims to_rows = Joined({OtherDims(op.operands[0].shape().rank(), {dimension}), {dimension}});

  std::vector<Literal> rows;
  std::vector<Literal> results;
  std::vector<std::pair<const std::byte*, int>> sources;  // Data and element width.
  std::vector<std::byte*> ends;
  for (size_t i = 0; i < op.operands.size(); ++i) {
    rows.push_back(Transposed(Convert(op.operands[i], comparator.input_type(2 * i)), to_rows));
    sources.emplace_back(rows[i].bytes().data(), ByteWidth(rows[i].element_type()));
    results.push_back(Literal::Uninitialized(rows[i].shape()));
    ends.push_back(results[i].mutable_bytes().data());
  }

  std::vector<const void*> inputs(2 * rows.size());
  const auto less = [&](int64_t a, int64_t b) {
    for (size_t i = 0; i < sources.size(); ++i) {
      inputs[2 * i] = sources[i].first + a * sources[i].second;
      inputs[2 * i + 1] = sources[i].first + b * sources[i].second;
    }
    uint8_t answer = 0;
    void* output = &answer;
    comparator.Apply(inputs.data(), &output, 1);
    return answer != 0;
  };
  std::vector<int64_t> order(length);
  std::vector<int64_t> spare(length);
  for (int64_t first = 0; first < rows[0].element_count() && !op.cancelled(); first += length) {
    std::iota(order.begin(), order.end(), first);
    MergeSort(order, spare, less, op);
    for (size_t i = 0; i < rows.size(); ++i) AppendElements(rows[i], order, ends[i]);
  }
  for (Literal& result : results)
    result = Transposed(std::move(result), InversePermutation(to_rows));
  return Bundle(op.shape, std::move(results));
}

Literal TopK(const Op& op) {
  if (Product(op.dimensions()) == 0) return Literal::Zeros(op.shape);
  const auto* attributes = op.instruction.attributes().get_if<TopKAttributes>();
  const bool largest = attributes == nullptr || attributes->largest;
  const Literal& operand = op.operands[0];
  const int64_t length = operand.shape().dimensions().back();
  const int64_t k = op.dimensions().back();
  const Literal key_array = SortKeys(operand);
  const absl::Span<const int64_t> keys = key_array.data<int64_t>();

  Literal values = Literal::Uninitialized(Shape::Array(operand.element_type(), op.dimensions()));
  Literal indices = Literal::Uninitialized(Shape::Array(ElementType::kS32, op.dimensions()));
  std::byte* next_value = values.mutable_bytes().data();
  int32_t* next_index = indices.mutable_data<int32_t>().data();
  std::vector<int64_t> order(length);
  for (int64_t first = 0; first < operand.element_count() && !op.cancelled(); first += length) {
    std::iota(order.begin(), order.end(), first);
    std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
      return keys[a] == keys[b] ? a < b : (keys[a] > keys[b]) == largest;
    });
    AppendElements(operand, absl::MakeSpan(order).first(k), next_value);
    for (int64_t i = 0; i < k; ++i) *next_index++ = static_cast<int32_t>(order[i] - first);
  }
  return Literal::Tuple({std::move(values), std::move(indices)});
}

}  // namespace hloscope::eval
