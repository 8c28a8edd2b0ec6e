#pragma once

// The loop that a gather and a scatter both become: one trip for each index vector, in row-major
// order.

#include <cstdint>

#include <absl/functional/function_ref.h>

#include "core/passes/guards.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/lowering/enclosures.h"

namespace hloscope {

// How index vectors address an array, in words that fit both ops.
struct Indexing {
  // The dimensions of the indices that tell one vector from the next, and their sizes.
  Dims BatchDims() const { return OtherDims(indices->shape().rank(), {vector_dim}); }
  Dims BatchSizes() const { return SelectDims(indices->shape().dimensions(), BatchDims()); }
  int64_t TripCount() const { return Product(BatchSizes()); }

  const HloInstruction* indices;
  int64_t vector_dim;
  Dims array_sizes;
  Dims indexed_dims;  // The array dimension of each component of a vector.
  // Pairs in which the array's coordinate is that of the vector among the indices.
  Dims array_batching_dims;
  Dims index_batching_dims;
};

// Why `op` cannot become such a loop.
Obstacle LoopObstacle(const HloInstruction* op, const Indexing& indexing,
                      const Enclosures& enclosures);

// What the body of the loop has to work with.
struct IndexTrip {
  const HloInstruction* counter;  // s32[], from 0.
  Instructions starts;            // One scalar per dimension of the array, in a type that fits it.
  Instructions arrays;
  Instructions rows;
};

// Builds the loop in place of `op`. Its state is (counter, arrays..., indices, rows...), where each
// of `rows` has one row per trip. `step` builds the body, and puts into the trip what it changes.
const HloInstruction* BuildIndexLoop(Edit& edit, const HloInstruction* op, const Indexing& indexing,
                                     InstructionSpan arrays, InstructionSpan rows,
                                     absl::FunctionRef<void(HloBuilder&, IndexTrip&)> step);

// {counter, 0, 0, ...}: where this trip's row starts in an array of that rank.
Instructions RowStart(HloBuilder& b, const HloInstruction* counter, int64_t rank);

}  // namespace hloscope
