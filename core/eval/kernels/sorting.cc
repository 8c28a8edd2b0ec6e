#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/recycler.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/lanes/scratch.h"

namespace hloscope::eval {
namespace {

template <int kWidth>
void CopyOfWidth(const std::byte* from, absl::Span<const int64_t> positions, std::byte* to) {
  for (const int64_t position : positions) {
    std::memcpy(to, from + position * kWidth, kWidth);
    to += kWidth;
  }
}

// Writes the elements of `from` at the given positions, one after another.
void CopyElements(const Literal& from, absl::Span<const int64_t> positions, std::byte* to) {
  const int width = ByteWidth(from.element_type());
  const auto copy = ForByteWidth(width, []<int kWidth> { return &CopyOfWidth<kWidth>; });
  copy(from.bytes().data(), positions, to);
}

// A stable merge sort of every row. Unlike the standard sorts, it stays in bounds when the
// comparator is no ordering, as with NaNs. Merges that are independent advance together, so that
// the comparator is applied to many pairs at once.
class RowSorter {
 public:
  // `order` and `spare` are equally long, and stand for whole rows of the arrays from `first` on.
  RowSorter(const Op& op, absl::Span<const Literal> arrays, int64_t first,
            absl::Span<int64_t> order, absl::Span<int64_t> spare)
      : op_(op),
        arrays_(arrays),
        order_(order),
        merged_(spare),
        lanes_(2 * std::ssize(arrays) * kLaneBytes) {
    std::iota(order.begin(), order.end(), first);
    for (size_t i = 0; i < 2 * arrays.size(); ++i) inputs_.push_back(LanesOf(i));
  }

  // Where each element of the sorted rows comes from.
  absl::Span<const int64_t> Sort(int64_t row_length) && {
    for (int64_t run = 1; run < row_length && !op_.cancelled(); run *= 2) {
      for (int64_t row = 0; row < std::ssize(order_); row += row_length) {
        for (int64_t first = row; first < row + row_length; first += 2 * run) {
          const int64_t middle = std::min(first + run, row + row_length);
          merges_.push_back({first, middle, middle, std::min(middle + run, row + row_length)});
          if (merges_.size() == kLanes) FinishMerges();
        }
      }
      FinishMerges();
      std::swap(order_, merged_);
    }
    return order_;
  }

 private:
  static constexpr int64_t kLanes = 32;
  static constexpr int64_t kLaneBytes = kLanes * 16;

  // What is left of two neighbouring runs of `order_`.
  struct Merge {
    int64_t next() const { return left + right - left_end; }  // In `merged_`.

    int64_t left;
    int64_t left_end;
    int64_t right;
    int64_t right_end;
  };

  std::byte* LanesOf(size_t parameter) const { return lanes_.data() + parameter * kLaneBytes; }

  void FinishMerges() {
    while (!op_.cancelled()) {
      const auto finish = [&](const Merge& merge) {
        if (merge.left < merge.left_end && merge.right < merge.right_end) return false;
        const auto from = order_.begin();
        std::copy(
            from + merge.right, from + merge.right_end,
            std::copy(from + merge.left, from + merge.left_end, merged_.begin() + merge.next()));
        return true;
      };
      merges_.erase(std::remove_if(merges_.begin(), merges_.end(), finish), merges_.end());
      if (merges_.empty()) break;
      AdvanceMerges();
    }
    merges_.clear();
  }

  // Each takes its right element only if that is less than its left one.
  void AdvanceMerges() {
    const size_t count = merges_.size();
    std::array<int64_t, kLanes> heads[2];
    for (size_t i = 0; i < count; ++i) {
      heads[0][i] = order_[merges_[i].right];
      heads[1][i] = order_[merges_[i].left];
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      CopyElements(arrays_[i / 2], {heads[i % 2].data(), count}, LanesOf(i));
    }
    std::array<uint8_t, kLanes> takes_right = {};
    void* output = takes_right.data();
    op_.functions[0].Apply(inputs_.data(), &output, count);
    for (size_t i = 0; i < count; ++i) {
      merged_[merges_[i].next()] = heads[1 - takes_right[i]][i];
      merges_[i].right += takes_right[i];
      merges_[i].left += 1 - takes_right[i];
    }
  }

  const Op& op_;
  absl::Span<const Literal> arrays_;
  absl::Span<int64_t> order_;
  absl::Span<int64_t> merged_;
  absl::InlinedVector<Merge, kLanes> merges_;
  Scratch lanes_;
  Addresses inputs_;
};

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

  RecycledVector<Literal> rows;
  for (size_t i = 0; i < op.operands.size(); ++i) {
    rows.push_back(Transposed(Convert(op.operands[i], comparator.input_type(2 * i)), to_rows));
  }
  std::vector<Literal> results = SpareList();
  RecycledVector<std::byte*> sorted;
  for (const Literal& array : rows) {
    sorted.push_back(
        results.emplace_back(Literal::Uninitialized(array.shape())).mutable_bytes().data());
  }
  RecycledVector<int64_t> orders(2 * rows[0].element_count());
  const double cost = 20 * comparator.cost() * std::log2(length);
  ParallelForRanges(
      rows[0].element_count() / length, cost * static_cast<double>(length),
      [&](int64_t begin, int64_t end) {
        const int64_t first = begin * length;
        const size_t count = (end - begin) * length;
        int64_t* const own = &orders[2 * first];
        const absl::Span<const int64_t> order =
            RowSorter(op, rows, first, {own, count}, {own + count, count}).Sort(length);
        for (size_t i = 0; i < rows.size(); ++i) {
          CopyElements(rows[i], order, sorted[i] + first * ByteWidth(rows[i].element_type()));
        }
      });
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
  std::byte* const top_values = values.mutable_bytes().data();
  int32_t* const top_indices = indices.mutable_data<int32_t>().data();
  const auto choose = [&](int64_t begin, int64_t end) {
    const Scratch scratch(length * sizeof(int64_t));
    const absl::Span<int64_t> order(reinterpret_cast<int64_t*>(scratch.data()), length);
    for (int64_t row = begin; row < end && !op.cancelled(); ++row) {
      std::iota(order.begin(), order.end(), row * length);
      std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](int64_t a, int64_t b) {
        return keys[a] == keys[b] ? a < b : (keys[a] > keys[b]) == largest;
      });
      CopyElements(operand, order.first(k),
                   top_values + row * k * ByteWidth(operand.element_type()));
      for (int64_t i = 0; i < k; ++i) {
        top_indices[row * k + i] = static_cast<int32_t>(order[i] - row * length);
      }
    }
  };
  ParallelForRanges(operand.element_count() / length, 3.0 * static_cast<double>(length), choose);
  std::vector<Literal> results = SpareList();
  results.push_back(std::move(values));
  results.push_back(std::move(indices));
  return Literal::Tuple(std::move(results));
}

}  // namespace hloscope::eval
