#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/types/span.h>

#include "core/ir/shape/element_type.h"

namespace hloscope {

// A short list of sizes, dimension numbers or coordinates, and a view of one.
using Dims = absl::InlinedVector<int64_t, 6>;
using DimSpan = absl::Span<const int64_t>;

// {0, 1, ..., count - 1}.
Dims IotaDims(int64_t count);
// The dimension numbers below `rank` that are not in `excluded`, ascending.
Dims OtherDims(int64_t rank, DimSpan excluded);
// {values[positions[0]], values[positions[1]], ...}.
Dims SelectDims(DimSpan values, DimSpan positions);
// The parts, one after another.
Dims Joined(std::initializer_list<DimSpan> parts);
Dims InversePermutation(DimSpan permutation);
bool IsPermutation(DimSpan dims);
// Saturates at the largest int64_t.
int64_t Product(DimSpan sizes);
// "{1,0}", for a tuple path or a list of dimensions.
std::string Braced(DimSpan numbers);

// How an array lies in memory: {1,0:T(8,128)S(1)}.
struct Layout {
  // In a tile, `*`: merges its dimension into the next.
  static constexpr int64_t kMergedTileDimension = std::numeric_limits<int64_t>::min();

  struct Split {
    int64_t dimension = 0;
    Dims indices;
    bool operator==(const Split&) const = default;
  };

  // Row-major: {rank - 1, ..., 0}.
  static Layout Default(int64_t rank);

  // Whether there is anything after the colon.
  bool has_items() const;
  std::string ToString() const;
  bool operator==(const Layout&) const = default;

  Dims minor_to_major;
  std::vector<Dims> tiles;                  // T
  int64_t tail_padding_alignment = 1;       // L
  std::optional<ElementType> index_type;    // #
  std::optional<ElementType> pointer_type;  // *
  int64_t element_size_in_bits = 0;         // E
  int64_t memory_space = 0;                 // S
  std::vector<Split> splits;                // SC
  int64_t metadata_prefix_bytes = 0;        // M
};

}  // namespace hloscope
