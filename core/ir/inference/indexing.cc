// gather and scatter, which are each other's mirror image.

#include <iterator>

#include <absl/algorithm/container.h>

#include "core/base/wording.h"
#include "core/ir/inference/op_check.h"

namespace hloscope::inference {
namespace {

struct DimensionList {
  absl::string_view key;
  const Dims& dimensions;
};

// What the two ops have in common, under the keys that each uses. Operand 0 is indexed into.
struct Indexing {
  int64_t indices;  // Which operand holds them.
  int64_t index_vector_dim;
  DimensionList window;  // Of the gathered or scattered array.
  DimensionList collapsed;
  DimensionList index_map;
  DimensionList operand_batching;
  DimensionList indices_batching;
};

// The dimensions that count the index vectors, and the operand's that a window spans.
struct IndexingDimensions {
  Dims batch;
  Dims window;
};

absl::Status CheckDisjoint(const DimensionList& a, const DimensionList& b) {
  for (const int64_t dimension : a.dimensions) {
    if (absl::c_linear_search(b.dimensions, dimension)) {
      return Invalid("has dimension %d in both %s and %s", dimension, a.key, b.key);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckBatching(const Op& op, const Indexing& x) {
  const Dims& ours = x.operand_batching.dimensions;
  const Dims& theirs = x.indices_batching.dimensions;
  HLOSCOPE_RETURN_IF_ERROR(
      CheckDimensionList(x.indices_batching.key, theirs, op[x.indices].rank()));
  if (ours.size() != theirs.size()) {
    return Invalid("cannot pair %s=%s with %s=%s", x.operand_batching.key, Braced(ours),
                   x.indices_batching.key, Braced(theirs));
  }
  HLOSCOPE_RETURN_IF_ERROR(
      CheckDisjoint(x.indices_batching, {"index_vector_dim", {x.index_vector_dim}}));
  HLOSCOPE_RETURN_IF_ERROR(CheckDisjoint(x.operand_batching, x.collapsed));
  HLOSCOPE_RETURN_IF_ERROR(CheckDisjoint(x.operand_batching, x.index_map));
  for (size_t i = 0; i < ours.size(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameSize(0, ours[i], x.indices, theirs[i],
                                                "pairs batching dimensions of different sizes"));
  }
  return absl::OkStatus();
}

absl::StatusOr<IndexingDimensions> CheckIndexing(const Op& op, const Indexing& x) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  const Shape& indices = op[x.indices];
  if (!IsInteger(indices.element_type())) return op.Needs("integer indices", x.indices);
  // One past the last dimension means that each index vector is a single number.
  const bool implicit = x.index_vector_dim == indices.rank();
  if (!implicit) HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(x.indices, x.index_vector_dim));
  const int64_t length = implicit ? 1 : indices.dimension(x.index_vector_dim);
  if (!SizesAgree(length, std::ssize(x.index_map.dimensions))) {
    return Invalid("has %s=%s, but the index vectors of %s have %s", x.index_map.key,
                   Braced(x.index_map.dimensions), op.Describe(x.indices),
                   Count(length, "element"));
  }
  for (const DimensionList& list : {x.collapsed, x.index_map, x.operand_batching}) {
    HLOSCOPE_RETURN_IF_ERROR(CheckDimensionList(list.key, list.dimensions, op[0].rank()));
  }
  HLOSCOPE_RETURN_IF_ERROR(CheckBatching(op, x));

  const Dims dropped = Joined({x.collapsed.dimensions, x.operand_batching.dimensions});
  IndexingDimensions result{.batch = OtherDims(indices.rank(), {x.index_vector_dim}),
                            .window = OtherDims(op[0].rank(), dropped)};
  if (result.window.size() != x.window.dimensions.size()) {
    return Invalid("has %s=%s, but its windows span %s of %s", x.window.key,
                   Braced(x.window.dimensions), Count(std::ssize(result.window), "dimension"),
                   op.Describe(0));
  }
  HLOSCOPE_RETURN_IF_ERROR(CheckDimensionList(
      x.window.key, x.window.dimensions, std::ssize(result.batch) + std::ssize(result.window)));
  for (const DimensionList& list : {x.window, x.collapsed}) {
    if (!absl::c_is_sorted(list.dimensions)) {
      return Invalid("has %s=%s, which is not in ascending order", list.key,
                     Braced(list.dimensions));
    }
  }
  return result;
}

}  // namespace

Inferred InferGather(const Op& op) {
  const auto& a = op.get<GatherAttributes>();
  HLOSCOPE_ASSIGN_OR_RETURN(
      const IndexingDimensions from,
      CheckIndexing(op, {1,
                         a.index_vector_dim,
                         {"offset_dims", a.offset_dims},
                         {"collapsed_slice_dims", a.collapsed_slice_dims},
                         {"start_index_map", a.start_index_map},
                         {"operand_batching_dims", a.operand_batching_dims},
                         {"start_indices_batching_dims", a.start_indices_batching_dims}}));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireOnePerDimension(0, a.slice_sizes.size(), "slice size"));
  for (int64_t i = 0; i < op[0].rank(); ++i) {
    const Extent whole = ExtentOf(op[0], i);
    if (a.slice_sizes[i] < 0 || (!whole.unbounded() && a.slice_sizes[i] > whole.size)) {
      return Invalid("cuts slices that do not fit its operand\nthe sizes are %s, but %s is %s",
                     Braced(a.slice_sizes), op.Name(0), Brief(op[0]));
    }
    if (a.slice_sizes[i] > 1 && !absl::c_linear_search(from.window, i)) {
      return Invalid("drops dimension %d of its slices, whose size is %d rather than 1", i,
                     a.slice_sizes[i]);
    }
  }

