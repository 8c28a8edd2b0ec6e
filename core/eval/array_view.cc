#include "core/eval/array_view.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/eval/engine/dynamic_sizes.h"
#include "core/eval/kernels/strided.h"

namespace hloscope {
namespace {

// Calls `visit` on each element, converting a block at a time.
template <typename Visit>
void ForEachNumber(const Literal& padded, const Visit& visit) {
  const Literal array = WithoutPadding(padded);
  const ElementType type = array.element_type();
  const int64_t size = array.element_count();
  if (IsComplex(type)) {
    for (int64_t i = 0; i < size; ++i) {
      const std::complex<double> z = array.GetComplex(i);
      visit(std::isnan(z.real()) || std::isnan(z.imag()) ? std::nan("") : std::abs(z));
    }
    return;
  }
  const auto convert = eval::LaneProgram::ForConversion(type, ElementType::kF64);
  double block[1024];
  for (int64_t first = 0; first < size; first += std::ssize(block)) {
    const int64_t count = std::min<int64_t>(std::ssize(block), size - first);
    const void* from = array.bytes().data() + first * ByteWidth(type);
    void* to = block;
    convert.Run(&from, &to, count);
    for (int64_t i = 0; i < count; ++i) visit(block[i]);
  }
}

}  // namespace

ArrayStatistics StatisticsOf(const Literal& value) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  ArrayStatistics all = {.min = kInfinity, .max = -kInfinity};
  double sum = 0;
  for (const Literal& array : value.Arrays()) {
    ForEachNumber(array, [&](double x) {
      ++all.count;
      if (std::isfinite(x)) {
        all.min = std::min(all.min, x);
        all.max = std::max(all.max, x);
        sum += x;
      } else {
        ++(std::isnan(x) ? all.nan_count : all.infinity_count);
      }
    });
  }
  if (all.finite_count() == 0) all.min = all.max = 0;
  all.mean = std::clamp(sum / std::max<int64_t>(all.finite_count(), 1), all.min, all.max);
  return all;
}

Histogram HistogramOf(const Literal& array, int max_bins) {
  const ArrayStatistics statistics = StatisticsOf(array);
  Histogram histogram = {statistics.min, statistics.max};
  if (statistics.finite_count() == 0) return histogram;
  const double half_range = histogram.max / 2 - histogram.min / 2;  // The whole may overflow.
  const bool is_whole = IsInteger(eval::ComputeType(array.element_type()));
  double bins = half_range == 0 ? 1 : std::max(max_bins, 1);
  if (is_whole) bins = std::min(bins, 2 * half_range + 1);
  histogram.counts.resize(static_cast<size_t>(bins));
  ForEachNumber(array, [&](double x) {
    if (!std::isfinite(x)) return;
    const double share = half_range == 0 ? 0 : (x / 2 - histogram.min / 2) / half_range;
    ++histogram.counts[static_cast<size_t>(std::min(share * bins, bins - 1))];
  });
  return histogram;
}

SliceChoice SliceChoice::Default(const Shape& array) {
  SliceChoice choice = {.index = Dims(array.rank(), 0)};
  if (array.rank() >= 1) choice.column_dimension = array.rank() - 1;
  if (array.rank() >= 2) choice.row_dimension = array.rank() - 2;
  return choice;
}

Literal SliceOf(const Literal& array, const SliceChoice& choice) {
  const Dims real = eval::RealSizes(array);
  if (Product(real) == 0) return Literal::Zeros(Shape::Array(array.element_type(), {0, 0}));
  const Dims strides = eval::RowMajorStrides(array.shape().dimensions());
  eval::View view = {0, {0, 0}};
  Dims sizes = {1, 1};
  for (int64_t d = 0; d < std::ssize(real); ++d) {
    if (d == choice.row_dimension || d == choice.column_dimension) {
      const int axis = d == choice.column_dimension;
      sizes[axis] = real[d];
      view.strides[axis] = strides[d];
    } else if (d < std::ssize(choice.index)) {
      view.offset += std::clamp<int64_t>(choice.index[d], 0, real[d] - 1) * strides[d];
    }
  }
  return eval::ReadBox(array, view, sizes);
}

std::vector<double> NumbersOf(const Literal& array) {
  std::vector<double> numbers;
  numbers.reserve(array.element_count());
  ForEachNumber(array, [&](double x) { numbers.push_back(x); });
  return numbers;
}

std::string IndexText(DimSpan index) { return absl::StrCat("[", absl::StrJoin(index, ","), "]"); }

Dims IndexAt(DimSpan dimensions, int64_t position) {
  Dims index(dimensions.size());
  for (size_t d = index.size(); d-- > 0; position /= dimensions[d]) {
    index[d] = position % dimensions[d];
  }
  return index;
}

Literal WithoutPadding(const Literal& array) {
  return array.shape().is_dynamic() ? eval::Cropped(array, eval::RealSizes(array)) : array;
}

}  // namespace hloscope
