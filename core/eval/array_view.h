#pragma once

// An array as plain numbers, for showing it. A complex number counts by its magnitude, and what
// lies beyond a dynamic size does not count.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/literal/literal.h"

namespace hloscope {

struct ArrayStatistics {
  int64_t finite_count() const { return count - nan_count - infinity_count; }

  int64_t count = 0;
  int64_t nan_count = 0;
  int64_t infinity_count = 0;
  // Of the finite elements; 0 if there are none.
  double min = 0;
  double max = 0;
  double mean = 0;
};

// Of an array, or of all the arrays of a tuple together.
ArrayStatistics StatisticsOf(const Literal& value);

// The finite elements, counted in bins of equal width from `min` to `max`.
struct Histogram {
  double min = 0;
  double max = 0;
  std::vector<int64_t> counts;  // Empty if no element is finite.
};

// Integers of a small range get a bin each, so there may be fewer than `max_bins`.
Histogram HistogramOf(const Literal& array, int max_bins);

// A plane through an array.
struct SliceChoice {
  // The last two dimensions, at index 0 of the others.
  static SliceChoice Default(const Shape& array);

  std::optional<int64_t> row_dimension;  // None gives a single row.
  std::optional<int64_t> column_dimension;
  Dims index;  // One coordinate per dimension, clamped to fit; those of the two above are ignored.
};

// The plane as an array of rank 2 and of the same type.
Literal SliceOf(const Literal& array, const SliceChoice& choice);

// The elements in row-major order.
std::vector<double> NumbersOf(const Literal& array);

// "[2,0]", the index of a row-major position; "[]" for a scalar.
std::string IndexText(DimSpan index);
Dims IndexAt(DimSpan dimensions, int64_t position);

// The array cut down to its dynamic sizes.
Literal WithoutPadding(const Literal& array);

}  // namespace hloscope