  Extents extents(from.batch.size() + from.window.size());
  for (size_t i = 0; i < from.window.size(); ++i) {
    const Extent whole = ExtentOf(op[0], from.window[i]);
    const int64_t size = a.slice_sizes[from.window[i]];
    extents[a.offset_dims[i]] = {size, whole.dynamic && size == whole.size};
  }
  const Dims batch_places = OtherDims(std::ssize(extents), a.offset_dims);
  for (size_t i = 0; i < from.batch.size(); ++i) {
    extents[batch_places[i]] = ExtentOf(op[1], from.batch[i]);
  }
  return ArrayOf(op.type(0), extents);
}

Inferred InferScatter(const Op& op) {
  if (op.count() % 2 == 0) {
    return Invalid("takes n arrays, indices and n updates, but has %d operands", op.count());
  }
  const auto& a = op.get<ScatterAttributes>();
  const int64_t n = op.count() / 2;
  const int64_t updates = n + 1;
  HLOSCOPE_ASSIGN_OR_RETURN(
      const IndexingDimensions from,
      CheckIndexing(op, {n,
                         a.index_vector_dim,
                         {"update_window_dims", a.update_window_dims},
                         {"inserted_window_dims", a.inserted_window_dims},
                         {"scatter_dims_to_operand_dims", a.scatter_dims_to_operand_dims},
                         {"input_batching_dims", a.input_batching_dims},
                         {"scatter_indices_batching_dims", a.scatter_indices_batching_dims}}));
  const size_t rank = from.batch.size() + from.window.size();
  if (op[updates].rank() != rank) {
    return Invalid("needs updates of rank %d, but %s is %s", rank, op.Name(updates),
                   Brief(op[updates]));
  }
  for (size_t i = 0; i < from.window.size(); ++i) {
    const Extent whole = ExtentOf(op[0], from.window[i]);
    if (!whole.unbounded() && op[updates].dimension(a.update_window_dims[i]) > whole.size) {
      return op.RequireSameSize(updates, a.update_window_dims[i], 0, from.window[i],
                                "has update windows that do not fit its operand");
    }
  }
  const Dims batch_places = OtherDims(op[updates].rank(), a.update_window_dims);
  for (size_t i = 0; i < from.batch.size(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameSize(updates, batch_places[i], n, from.batch[i],
                                                "does not have one update for each index"));
  }
  for (int64_t i = 0; i < n; ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(0, i));
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameDimensions(updates, updates + i));
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameType(i, updates + i));
  }
  HLOSCOPE_RETURN_IF_ERROR(CheckReducer(op, 0, updates, n, /*allow_mixed=*/true).status());
  return OneOrTuple({op.operands().begin(), op.operands().begin() + n});
}

}  // namespace hloscope::inference
