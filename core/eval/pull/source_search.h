#pragma once

// What SourcesOf is made of: a function for each op, in a file for each family.

#include <cstdint>
#include <vector>

#include "core/eval/array_view.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/pull/sources.h"

namespace hloscope::eval {

// The arguments of SourcesOf, and its answer so far.
struct SourceSearch {
  const Shape& operand(int64_t number) const { return op.operand(number)->shape(); }

  void Add(int64_t number, int64_t position) { found[number].positions.push_back(position); }
  void AddAt(int64_t number, DimSpan index) {
    Add(number, PositionOf(index, operand(number).dimensions()));
  }
  void AddAll(int64_t number, int64_t base, PositionSpan offsets) {
    for (const int64_t offset : offsets) Add(number, base + offset);
  }

  // These fail before anything of that size is built: for every element, or for one window.
  absl::Status Afford(double each) const {
    return each * elements.size() > limit ? TooManySources() : absl::OkStatus();
  }
  absl::Status AffordTaps(const Window& window, double each) const {
    for (const WindowDimension& dimension : window) each *= dimension.size;
    return each > limit ? TooManySources() : absl::OkStatus();
  }

  template <typename AddSources>
  absl::Status ForEachPosition(const AddSources& add) {
    for (const int64_t position : elements) {
      add(position);
      int64_t count = 0;
      for (Sources& each : found) {
        each.ends.push_back(each.positions.size());
        count += each.ends.back();
      }
      if (count > limit) return TooManySources();
    }
    return absl::OkStatus();
  }
  template <typename AddSources>
  absl::Status ForEachIndex(const AddSources& add) {
    return ForEachPosition([&](int64_t position) { add(IndexAt(result.dimensions(), position)); });
  }

  const HloInstruction& op;
  const Shape& result;
  PositionSpan elements;
  OperandReader read;
  int64_t limit;
  std::vector<Sources> found;
};

// Replaces each of `offsets` by itself plus each of `steps`.
void Spread(Positions& offsets, PositionSpan steps);
// The positions of the elements whose index is 0 in all dimensions but `along`.
Positions OffsetsAlong(const Shape& array, DimSpan along);
// The position of the element that has `index` along `dims`, and 0 along the others.
int64_t OffsetOf(const Shape& array, DimSpan dims, DimSpan index);

// movement_sources.cc
absl::Status OfSamePosition(SourceSearch& s);
absl::Status OfView(SourceSearch& s);
absl::Status OfBitcast(SourceSearch& s);
absl::Status OfConcatenate(SourceSearch& s);
absl::Status OfPad(SourceSearch& s);

// indexing_sources.cc
absl::Status OfDynamicBox(SourceSearch& s);
absl::Status OfGather(SourceSearch& s);
absl::Status OfScatter(SourceSearch& s);

// reduction_sources.cc
absl::Status OfReduce(SourceSearch& s);
absl::Status OfReduceWindow(SourceSearch& s);
absl::Status OfSelectAndScatter(SourceSearch& s);
absl::Status OfSlab(SourceSearch& s);

// product_sources.cc
absl::Status OfDot(SourceSearch& s);
absl::Status OfConvolution(SourceSearch& s);

}  // namespace hloscope::eval
