#include <algorithm>

#include "core/base/status_macros.h"
#include "core/eval/array_view.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/pull/index_maps.h"
#include "core/eval/pull/source_search.h"

namespace hloscope::eval {
namespace {

// The windows of a scatter that fit and may be wanted, ordered by where they start along one
// dimension.
struct ScatteredWindows {
  struct Entry {
    int64_t key;
    int64_t number;  // Of its index vector.
    int64_t start;   // As a position.
    auto operator<=>(const Entry&) const = default;
  };
  int64_t reach() const { return sizes.empty() ? 1 : sizes[key_dim]; }

  Dims sizes;
  size_t key_dim = 0;
  std::vector<Entry> entries;
};

absl::StatusOr<ScatteredWindows> ReadWindows(SourceSearch& s, const StartIndices& starts) {
  const Dims& bounds = s.operand(0).dimensions();
  const Shape& updates = s.operand(starts.operand() + 1);
  ScatteredWindows windows{.sizes = Dims(bounds.size(), 1)};
  if (updates.element_count() == 0) return windows;
  for (size_t i = 0; i < starts.window_dims().size(); ++i) {
    windows.sizes[starts.spanned_dims()[i]] = updates.dimension(starts.window_dims()[i]);
  }
  const auto room = [&](size_t d) { return bounds[d] / windows.sizes[d]; };
  for (size_t d = 0; d < bounds.size(); ++d) {
    if (room(d) > room(windows.key_dim)) windows.key_dim = d;
  }
  const int64_t count = Product(starts.batch_sizes());
  if (count > s.limit / (3 + static_cast<int64_t>(starts.vector_size()))) return TooManySources();
  Positions keys;
  for (const int64_t position : s.elements) {
    keys.push_back(bounds.empty() ? 0 : IndexAt(bounds, position)[windows.key_dim]);
  }
  std::ranges::sort(keys);
  Positions vectors;
  Dims batch(starts.batch_sizes().size(), 0);
  do starts.AppendVector(batch, vectors);
  while (NextIndex(starts.batch_sizes(), batch));
  HLOSCOPE_ASSIGN_OR_RETURN(const Literal values, s.read(starts.operand(), vectors));
  for (int64_t number = 0; number < count; ++number, NextIndex(starts.batch_sizes(), batch)) {
    const Dims start = starts.Start(batch, values, number * starts.vector_size());
    bool fits = true;
    for (size_t d = 0; d < bounds.size(); ++d) {
      fits &= start[d] >= 0 && start[d] <= bounds[d] - windows.sizes[d];
    }
    const int64_t key = start.empty() ? 0 : start[windows.key_dim];
    const auto next = std::ranges::lower_bound(keys, key);
    if (!fits || next == keys.end() || *next - key >= windows.reach()) continue;
    windows.entries.push_back({key, number, PositionOf(start, bounds)});
  }
  std::ranges::sort(windows.entries);
  return windows;
}

}  // namespace

absl::Status OfDynamicBox(SourceSearch& s) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Dims start, ClampedStart(s.op, s.read));
  const bool updates = s.op.opcode() == Opcode::kDynamicUpdateSlice;
  return s.ForEachIndex([&](const Dims& index) {
    for (int64_t i = 1 + updates; i < s.op.operand_count(); ++i) {
      for (int64_t k = 0; k < s.operand(i).element_count(); ++k) s.Add(i, k);
    }
    Dims moved = index;
    for (size_t d = 0; d < index.size(); ++d) {
      moved[d] += updates ? -start[d] : start[d];
      if (updates && (moved[d] < 0 || moved[d] >= s.operand(1).dimension(d)))
        return s.AddAt(0, index);
    }
    s.AddAt(updates, moved);
  });
}

absl::Status OfGather(SourceSearch& s) {
  if (s.operand(0).element_count() == 0) return s.ForEachPosition([](int64_t) {});
  const StartIndices starts(s.op);
  const Dims& sizes = s.op.attributes<GatherAttributes>().slice_sizes;
  Positions vectors;
  for (const int64_t position : s.elements) {
    starts.AppendVector(SelectDims(IndexAt(s.result.dimensions(), position), starts.batch_dims()),
                        vectors);
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const Literal values, s.read(1, vectors));
  return s.ForEachIndex([&](DimSpan index) {
    const Dims batch = SelectDims(index, starts.batch_dims());
    Dims source = starts.Start(batch, values, std::ssize(s.found[1].positions));
    starts.AppendVector(batch, s.found[1].positions);
    for (size_t d = 0; d < source.size(); ++d) {
      const int64_t last = s.operand(0).dimension(d) - std::max<int64_t>(sizes[d], 1);
      source[d] = std::clamp<int64_t>(source[d], 0, last);
    }
    for (size_t i = 0; i < starts.window_dims().size(); ++i) {
      source[starts.spanned_dims()[i]] += index[starts.window_dims()[i]];
    }
    s.AddAt(0, source);
  });
}

absl::Status OfScatter(SourceSearch& s) {
  using Entry = ScatteredWindows::Entry;
  const StartIndices starts(s.op);
  const int64_t n = starts.operand();
  HLOSCOPE_ASSIGN_OR_RETURN(const ScatteredWindows windows, ReadWindows(s, starts));
  return s.ForEachIndex([&](const Dims& index) {
    for (int64_t i = 0; i < n; ++i) s.AddAt(i, index);
    const int64_t key = index.empty() ? 0 : index[windows.key_dim];
    std::vector<Entry> near(
        std::ranges::upper_bound(windows.entries, key - windows.reach(), {}, &Entry::key),
        std::ranges::upper_bound(windows.entries, key, {}, &Entry::key));
    std::ranges::sort(near, {}, &Entry::number);
    for (const Entry& window : near) {
      Dims within = IndexAt(s.result.dimensions(), window.start);
      bool covers = true;
      for (size_t d = 0; d < index.size(); ++d) {
        within[d] = index[d] - within[d];
        covers &= within[d] >= 0 && within[d] < windows.sizes[d];
      }
      if (!covers) continue;
      const Dims batch = IndexAt(starts.batch_sizes(), window.number);
      starts.AppendVector(batch, s.found[n].positions);
      const int64_t update =
          OffsetOf(s.operand(n + 1), Joined({starts.batch_dims(), starts.window_dims()}),
                   Joined({batch, SelectDims(within, starts.spanned_dims())}));
      for (int64_t i = 0; i < n; ++i) s.Add(n + 1 + i, update);
    }
  });
}

}  // namespace hloscope::eval
