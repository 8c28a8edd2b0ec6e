#include "core/ir/shape/layout.h"

#include <numeric>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

namespace hloscope {
namespace {

void AppendTileDimension(std::string* out, int64_t size) {
  absl::StrAppend(out, size == Layout::kMergedTileDimension ? "*" : absl::StrCat(size));
}

}  // namespace

Dims IotaDims(int64_t count) {
  Dims dims(count);
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

Dims OtherDims(int64_t rank, DimSpan excluded) {
  Dims dims;
  for (int64_t dim = 0; dim < rank; ++dim) {
    if (!absl::c_linear_search(excluded, dim)) dims.push_back(dim);
  }
  return dims;
}

Dims SelectDims(DimSpan values, DimSpan positions) {
  Dims selected;
  for (const int64_t position : positions) selected.push_back(values[position]);
  return selected;
}

Dims Joined(std::initializer_list<DimSpan> parts) {
  Dims joined;
  for (const DimSpan part : parts) joined.insert(joined.end(), part.begin(), part.end());
  return joined;
}

Dims InversePermutation(DimSpan permutation) {
  Dims inverse(permutation.size());
  for (size_t i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = static_cast<int64_t>(i);
  return inverse;
}

bool IsPermutation(DimSpan dims) {
  absl::InlinedVector<bool, 16> seen(dims.size());
  for (const int64_t dim : dims) {
    if (dim < 0 || dim >= dims.size() || seen[dim]) return false;
    seen[dim] = true;
  }
  return true;
}

int64_t Product(DimSpan sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) {
    if (__builtin_mul_overflow(product, size, &product)) {
      product = std::numeric_limits<int64_t>::max();
    }
  }
  return product;
}

std::string Braced(DimSpan numbers) { return absl::StrCat("{", absl::StrJoin(numbers, ","), "}"); }

Layout Layout::Default(int64_t rank) {
  Layout layout{.minor_to_major = IotaDims(rank)};
  absl::c_reverse(layout.minor_to_major);
  return layout;
}

bool Layout::has_items() const {
  return !tiles.empty() || tail_padding_alignment != 1 || index_type || pointer_type ||
         element_size_in_bits != 0 || memory_space != 0 || !splits.empty() ||
         metadata_prefix_bytes != 0;
}

std::string Layout::ToString() const {
  std::string out = absl::StrCat("{", absl::StrJoin(minor_to_major, ","));
  if (has_items()) out += ':';
  if (!tiles.empty()) out += 'T';
  for (const Dims& tile : tiles) {
    absl::StrAppend(&out, "(", absl::StrJoin(tile, ",", AppendTileDimension), ")");
  }
  if (tail_padding_alignment != 1) absl::StrAppend(&out, "L(", tail_padding_alignment, ")");
  if (index_type) absl::StrAppend(&out, "#(", Spelling(*index_type), ")");
  if (pointer_type) absl::StrAppend(&out, "*(", Spelling(*pointer_type), ")");
  if (element_size_in_bits != 0) absl::StrAppend(&out, "E(", element_size_in_bits, ")");
  if (memory_space != 0) absl::StrAppend(&out, "S(", memory_space, ")");
  if (!splits.empty()) out += "SC";
  for (const Split& split : splits) {
    absl::StrAppend(&out, "(", split.dimension, ":", absl::StrJoin(split.indices, ","), ")");
  }
  if (metadata_prefix_bytes != 0) absl::StrAppend(&out, "M(", metadata_prefix_bytes, ")");
  out += '}';
  return out;
}

}  // namespace hloscope
