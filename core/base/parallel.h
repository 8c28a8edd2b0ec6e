#pragma once

#include <cstdint>

#include <absl/functional/function_ref.h>

namespace hloscope {

// Calls `work` once for each index below `count`, on all cores, and waits. Indices are begun in
// order. Called from inside such work, it stays on its thread, since the cores are taken.
void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> work);

// Calls `work(begin, end)` on ranges that make up the indices below `count`: one for each core, or
// fewer if that is not worth the threads. `cost` is that of one index, in about nanoseconds.
void ParallelForRanges(int64_t count, double cost, absl::FunctionRef<void(int64_t, int64_t)> work);

// The same with several ranges for each core, so that a slow core does fewer. They begin at
// multiples of `block`.
void ParallelForBlocks(int64_t count, int64_t block, double cost,
                       absl::FunctionRef<void(int64_t, int64_t)> work);

// How many threads a ParallelFor would have here and now.
int AvailableThreads();
// From now on, for the whole process. 0 is the default: one for each core that it may use.
void SetThreadCount(int count);

}  // namespace hloscope
